package feed

import (
	"strings"
	"testing"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

// readRecords describes each row of a source, or the error in its place.
func readRecords(t *testing.T, source Records, inputs ...gerun.Input) string {
	t.Helper()
	b := &Batcher{Inputs: inputs, Size: 1}
	batches, err := b.Records(t.Context(), source, Schema{Inputs: inputs, ID: "id", Limits: limit.Limits{TensorBytes: 1 << 13}})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for batch, err := range batches {
		if err != nil {
			got.WriteString(err.Error() + "\n")
			continue
		}
		got.Write(batch.IDs()[0])
		for _, input := range inputs {
			got.WriteString(batch.Feeds[input.Name].Sample(9))
		}
		got.WriteString("\n")
	}
	return got.String()
}

var customer = []gerun.Input{
	{Name: "age", Desc: graph.Describe(tensor.Int64, -1, 1)},
	{Name: "income", Desc: graph.Describe(tensor.Float32, -1, 1)},
	{Name: "city", Desc: graph.Describe(tensor.String, -1, 1)},
}

const twoCustomers = "[70][1.5][\"Rome, GA\"]\n[19][NaN][\"Zürich\"]\n"

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, text := range []string{
		"age,income,city\n70,1.5,\"Rome, GA\"\n19,,Zürich",
		"\ufeff\r\nCity , Age,note, INCOME\r\n\"Rome, GA\", 70.0,,1.5\r\n,,,\r\n\r\n Zürich ,19,x,NA\r\n",
		"age;income;city;\n70;1.5;Rome, GA;\n19;#N/A;Zürich\n",
		"age,income,city\r70,1.5,\"Rome, GA\"\r19,,Zürich\r",
		"sep=|\nage|income|city\n70|15e-1|Rome, GA\nage|income|city\n19|null|Zürich\n",
		"\tage\tincome\tcity\n0\t70\t1.5\tRome, GA\n1\t19\t\tZürich\n",
	} {
		if got := readRecords(t, Table(strings.NewReader(text), false, TableOptions{}), customer...); got != twoCustomers {
			t.Errorf("%q gave\n%s", text, got)
		}
	}
	lines := `{"age":70,"income":1.5,"city":"Rome, GA"}` + "\n" + `{"age":[19],"income":null,"city":"Zürich"}`
	if got := readRecords(t, JSONLines(strings.NewReader(lines)), customer...); got != twoCustomers {
		t.Errorf("JSON Lines gave\n%s", got)
	}
}

func TestABadTableNamesItsFault(t *testing.T) {
	const header = "age,income,city\n"
	for text, want := range map[string]string{
		header + ",1,a\n2,2,b":                     "line 2: input \"age\": the cell is empty, and only floats can be missing\n[2]",
		header + "1,\"1,5\",a":                     "add --decimal-comma",
		header + "1,2\n":                           "line 2: it has 2 cells",
		header + "1,2,Rome, GA\n":                  "line 2: it has 4 cells",
		header + "1,2,Z\xfcrich\n":                 "not UTF-8",
		header + "1,2,5\" disk\n2,2,b":             "own quotes as \"\"\n[2]",
		"\n" + header + "1,2,\"a\n2,2,b\n3,3,c\n":  "line 3: a quote opens there",
		header + "1,2," + strings.Repeat("a", 2e4): "one row",
		"Report\n" + header:                        `must come first, has ["Report"] but no column "age"`,
		"age,income,city,age\n":                    `two columns are named "age"`,
	} {
		if got := readRecords(t, Table(strings.NewReader(text), false, TableOptions{}), customer...); !strings.Contains(got, want) {
			t.Errorf("%.60q gave %q, want %q", text, got, want)
		}
	}
}

func TestTheColumnsOfOneInput(t *testing.T) {
	for _, c := range []struct {
		text    string
		options TableOptions
		want    string
	}{
		{"1,2\n,\n", TableOptions{}, "[1 2]\n[NaN NaN]\n"},
		{",a,id,b\n0,1,007,2\n", TableOptions{}, "\"007\"[1 2]\n"},
		{"x[1],label,x[0]\n2,9,1\n", TableOptions{}, "[1 2]\n"},
		{"x,label\n\"[1, 2]\",9\n", TableOptions{}, "[1 2]\n"},
		{"a,b,label\n1,2,9\n", TableOptions{}, "with --columns"},
		{"a,b,label\n1,2,9\n", TableOptions{Columns: map[string][]string{"": {"b", "a"}}}, "[2 1]\n"},
		{"0,1\n5,6\n", TableOptions{}, "add --header yes or --header no"},
		{"1,2x\n5,6\n", TableOptions{}, "add --header yes or --header no"},
		{"0,1\n5,6\n", TableOptions{Header: new(false)}, "[0 1]\n[5 6]\n"},
		{"1,5;2,5\n1.000;2\n", TableOptions{DecimalComma: true}, "[1.5 2.5]\nline 2: input \"x\": \"1.000\" is not"},
	} {
		got := readRecords(t, Table(strings.NewReader(c.text), false, c.options), gerun.Input{Name: "x", Desc: graph.Describe(tensor.Float32, -1, 2)})
		if !strings.Contains(got, c.want) || strings.HasSuffix(c.want, "\n") && got != c.want {
			t.Errorf("%q gave %q, want %q", c.text, got, c.want)
		}
	}
}

func TestAListStandsForAColumn(t *testing.T) {
	column := graph.Describe(tensor.Float32, -1, 1)
	expect(t, Parser{}, "x.json", "7", column, "float32[1,1][7]")
	expect(t, Parser{}, "x.json", "[7, null]", column, "float32[2,1][7 NaN]")
	expect(t, Parser{}, "x.json", "[7, 8]", graph.Describe(tensor.Float32, -1, -1), "add an axis")
	expect(t, Parser{}, "x.json", `["a", null]`, graph.Describe(tensor.String, -1, 1), `["a" ""]`)
	expect(t, Parser{}, "x.csv", "a\n7\n8\n", column, "float32[2,1][7 8]")
}
