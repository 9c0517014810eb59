package plan

import "testing"

func TestTextListsEachStreamsTasks(t *testing.T) {
	p := &Plan{
		Events: []Event{{From: 0, To: 1, Name: "sum"}},
		Streams: []*Stream{
			{Name: "first", Kind: ComputeStream, Tasks: []Task{{Kind: Skip, Target: 2}, {Kind: Compute, Node: NodeFor("sum", "Add")}, {Kind: Signal}}},
			{Name: "second", Kind: CopyStream, Tasks: []Task{{Kind: Wait}}},
		},
	}
	const want = `stream "first" (compute)
    0 skip, jumping to 2
    1 compute "sum" (Add)
    2 signal "sum" to "second"
stream "second" (copy)
    0 wait "sum" from "first"
`
	if got := p.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
