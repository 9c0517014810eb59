package runenv

import (
	"fmt"
	"slices"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/tensor"
)

// Frame is the inside of an op.Call: one kernel's inputs and outputs, and the references that it holds.
// It serves one kernel after another.
type Frame struct {
	env     *Env
	memory  *memory.Cache
	inputs  []*tensor.Tensor
	outputs []*tensor.Tensor
	spent   uint64           // bit i: nothing reads input i after this call
	owned   []*tensor.Tensor // released when the kernel returns
	inner   *Frame
}

// NewFrame returns a frame that allocates from cache.
func NewFrame(cache *memory.Cache) *Frame { return &Frame{memory: cache} }

// failure carries an error from the middle of a kernel to Run.
type failure struct{ err error }

// Check ends the running kernel with err, unless that is nil.
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Run calls a kernel, which fills outputs with one reference each. They come as nils, and after an error are nil again.
// Widen is the op's Spec.Widen, and bit i of spent says that nothing reads input i afterwards.
func (f *Frame) Run(env *Env, widen bool, inputs, outputs []*tensor.Tensor, spent uint64, kernel func() error) (err error) {
	f.env, f.inputs, f.outputs, f.spent = env, inputs, outputs, spent
	succeeded := false // also when the kernel calls runtime.Goexit
	defer func() {
		if cause := recover(); cause != nil {
			err = recovered(cause)
		}
		f.finish(!succeeded)
	}()
	for _, t := range inputs {
		if t != nil && t.Len() == 0 {
			Check(f.memory.CheckEmpty(t.DType(), t.Shape()))
		}
	}
	if widen && slices.ContainsFunc(inputs, isNarrow) {
		err = f.runWidened(kernel)
	} else {
		err = kernel()
	}
	if unset := slices.Index(outputs, nil); err == nil && unset >= 0 {
		return fmt.Errorf("the kernel did not set output %d", unset)
	}
	succeeded = err == nil
	return err
}

func recovered(cause any) error {
	if f, ok := cause.(failure); ok {
		return f.err
	}
	return fmt.Errorf("the kernel panicked: %v", cause)
}

func (f *Frame) finish(failed bool) {
	for i, t := range f.outputs {
		if failed && t != nil {
			f.Own(t)
			f.outputs[i] = nil
		}
	}
	for i, t := range f.owned {
		f.memory.Release(t)
		f.owned[i] = nil
	}
	f.owned = f.owned[:0]
}

func isNarrow(t *tensor.Tensor) bool {
	return t.DType() == tensor.Float16 || t.DType() == tensor.BFloat16
}

// runWidened runs a kernel in float32, and narrows its results.
func (f *Frame) runWidened(kernel func() error) error {
	narrow := f.inputs[slices.IndexFunc(f.inputs, isNarrow)].DType()
	f.inputs, f.spent = slices.Clone(f.inputs), 0
	for i, t := range f.inputs {
		if isNarrow(t) && !memory.IsHollow(t) {
			f.inputs[i] = f.Own(f.Alloc(tensor.Float32, t.Shape()))
			Check(memory.Convert(f.inputs[i], t))
		}
	}
	if err := kernel(); err != nil {
		return err
	}
	for i, t := range f.outputs {
		if t != nil && t.DType() == tensor.Float32 {
			Check(memory.Convert(f.Put(i, f.Alloc(narrow, t.Shape())), t))
		}
	}
	return nil
}

// Env is the setting of the current run.
func (f *Frame) Env() *Env { return f.env }

// Inputs are the current kernel's.
func (f *Frame) Inputs() []*tensor.Tensor { return f.inputs }

// Forget lets go of the last run's setting and tensors, which may be the caller's.
func (f *Frame) Forget() {
	for ; f != nil; f = f.inner {
		f.env, f.inputs, f.outputs = nil, nil, nil
	}
}

// Inner is the frame for a kernel that runs as a part of this one's.
func (f *Frame) Inner() *Frame {
	if f.inner == nil {
		f.inner = NewFrame(f.memory)
	}
	return f.inner
}

// Alloc returns a new tensor, whose reference must go to Own or Put.
func (f *Frame) Alloc(dtype tensor.DType, shape []int) *tensor.Tensor {
	t, err := f.memory.Alloc(dtype, shape)
	Check(err)
	return t
}

// View is Alloc for a tensor that shows t's elements from offset on.
func (f *Frame) View(t *tensor.Tensor, offset int, shape []int) *tensor.Tensor {
	view, err := f.memory.View(t, offset, shape)
	Check(err)
	return view
}

// Overwritable reports whether the kernel may write to an input, because nothing else will read it.
func (f *Frame) Overwritable(input int) bool {
	return f.spent>>input&1 != 0 && memory.Pooled(f.inputs[input]) && memory.Exclusive(f.inputs[input])
}

// Own takes a reference to t, until the kernel returns.
func (f *Frame) Own(t *tensor.Tensor) *tensor.Tensor {
	f.owned = append(f.owned, t)
	return t
}

// Claim returns t with a reference for Put: the frame's own if it has one.
func (f *Frame) Claim(t *tensor.Tensor) *tensor.Tensor {
	if at := slices.Index(f.owned, t); at >= 0 {
		f.owned = slices.Delete(f.owned, at, at+1)
		return t
	}
	return memory.Retain(t)
}

// Put takes a reference to t, and makes it output i.
func (f *Frame) Put(i int, t *tensor.Tensor) *tensor.Tensor {
	if previous := f.outputs[i]; previous != nil {
		f.Own(previous)
	}
	f.outputs[i] = t
	return t
}
