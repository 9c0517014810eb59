package result

import (
	"bytes"
	"fmt"
	"io"

	"github.com/gerun/gerun/internal/base/quote"
	"github.com/gerun/gerun/internal/cli/rows"
	"github.com/gerun/gerun/tensor"
)

// Text prints each output's name, type and shape, with a sample of its values or its best classes.
type Text struct {
	Writer io.Writer
	Top    Top
}

// Add implements Sink.
func (t Text) Add(p Part) error {
	const sampled = 10
	if err := t.Top.check(p); err != nil {
		return err
	}
	var text bytes.Buffer
	for _, o := range p.Outputs {
		fmt.Fprintf(&text, "%s  %s", quote.Name(p.key(o)), o.Tensor)
		if t.Top.classAxis(o) < 0 {
			fmt.Fprintf(&text, "  %s\n", o.Sample(sampled))
			continue
		}
		text.WriteByte('\n')
		if err := t.printClasses(&text, p, o); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(t.Writer)
	return err
}

func (t Text) printClasses(text *bytes.Buffer, p Part, o Output) error {
	if o.Axis == rows.Whole {
		return t.printRanked(text, o.Name, o.Tensor, "")
	}
	for i := range p.Rows {
		row, err := o.row(i)
		if err != nil {
			return err
		}
		if err := t.printRanked(text, o.Name, row, fmt.Sprintf("  row %d", p.First+i)); err != nil {
			return err
		}
	}
	return nil
}

func (t Text) printRanked(text *bytes.Buffer, output string, scores *tensor.Tensor, prefix string) error {
	ranked, _, err := t.Top.rank(output, scores)
	for i, best := range ranked {
		for _, c := range best {
			text.WriteString(prefix)
			if len(ranked) > 1 {
				fmt.Fprintf(text, "  [%d]", i)
			}
			fmt.Fprintf(text, "  %-11s %4d", c.score.Sample(1), c.index)
			if c.label != nil {
				text.WriteString("  " + quote.Name(*c.label))
			}
			text.WriteByte('\n')
		}
	}
	return err
}
