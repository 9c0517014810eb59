package actors

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/gerun/gerun/internal/device/memory"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// UseNetwork makes each message late by a random time, and with serialise takes it through bytes, as a network would.
// Only the order from one sender to one receiver is kept. The function that it returns waits for the messages under way.
func (e *Executor) UseNetwork(seed uint64, serialise bool) (wait func()) {
	var (
		mu       sync.Mutex
		underWay sync.WaitGroup
		random   = rand.New(rand.NewPCG(seed, 0))
		latest   = map[[2]int]chan struct{}{}
		cache    = e.newCache()
	)
	e.transport = func(from, to int, message any, deliver func(any)) {
		mu.Lock()
		defer mu.Unlock()
		if serialise {
			message = throughBytes(message, cache)
		}
		route, delivered := [2]int{from, to}, make(chan struct{})
		previous, delay := latest[route], random.IntN(16)
		latest[route] = delivered
		underWay.Go(func() {
			defer close(delivered)
			if _, inLoop := message.(*activation); delay > 14 && !inLoop {
				time.Sleep(100 * time.Microsecond)
			}
			for range delay {
				runtime.Gosched()
			}
			if previous != nil {
				<-previous
			}
			deliver(message)
		})
	}
	return underWay.Wait
}

// throughBytes returns a message that shares nothing with the one given, whose tensors it releases.
func throughBytes(message any, cache *memory.Cache) any {
	defer cache.Flush()
	w := &wire{cache: cache}
	w.write(reflect.ValueOf(message).Elem())
	received := reflect.New(reflect.TypeOf(message).Elem())
	w.read(received.Elem())
	return received.Interface()
}

// wire writes the exported fields of a message. It panics at any that is not plain data.
type wire struct {
	cache *memory.Cache
	bytes []byte
	// handles name a session's state, which stays where it is. They go by their number.
	handles []*tensor.Tensor
}

func (w *wire) putInt(n int) { w.bytes = binary.AppendVarint(w.bytes, int64(n)) }

func (w *wire) putBytes(b []byte) {
	w.putInt(len(b))
	w.bytes = append(w.bytes, b...)
}

func (w *wire) int() int {
	n, size := binary.Varint(w.bytes)
	w.bytes = w.bytes[size:]
	return int(n)
}

func (w *wire) takeBytes() []byte {
	n := w.int()
	taken := w.bytes[:n]
	w.bytes = w.bytes[n:]
	return taken
}

func (w *wire) write(v reflect.Value) {
	switch x := v.Interface().(type) {
	case *tensor.Tensor:
		w.writeTensor(x)
	case int:
		w.putInt(x)
	case uint64:
		w.putInt(int(x))
	case bool, string:
		w.putBytes(fmt.Append(nil, x))
	default:
		switch v.Kind() {
		case reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					w.write(value)
				}
			}
		case reflect.Slice:
			w.putInt(v.Len())
			for i := range v.Len() {
				w.write(v.Index(i))
			}
		default:
			panic(fmt.Sprintf("a message holds a %s", v.Type()))
		}
	}
}

func (w *wire) read(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.ValueOf(w.readTensor()))
	case reflect.Int:
		v.SetInt(int64(w.int()))
	case reflect.Uint64:
		v.SetUint(uint64(w.int()))
	case reflect.Bool:
		v.SetBool(string(w.takeBytes()) == "true")
	case reflect.String:
		v.SetString(string(w.takeBytes()))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				w.read(value)
			}
		}
	default:
		for range w.int() {
			element := reflect.New(v.Type().Elem()).Elem()
			w.read(element)
			v.Set(reflect.Append(v, element))
		}
	}
}

func (w *wire) writeTensor(t *tensor.Tensor) {
	switch {
	case t == nil:
		w.putInt(int(tensor.Unknown))
	case t.DType() == tensor.Opaque:
		w.putInt(int(tensor.Opaque))
		w.putInt(len(w.handles))
		w.handles = append(w.handles, t)
	default:
		w.putInt(int(t.DType()))
		w.write(reflect.ValueOf([]int(t.Shape())))
		w.putBytes(t.Bytes())
		w.cache.Release(t)
	}
}

func (w *wire) readTensor() *tensor.Tensor {
	switch dtype := tensor.DType(w.int()); dtype {
	case tensor.Unknown:
		return nil
	case tensor.Opaque:
		return w.handles[w.int()]
	default:
		var shape []int
		w.read(reflect.ValueOf(&shape).Elem())
		t := op.Must(tensor.New(dtype, shape...))
		copy(t.Bytes(), w.takeBytes())
		return t
	}
}
