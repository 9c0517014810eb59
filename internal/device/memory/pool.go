package memory

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/gerun/gerun/internal/base/header"
	"github.com/gerun/gerun/internal/base/hugepage"
	"github.com/gerun/gerun/internal/base/limit"
)

const (
	alignment     = 64 // a cache line, and the widest vector
	stepsPerPower = 4  // size classes between two powers of two, so at most a fifth of a buffer is wasted
	classCount    = 2 + stepsPerPower*56
	viewClass     = 0 // headers without a buffer
	idleAllowance = 16 << 20
)

// classOf returns the smallest size class that holds size bytes.
func classOf(size int) int {
	if size <= alignment {
		return 1
	}
	power := bits.Len(uint(size-1)) - 1
	return 2 + (power-6)*stepsPerPower + (size-1)>>(power-2)&(stepsPerPower-1)
}

func classBytes(class int) int64 {
	if class < 2 {
		return int64(class) * alignment
	}
	return int64(stepsPerPower+1+(class-2)%stepsPerPower) << (4 + (class-2)/stepsPerPower)
}

// Pool keeps freed buffers by size class. It is safe for concurrent use.
type Pool struct {
	Capacity int64 // the most bytes in use at once, if not zero
	Ceiling  int64 // stands in for a Capacity of zero, with no promise that what fits once will fit again
	Poison   bool  // fill each buffer with NaNs as it is handed out, to expose reads of unwritten memory

	mu                sync.Mutex
	free              [classCount][]*header.Header
	inUse, idle, peak int64
	// unused counts the buffers at the bottom of each free list that nothing has taken since the last Trim.
	unused [classCount]int
}

// Usage is a snapshot of a pool, in bytes.
type Usage struct{ InUse, Idle, Peak int64 }

// Usage reports how much memory the pool has handed out and how much it holds for reuse.
func (p *Pool) Usage() Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Usage{InUse: p.inUse, Idle: p.idle, Peak: p.peak}
}

// Shrink gives every idle buffer to the garbage collector.
func (p *Pool) Shrink() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.free[:])
	clear(p.unused[:])
	p.idle = 0
}

// Trim gives the garbage collector the buffers that have been idle since the last call, and returns their bytes.
func (p *Pool) Trim() (dropped int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for class, unused := range p.unused {
		dropped += classBytes(class) * int64(unused)
		p.free[class] = slices.Delete(p.free[class], 0, unused)
		p.unused[class] = len(p.free[class])
	}
	p.idle -= dropped
	return dropped
}

const capacityUnit = "bytes of device memory"

// Exhausted reports whether err comes from a pool that was at its capacity.
func Exhausted(err error) bool {
	refusal, ok := errors.AsType[*limit.Error](err)
	return ok && refusal.What == capacityUnit
}

func (p *Pool) most() int64 { return cmp.Or(p.Capacity, p.Ceiling, math.MaxInt64) }

func (p *Pool) take(class int) (*header.Header, error) {
	p.mu.Lock()
	size := classBytes(class)
	if most := p.most(); p.inUse+size > most {
		p.mu.Unlock()
		return nil, &limit.Error{What: capacityUnit, Limit: most, Flag: "--max-memory"}
	}
	h := p.reuse(class)
	if h != nil {
		size = classBytes(int(h.Class))
		p.idle -= size
	}
	p.inUse += size
	p.peak = max(p.peak, p.inUse)
	if h == nil {
		p.evict()
	}
	p.mu.Unlock()
	if h == nil {
		h = newBuffer(class)
	}
	return h, nil
}

// reuse pops a free buffer. A large request takes one of up to twice its size: that is likely
// still in the processor's cache, and varying shapes then share buffers.
// Not so with a capacity, where what earlier runs left behind would decide whether this one fits.
func (p *Pool) reuse(class int) *header.Header {
	last := class
	if class >= cachedClasses && p.Capacity == 0 {
		last = min(class+stepsPerPower, classCount-1)
	}
	for c := class; c <= last; c++ {
		if h := pop(&p.free[c]); h != nil {
			p.unused[c] = min(p.unused[c], len(p.free[c]))
			return h
		}
	}
	return nil
}

// evict drops idle buffers, smallest first, so that ever-changing shapes cannot pile them up.
func (p *Pool) evict() {
	allowed := min(2*p.peak+idleAllowance, p.most()-p.inUse)
	for class := cachedClasses; class < classCount && p.idle > allowed; class++ {
		p.idle -= classBytes(class) * int64(len(p.free[class]))
		p.free[class], p.unused[class] = nil, 0
	}
}

// give takes back a buffer. The caller holds the lock.
func (p *Pool) give(h *header.Header) {
	size := classBytes(int(h.Class))
	p.inUse -= size
	p.idle += size
	p.free[h.Class] = append(p.free[h.Class], h)
}

func newBuffer(class int) *header.Header {
	h := &header.Header{Owner: header.View}
	h.Refs.Store(1)
	if class != viewClass {
		data := unsafe.Pointer(unsafe.SliceData(hugepage.Make[byte](int(classBytes(class)) + alignment)))
		h.Data, h.Owner, h.Class = unsafe.Add(data, -uintptr(data)&(alignment-1)), header.Pool, uint8(class)
	}
	return h
}

func pop(list *[]*header.Header) *header.Header {
	last := len(*list) - 1
	if last < 0 {
		return nil
	}
	h := (*list)[last]
	(*list)[last] = nil
	*list = (*list)[:last]
	return h
}
