package memory

import (
	"fmt"
	"math/bits"
	"unsafe"

	"github.com/gerun/gerun/internal/base/header"
	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

const (
	cachedClasses  = 2 + 8*stepsPerPower // buffers of up to 16 KiB; Cache.used has room for 64 classes
	cachedPerClass = 32
)

// Cache is one actor's door to a pool. It keeps small buffers to itself, so that small tasks take no lock.
// A cache without a pool makes ordinary tensors. It is not safe for concurrent use.
type Cache struct {
	pool   *Pool
	limits limit.Limits
	free   [cachedClasses][]*header.Header
	used   uint64 // a bit for each class that has had a free buffer since the last flush
}

// NewCache returns a cache in front of pool, which may be nil.
func NewCache(pool *Pool, limits limit.Limits) *Cache {
	return &Cache{pool: pool, limits: limits.OrDefault()}
}

// Alloc returns a tensor with one reference. Its elements are arbitrary, unless they hold pointers.
func (c *Cache) Alloc(dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	n, err := tensor.Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	size := n * dtype.Size()
	if int64(size) > c.limits.TensorBytes {
		return nil, fmt.Errorf("%s%s is %w", dtype, tensor.Shape(shape).String(), c.limits.CheckTensor(n, dtype.Size()))
	}
	if n == 0 {
		if err := c.CheckEmpty(dtype, shape); err != nil {
			return nil, err
		}
	}
	if c.pool == nil || !dtype.IsPlain() {
		return tensor.New(dtype, shape...)
	}
	h, err := c.take(classOf(size))
	if err != nil {
		return nil, err
	}
	h.DType, h.Len = uint8(dtype), n
	h.SetShape(shape)
	if c.pool.Poison {
		bytes := outside(h).Bytes()
		for i := range bytes {
			bytes[i] = 0xff
		}
	}
	return outside(h), nil
}

// CheckEmpty refuses the valid shape of an empty tensor, if its other dimensions are past the limit.
func (c *Cache) CheckEmpty(dtype tensor.DType, shape []int) error {
	if err := c.limits.CheckEmpty(shape, dtype.Size()); err != nil {
		return fmt.Errorf("%s%s is %w", dtype, tensor.Shape(shape).String(), err)
	}
	return nil
}

// View returns a tensor with one reference that shows t's elements from offset on, under another shape.
func (c *Cache) View(t *tensor.Tensor, offset int, shape []int) (*tensor.Tensor, error) {
	n, err := tensor.Shape(shape).Count()
	if err != nil {
		return nil, err
	}
	if offset < 0 || n > t.Len()-offset {
		return nil, fmt.Errorf("shape %s at element %d does not fit in %s", tensor.Shape(shape).String(), offset, t)
	}
	base := root(inside(t))
	var h *header.Header
	if c.pool == nil && !counted(base) {
		h = &header.Header{Owner: base.Owner}
	} else {
		h, err = c.take(viewClass)
		if err != nil {
			return nil, err
		}
		h.Base = inside(Retain(outside(base)))
	}
	h.Data, h.DType, h.Len = inside(t).Data, inside(t).DType, n
	if n > 0 {
		h.Data = unsafe.Add(h.Data, offset*t.DType().Size())
	}
	h.SetShape(shape)
	return outside(h), nil
}

// Release drops a reference to t.
func (c *Cache) Release(t *tensor.Tensor) {
	if h := inside(t); counted(h) {
		c.release(h)
	}
}

func (c *Cache) release(h *header.Header) {
	// A sole holder races with nobody, so it skips the locked instruction and leaves the count at one for the next user.
	if h.Refs.Load() != 1 {
		if h.Refs.Add(-1) > 0 {
			return
		}
		h.Refs.Store(1)
	}
	if h.Owner == header.View {
		c.Release(outside(h.Base))
		h.Base, h.Data = nil, nil
	}
	switch class := int(h.Class); {
	case h.Owner == header.Counted || c.pool == nil:
	case class < cachedClasses && len(c.free[class]) < cachedPerClass:
		c.free[class], c.used = append(c.free[class], h), c.used|1<<class
	default:
		c.pool.mu.Lock()
		c.pool.give(h)
		c.pool.mu.Unlock()
	}
}

// Flush returns the cached buffers to the pool.
func (c *Cache) Flush() {
	if c.used == 0 {
		return
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	for ; c.used != 0; c.used &= c.used - 1 {
		class := bits.TrailingZeros64(c.used)
		for h := pop(&c.free[class]); h != nil; h = pop(&c.free[class]) {
			c.pool.give(h)
		}
	}
}

func (c *Cache) take(class int) (*header.Header, error) {
	if c.pool == nil {
		return newBuffer(class), nil
	}
	if class < cachedClasses {
		if h := pop(&c.free[class]); h != nil {
			return h, nil
		}
	}
	return c.pool.take(class)
}
