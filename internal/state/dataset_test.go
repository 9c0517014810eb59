package state

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gerun/gerun/internal/runner/runenv"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

type function func(ctx context.Context, args Element) (Element, error)

func (f function) Call(ctx context.Context, args Element) (Element, error) { return f(ctx, args) }

func closure[T tensor.Element](f func(x int64) T) Closure {
	return Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
		return Element{tensor.Scalar(f(op.Value[int64](args[0])))}, nil
	})}
}

func upTo(n int64) *Dataset { return op.Must(Range(0, n, 1, tensor.Int64)) }

func show(element Element) string {
	var words []string
	for _, t := range element {
		words = append(words, t.Sample(100))
	}
	return strings.Join(words, ",")
}

// drain shows all elements and errors. It asks again after an interruption.
func drain(env *runenv.Env, d *Dataset) string {
	var words []string
	for c := d.start(); ; {
		switch element, err := c.next(env); {
		case errors.Is(err, ErrEnd):
			return strings.Join(words, " ")
		case err == nil:
			words = append(words, show(element))
		case !interrupted(err):
			words = append(words, "<"+err.Error()+">")
		}
	}
}

// stuttering passes its element on, but is interrupted at every other call.
func stuttering() Closure {
	calls := 0
	return Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
		calls++
		if calls%2 == 1 {
			return nil, context.Canceled
		}
		return args, nil
	})}
}

var failsOnTwo = Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
	if op.Value[int64](args[0]) == 2 {
		return nil, errors.New("two")
	}
	return args, nil
})}

func TestDatasets(t *testing.T) {
	copies := closure(func(x int64) tensor.Object {
		return tensor.Object{Value: Of(Element{tensor.Scalar(x)}).Repeat(int(x)).Map(stuttering())}
	})
	ragged := Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
		x := op.Value[int64](args[0])
		square, err := tensor.Wrap(slices.Repeat([]int64{x}, int(x*x)), int(x), int(x))
		return Element{square}, err
	})}
	batched := Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
		return Element{Handle(op.Must(op.Must(DatasetOf(args)).Batch(9, false)))}, nil
	})}
	runningSum := Closure{Function: function(func(_ context.Context, args Element) (Element, error) {
		sum := tensor.Scalar(op.Value[int64](args[0]) + op.Value[int64](args[1]))
		return Element{sum, sum}, nil
	})}
	isSmall, nine := closure(func(x int64) bool { return x%4 < 2 }), tensor.Scalar[int64](9)
	// Every other element of the source is interrupted, which must change nothing.
	d := upTo(5).Map(stuttering())
	for name, c := range map[string]struct {
		dataset *Dataset
		want    string
	}{
		"down":           {op.Must(Range(3, -3, -2, tensor.Float32)), "3 1 -1"},
		"to the top":     {op.Must(Range(0, math.MaxInt64, math.MaxInt64-1, tensor.Int64)), "0 9223372036854775806"},
		"slices":         {op.Must(Slices(Element{tensor.Vector("a", "b"), tensor.Vector(true, false)})), `"a",true "b",false`},
		"repeat":         {d.Take(2).Repeat(2), "0 1 0 1"},
		"repeat forever": {d.Repeat(-1).Take(7), "0 1 2 3 4 0 1"},
		"repeat nothing": {d.Skip(-1).Repeat(-1), ""},
		"skip and shard": {op.Must(d.Skip(1).Shard(2, 1)), "2 4"},
		"concatenate":    {d.Concatenate(upTo(1)), "0 1 2 3 4 0"},
		"zip":            {Zip(upTo(9).Map(failsOnTwo), d), "0,0 1,1 <two> 3,3 4,4"},
		"ignore errors":  {d.Map(failsOnTwo).IgnoreErrors(), "0 1 3 4"},
		"scan":           {d.Scan(runningSum, Element{nine}), "9 10 12 15 19"},
		"filter":         {d.Filter(isSmall), "0 1 4"},
		"take while":     {d.TakeWhile(isSmall), "0 1"},
		"batch":          {op.Must(d.Batch(2, false)), "[0 1] [2 3] [4]"},
		"unbatch":        {op.Must(d.Batch(2, true)).Unbatch(), "0 1 2 3"},
		"flat map":       {op.Must(d.Interleave(copies, 1, 1)), "1 2 2 3 3 3 4 4 4 4"},
		"interleave":     {op.Must(d.Interleave(copies, 3, 2)), "1 2 2 3 3 4 4 3 4 4"},
		"wide cycle":     {op.Must(d.Interleave(copies, math.MaxInt, 1)), "1 2 3 4 2 3 4 3 4 4"},
		"window":         {op.Must(op.Must(d.Window(2, 2, 2, false)).Interleave(batched, 1, 1)), "[0 2] [2 4] [4]"},
		"padded":         {op.Must(d.Take(3).Skip(1).Map(ragged).Batch(2, false, Padding{[]int{-1, 3}, nine})), "[1 9 9 9 9 9 2 2 9 2 2 9]"},
		"too long":       {op.Must(d.Take(3).Skip(2).Map(ragged).Batch(1, false, Padding{[]int{1, 1}, nine})), "<component 0: int64[2,2] is larger than the padded shape [1,1]>"},
		"ragged":         {op.Must(d.Take(2).Map(ragged).Batch(2, false)), "<component 0: cannot batch int64[0,0] with int64[1,1]: their shapes or types differ>"},
	} {
		if got := drain(runenv.NewEnv(t.Context()), c.dataset); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestShuffle(t *testing.T) {
	env := runenv.NewEnv(t.Context())
	shuffled := func(reshuffle bool) *Dataset {
		return op.Must(upTo(10).Map(stuttering()).Shuffle(6, Seed{1, 2}, reshuffle))
	}
	d, fixed := shuffled(true), shuffled(false)
	first, inOrder := drain(env, d), drain(env, upTo(10))
	if first == inOrder || strings.Join(slices.Sorted(strings.FieldsSeq(first)), " ") != inOrder {
		t.Errorf("%s is no shuffle", first)
	}
	if drain(env, d) == first || drain(env, shuffled(true)) != first {
		t.Error("the order must follow from the seed and the number of the reading")
	}
	if once := drain(env, fixed); drain(env, fixed) != once {
		t.Error("the order changed without reshuffling")
	}
}

func TestCacheComputesOnce(t *testing.T) {
	calls := 0
	d := upTo(3).Map(closure(func(x int64) int64 { calls++; return x })).Cache()
	if got := drain(runenv.NewEnv(t.Context()), d.Take(1).Concatenate(d.Repeat(2))); got != "0 0 1 2 0 1 2" || calls != 4 {
		t.Errorf("got %s in %d calls", got, calls)
	}
}

func TestEndlessSearchNoticesCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	never := closure(func(x int64) bool {
		if x == 100 {
			cancel()
		}
		return false
	})
	if _, err := upTo(math.MaxInt64).Filter(never).start().next(runenv.NewEnv(ctx)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWhatADatasetHoldsIsBounded(t *testing.T) {
	env := runenv.NewEnv(t.Context())
	env.Limits.TensorBytes = 8000
	endless := upTo(math.MaxInt64)
	for want, d := range map[string]*Dataset{
		"a batch":          op.Must(Of(Element{tensor.Scalar(strings.Repeat("a", 1000))}).Repeat(-1).Batch(10, false)),
		"a window":         op.Must(endless.Window(1000, 1, 1, false)),
		"a shuffle buffer": op.Must(endless.Shuffle(-1, Seed{}, false)).IgnoreErrors(),
		"a cache":          endless.Cache(),
		"interleaved":      op.Must(endless.Interleave(Closure{Function: constant{Handle(endless)}}, math.MaxInt, 1)),
	} {
		var err error
		for reading, turns := d.start(), 0; err == nil && turns < 100; turns++ {
			_, err = reading.next(env)
		}
		wantError(t, err, want)
		wantError(t, err, "--max-tensor-bytes")
	}
}

// constant is a function that always returns itself.
type constant Element

func (c constant) Call(context.Context, []*tensor.Tensor) ([]*tensor.Tensor, error) { return c, nil }

func TestADatasetIsDeeperThanThoseThatItHolds(t *testing.T) {
	d := upTo(1)
	for range 5 {
		d = Of(Element{Handle(d)})
	}
	if d.Depth() != 5 {
		t.Errorf("five datasets inside each other have the depth %d", d.Depth())
	}
}
