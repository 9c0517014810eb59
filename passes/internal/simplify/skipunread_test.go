package simplify_test

import (
	"testing"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	gt "github.com/gerun/gerun/internal/testing/graphtest"
	"github.com/gerun/gerun/passes/internal/lower"
	"github.com/gerun/gerun/passes/internal/passtest"
	"github.com/gerun/gerun/passes/internal/rewrite"
	"github.com/gerun/gerun/passes/internal/simplify"
)

func TestWhatIsOnlyWaitedForIsNotComputed(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("y"), []rewrite.Pass{simplify.SkipUnread}, passtest.InputX, gt.Const[float32]("two", 2), gt.N("read", passtest.Negate, "x"),
		gt.N("first", passtest.Negate, "read"), gt.N("second", passtest.Addition, "first", "two"), gt.N("y", passtest.Negate, "read", "^second"))
	gt.Expect(t, g, "read = Neg(x)", "first = NoOp(^read)", "second = NoOp(^first)", "two = none", "y = Neg(read, ^second)")
}

func TestTargetsAndChecksRunThoughUnread(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Sink{Outputs: []string{"y"}, Targets: []string{"alone", "group"}}, []rewrite.Pass{simplify.SkipUnread}, passtest.InputX,
		gt.N("alone", passtest.Negate, "x"), gt.N("member", passtest.Negate, "x"), gt.N("group", graph.NoOp{}, "^member"),
		gt.N("checked", passtest.Negate, "x"), gt.N("finite", elementwise.CheckNumerics{}, "checked"), gt.N("shaped", array.EnsureShape{}, "x"),
		gt.N("y", passtest.Negate, "x", "^finite", "^shaped"))
	gt.Expect(t, g, "alone = Neg(x)", "member = Neg(x)", "checked = Neg(x)", "finite = CheckNumerics(checked)", "shaped = EnsureShape(x)")
}

func TestASkippedNodeStillHoldsItsUsersInItsBranch(t *testing.T) {
	g := passtest.Rewritten(t, passtest.Outputs("y"), []rewrite.Pass{lower.SwitchToStreamSwitch, simplify.SkipUnread}, passtest.InputX, passtest.InputP, gt.N("s", graph.Switch{}, "x", "p"),
		gt.N("unread", passtest.Negate, "s:1"), gt.N("then", passtest.Negate, "x", "^unread"), gt.N("y", graph.Merge{}, "s", "then"))
	gt.Expect(t, g, "unread = NoOp(^s/true)", "then = Neg(x, ^unread)")
}
