package ops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/limit"
	"github.com/gerun/gerun/internal/machine"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestWorkThatIsNotSplitNoticesCancellation(t *testing.T) {
	const n = 1 << 16
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i * 7919 % n)
	}
	numbers, texts := tensor.Vector(values...), tensor.Vector(slices.Repeat([]string{"12"}, n)...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		op op.Op
		in []*tensor.Tensor
	}{
		{Unique{}, []*tensor.Tensor{numbers}},
		{ListDiff{}, []*tensor.Tensor{numbers, numbers}},
		{FormatText{Verb: 'f'}, []*tensor.Tensor{numbers}},
		{Cast{To: tensor.String}, []*tensor.Tensor{numbers}},
		{Cast{To: tensor.Float32}, []*tensor.Tensor{texts}},
		{ParseNumbers{DType: tensor.Int32}, []*tensor.Tensor{texts}},
		{RegexMatch{}, []*tensor.Tensor{texts, tensor.Scalar("1.")}},
	} {
		if _, err := op.Eval(ctx, c.op, c.in...); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gave %v", c.op.Spec().Name, err)
		}
	}
}

func TestCopiesOfASharedStringAreBounded(t *testing.T) {
	env := machine.NewEnv(t.Context())
	env.Limits.TensorBytes = 1 << 16
	shared := tensor.Vector(slices.Repeat([]string{strings.Repeat("a", 1<<10)}, 1<<10)...)
	if _, err := op.Eval(env, Binary{Fn: Add}, shared, tensor.Scalar("b")); !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("joining gave %v", err)
	}
	if _, err := op.Eval(env, FormatText{}, shared); !errors.Is(err, limit.ErrExceeded) {
		t.Errorf("formatting gave %v", err)
	}
}
