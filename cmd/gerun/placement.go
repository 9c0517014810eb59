package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/textfile"
)

// placementFlags put nodes on streams and devices of the user's choosing.
type placementFlags struct {
	pins string
	cuts []string
}

func (f *placementFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.pins, "pins", "", "hold nodes on compute streams: a `FILE` with a pattern and a stream's number on each line, as in tower0/* 1")
	flags.StringArrayVar(&f.cuts, "cut", nil, "go on to the next device after a tensor, by `NAME`; repeat for more, in order (default: even stages)")
}

func (f *placementFlags) options() ([]gerun.Option, error) {
	options := []gerun.Option{gerun.CutAt(f.cuts...)}
	if f.pins == "" {
		return options, nil
	}
	file, err := os.Open(f.pins)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	pins, err := readPins(file)
	return append(options, pins...), inFile(f.pins, err)
}

func readPins(r io.Reader) ([]gerun.Option, error) {
	const mostBytes = 1 << 20
	content, err := io.ReadAll(io.LimitReader(r, mostBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > mostBytes {
		return nil, errors.New("a file of pins may have at most 1 MiB")
	}
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, err
	}
	var pins []gerun.Option
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		number := fields[len(fields)-1]
		stream, err := strconv.Atoi(number)
		if err != nil || len(fields) < 2 {
			return nil, fmt.Errorf("line %d: want a pattern and a stream's number, as in tower0/* 1", i+1)
		}
		// A node's name may hold spaces.
		pins = append(pins, gerun.Pin(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), number)), stream))
	}
	return pins, nil
}
