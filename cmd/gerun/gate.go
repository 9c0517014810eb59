package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// gateFlags fail a benchmark or a simulation that is worse than an earlier one.
type gateFlags struct {
	baseline      string
	maxRegression percentFlag
}

func (f *gateFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.baseline, "baseline", "", "compare with the `FILE` that an earlier --json printed")
	flags.Var(&f.maxRegression, "max-regression", "fail if worse than the baseline by more than this `PERCENT`")
}

// readBaseline returns nil if there is none.
func readBaseline[Record any](f *gateFlags, in invocation, read func(io.Reader) (*Record, error)) (*Record, error) {
	if f.baseline == "" {
		if in.given("max-regression") {
			return nil, usagef("--max-regression needs a --baseline to compare with")
		}
		return nil, nil
	}
	file, err := os.Open(f.baseline)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	record, err := read(file)
	return record, inFile(f.baseline, err)
}

func (f *gateFlags) allows(change float64) bool { return 100*change <= float64(f.maxRegression) }

func (f *gateFlags) refuse(change float64, worse string) error {
	return fmt.Errorf("%s%% %s than %s, and --max-regression allows %s", figure(100*change), worse, f.baseline, &f.maxRegression)
}

// percentFlag insists on its sign, since 0.1 alone could mean a tenth or a thousandth.
type percentFlag float64

func (p *percentFlag) String() string { return fmt.Sprintf("%g%%", float64(*p)) }
func (p *percentFlag) Type() string   { return "percent" }

func (p *percentFlag) Set(flag string) error {
	number, marked := strings.CutSuffix(flag, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !marked || value < 0 || math.IsNaN(value) {
		return errors.New("write a percentage, such as 10%")
	}
	*p = percentFlag(value)
	return nil
}
