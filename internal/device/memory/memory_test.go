package memory

import (
	"errors"
	"testing"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/tensor"
)

func alloc(t *testing.T, c *Cache, shape ...int) *tensor.Tensor {
	t.Helper()
	x, err := c.Alloc(tensor.Float32, shape)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestEachSizeGetsTheSmallestClassThatHoldsIt(t *testing.T) {
	for size := 1; size < 1<<30; size += 1 + size/37 {
		if class := classOf(size); classBytes(class) < int64(size) || classBytes(class-1) >= int64(size) {
			t.Fatalf("%d bytes go in a class of %d, after one of %d", size, classBytes(class), classBytes(class-1))
		}
	}
}

func TestAViewKeepsItsBufferOutOfThePool(t *testing.T) {
	pool := new(Pool)
	c := NewCache(pool, limit.Default)
	x := alloc(t, c, 100_000)
	view, err := c.View(x, 10, []int{2, 5})
	if err != nil || Exclusive(x) || Exclusive(view) {
		t.Fatalf("a tensor and its view must both be shared; error %v", err)
	}
	c.Release(x)
	if !Exclusive(view) || pool.Usage().InUse == 0 {
		t.Error("the view should now be the buffer's only holder")
	}
	c.Release(view)
	if pool.Usage().InUse != 0 {
		t.Errorf("%d bytes are still in use", pool.Usage().InUse)
	}
	if again := alloc(t, c, 90_000); again != x {
		t.Error("the buffer was not reused")
	}
}

func TestKeepCopiesOnlyWhatWillChange(t *testing.T) {
	c := NewCache(new(Pool), limit.Default)
	constant := tensor.Vector[float32](1, 2)
	view, _ := c.View(constant, 0, []int{2, 1})
	for x, copied := range map[*tensor.Tensor]bool{constant: false, view: false, Borrow(constant): true, alloc(t, c, 2): true} {
		if shares := &Keep(x).Bytes()[0] == &x.Bytes()[0]; shares == copied {
			t.Errorf("Keep of a tensor with owner %d: shares memory = %v", inside(x).Owner, shares)
		}
	}
}

func TestLimitsRefuseBeforeAllocating(t *testing.T) {
	for _, c := range []*Cache{NewCache(&Pool{Capacity: 1000}, limit.Default), NewCache(nil, limit.Limits{TensorBytes: 1000})} {
		if _, err := c.Alloc(tensor.Float32, []int{251}); !errors.Is(err, limit.ErrExceeded) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestGrowingShapesDoNotPileUp(t *testing.T) {
	pool := new(Pool)
	c := NewCache(pool, limit.Default)
	for n := 1 << 12; n < 1<<23; n += n / 8 {
		c.Release(alloc(t, c, n))
	}
	if usage := pool.Usage(); usage.Idle > 3*usage.Peak+idleAllowance {
		t.Errorf("the pool holds %+v", usage)
	}
	pool.Shrink()
	if pool.Usage().Idle != 0 {
		t.Error("Shrink left idle buffers")
	}
}

func TestACeilingBoundsIdleBuffersToo(t *testing.T) {
	const ceiling = 4 << 20
	pool := &Pool{Ceiling: ceiling}
	c := NewCache(pool, limit.Default)
	for n := 1 << 12; 4*n <= ceiling; n += n / 8 {
		c.Release(alloc(t, c, n))
		c.Flush()
		if usage := pool.Usage(); usage.Idle > ceiling+16<<10 { // the smallest buffers are never dropped
			t.Fatalf("the pool holds %+v", usage)
		}
	}
	if _, err := c.Alloc(tensor.Uint8, []int{ceiling + 1}); !Exhausted(err) {
		t.Errorf("got %v, want a refusal", err)
	}
}
