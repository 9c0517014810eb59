package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/text"
)

// textModelFlags say which of a folder's models to run, and on which device.
type textModelFlags struct {
	modelFile string
	allowRead []string
	device    deviceFlags
	limits    limit.Limits
}

func (f *textModelFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.modelFile, "model-file", "", "the ONNX `FILE` within the folder (default: model.onnx or onnx/model.onnx)")
	flags.StringArrayVar(&f.allowRead, "allow-read", nil, "let the model read files below `DIR`, besides its own folder; repeat for more")
	f.device.register(flags)
	registerLimits(flags, &f.limits)
}

func (f *textModelFlags) deviceAndOptions() (*streams.Device, []text.Option, error) {
	if err := checkLimits(f.limits); err != nil {
		return nil, nil, err
	}
	device, err := f.device.open()
	if err != nil {
		return nil, nil, err
	}
	return device, []text.Option{
		text.ModelFile(f.modelFile), text.CompileOptions(gerun.On(device)),
		text.LoadOptions(gerun.WithLimits(gerun.Limits(f.limits)), gerun.AllowRead(f.allowRead...)),
	}, nil
}

// textRow is one line of --rows, or the text on the command line. Other keys are the user's own.
type textRow struct {
	Text, Pair, Prompt *string
	Messages           []text.Message
	// place is the file and the line, if there are any.
	place string
}

func (r textRow) locate(err error) error {
	if err == nil || r.place == "" {
		return err
	}
	return fmt.Errorf("%s: %w", r.place, err)
}

// rowsFlag is the path of a file of JSON lines, or "-".
type rowsFlag string

const mostRowBytes = 64 << 20

// register adds --rows to a command that takes a folder, and then a text unless there are rows.
func (f *rowsFlag) register(command *cobra.Command, keys string) {
	command.Flags().StringVar((*string)(f), "rows", "", "a `FILE` of JSON lines with "+keys+", or - for standard input; prints a JSON line for each")
	command.Args = func(_ *cobra.Command, args []string) error {
		if *f == "" && len(args) == 2 || *f != "" && len(args) == 1 {
			return nil
		}
		return usagef("give a model's folder, and then either one text in quotes or --rows")
	}
}

// read yields the rows, and ends at the first error.
func (f rowsFlag) read(in invocation) iter.Seq2[textRow, error] {
	return func(yield func(textRow, error) bool) {
		switch f {
		case "":
			yield(textRow{Text: &in.args[1], Prompt: &in.args[1]}, nil)
		case "-":
			scanTextRows("standard input", in.stdin, yield)
		default:
			file, err := os.Open(string(f))
			if err != nil {
				yield(textRow{}, err)
				return
			}
			defer file.Close()
			scanTextRows(string(f), file, yield)
		}
	}
}

func scanTextRows(name string, r io.Reader, yield func(textRow, error) bool) {
	lines := bufio.NewScanner(textfile.AsUTF8(r))
	lines.Buffer(nil, mostRowBytes)
	for number := 1; ; number++ {
		row := textRow{place: fmt.Sprintf("%s, line %d", name, number)}
		if !lines.Scan() {
			if errors.Is(lines.Err(), bufio.ErrTooLong) {
				yield(row, row.locate(fmt.Errorf("it is longer than %d bytes", mostRowBytes)))
			} else if lines.Err() != nil {
				yield(row, row.locate(lines.Err()))
			}
			return
		}
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		err := row.locate(cmp.Or(textfile.Check(line), row.parse(line)))
		if !yield(row, err) || err != nil {
			return
		}
	}
}

func (r *textRow) parse(line []byte) error {
	err := json.Unmarshal(line, r)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("%q cannot be a JSON %s", bytes.ToLower([]byte(mistyped.Field)), mistyped.Value)
	}
	if line[0] != '{' {
		return errors.New("it is not a JSON object, and each line must be one")
	}
	return err
}

// jsonLines leaves <, > and & as they are, since tokens and prompts are full of them.
func jsonLines(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
