package passes

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
)

func TestWhatIsOnlyWaitedForIsNotComputed(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{skipUnread}, inputX, gt.Const[float32]("two", 2), gt.N("read", negate, "x"),
		gt.N("first", negate, "read"), gt.N("second", addition, "first", "two"), gt.N("y", negate, "read", "^second"))
	gt.Expect(t, g, "read = Neg(x)", "first = NoOp(^read)", "second = NoOp(^first)", "two = none", "y = Neg(read, ^second)")
}

func TestTargetsAndChecksRunThoughUnread(t *testing.T) {
	g := rewritten(t, Config{Outputs: []string{"y"}, Targets: []string{"alone", "group"}}, []passFunc{skipUnread}, inputX,
		gt.N("alone", negate, "x"), gt.N("member", negate, "x"), gt.N("group", graph.NoOp{}, "^member"),
		gt.N("checked", negate, "x"), gt.N("finite", ops.CheckNumerics{}, "checked"), gt.N("shaped", ops.EnsureShape{}, "x"),
		gt.N("y", negate, "x", "^finite", "^shaped"))
	gt.Expect(t, g, "alone = Neg(x)", "member = Neg(x)", "checked = Neg(x)", "finite = CheckNumerics(checked)", "shaped = EnsureShape(x)")
}

func TestASkippedNodeStillHoldsItsUsersInItsBranch(t *testing.T) {
	g := rewritten(t, outputs("y"), []passFunc{switchToStreamSwitch, skipUnread}, inputX, inputP, gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("unread", negate, "s:1"), gt.N("then", negate, "x", "^unread"), gt.N("y", graph.Merge{}, "s", "then"))
	gt.Expect(t, g, "unread = NoOp(^s/true)", "then = Neg(x, ^unread)")
}
