package gerun_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/base/hugepage"
	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/nn"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/streams"
	"github.com/gerun/gerun/tensor"
)

// The sizes of a Llama of 135M parameters.
const (
	llamaLayers, llamaWidth, llamaInner, llamaWords = 30, 576, 1536, 49152
	llamaHeads, llamaCacheHeads, llamaHeadSize      = 9, 3, 64
)

// llama builds such a decoder with 4-bit weights, and counts their bytes.
type llama struct {
	*graph.Graph
	weightBytes int
}

func (l *llama) do(o graph.Op, inputs ...graph.Port) graph.Port {
	return l.Add("n", o, inputs...).Out(0)
}
func (l *llama) constant(t *tensor.Tensor) graph.Port { return l.do(graph.Const{Value: t}) }

func (l *llama) project(x graph.Port, depth, columns int) graph.Port {
	const blockSize = 32
	levels, scales := bytes.Repeat([]byte{0x79}, depth*columns/2), slices.Repeat([]float32{0.01}, depth*columns/blockSize)
	// Equal weights would be merged, and then read from the cache.
	binary.LittleEndian.PutUint32(levels, uint32(l.weightBytes))
	scales[0] += float32(l.weightBytes) * 1e-11
	l.weightBytes += len(levels) + 4*len(scales)
	o, absent := linear.BlockMatMul{Blocking: linear.Blocking{Bits: 4, BlockSize: blockSize}, Depth: depth, Columns: columns, Rounded: true}, l.constant(op.Absent)
	return l.do(o, x, l.constant(tensor.Vector(levels...)), absent, absent, l.constant(tensor.Vector(scales...)))
}

// layer returns its result, and the names of its caches.
func (l *llama) layer(x graph.Port, index int) (y graph.Port, caches []string) {
	norm, add := nn.LayerNorm{Axis: -1, Epsilon: 1e-5, RMS: true}, elementwise.Binary{Fn: elementwise.Add}
	normed, angles := l.do(norm, x), l.constant(must(tensor.Wrap(slices.Repeat([]float32{0.7}, llamaHeadSize/2), 1, 1, 1, llamaHeadSize/2)))
	heads := func(n int) graph.Port {
		return l.do(array.Reshape{}, l.project(normed, llamaWidth, n*llamaHeadSize), l.constant(tensor.Vector(1, int64(n), 1, llamaHeadSize)))
	}
	cached := func(kind string, fresh graph.Port) graph.Port {
		name := fmt.Sprint(".", index, ".", kind)
		past := l.Add("past"+name, graph.Input{Name: "past" + name, Desc: graph.Describe(tensor.Float32, 1, llamaCacheHeads, -1, llamaHeadSize)})
		caches = append(caches, "present"+name)
		return l.Add("present"+name, nn.AppendCache{}, past.Out(0), fresh).Out(0)
	}
	inOrder, allHeads := []int{0, 1, 2, 3}, l.constant(tensor.Scalar[int64](llamaHeads))
	mixed := l.do(nn.Attention{Scale: 0.125, Orders: [3][]int{inOrder, {0, 1, 3, 2}, inOrder}, Result: inOrder},
		l.do(nn.Rotary{}, heads(llamaHeads), angles, angles), cached("key", l.do(nn.Rotary{}, heads(llamaCacheHeads), angles, angles)), cached("value", heads(llamaCacheHeads)),
		l.constant(op.Absent), allHeads, allHeads)
	x = l.do(add, x, l.project(l.do(array.Reshape{}, mixed, l.constant(tensor.Vector[int64](1, llamaWidth))), llamaWidth, llamaWidth))
	normed = l.do(norm, x)
	gate := l.do(elementwise.Unary{Fn: elementwise.Swish}, l.project(normed, llamaWidth, llamaInner))
	return l.do(add, x, l.project(l.do(elementwise.Binary{Fn: elementwise.Mul}, gate, l.project(normed, llamaWidth, llamaInner)), llamaInner, llamaWidth)), caches
}

// readingSpeed is the most bytes a second that some cores read from memory, each from eight places at once.
func readingSpeed(cores int) (best float64) {
	const floats, places, piece = 32<<20 + 8*37*64, 8, 64
	memory := hugepage.Make[float32](cores * floats)
	for i := range memory {
		memory[i] = 1
	}
	for range 5 {
		var readers sync.WaitGroup
		began := time.Now()
		for part := range slices.Chunk(memory, floats) {
			readers.Go(func() {
				for at := 0; at < floats/places; at += piece {
					for place := at; place < floats/2; place += floats / places {
						kernels.Dot(part[place:][:piece], part[place+floats/2:])
					}
				}
			})
		}
		readers.Wait()
		best = max(best, float64(4*len(memory))/time.Since(began).Seconds())
	}
	return best
}

// BenchmarkDecoding reports how fast tokens read their weights and their cache, as a share of what the memory gives.
func BenchmarkDecoding(b *testing.B) {
	const cached, tokens = 256, 64
	l, outputs := &llama{Graph: graph.New()}, []string(nil)
	x := l.Add("x", graph.Input{Name: "x", Desc: graph.Describe(tensor.Float32, 1, llamaWidth)}).Out(0)
	for i := range llamaLayers {
		y, caches := l.layer(x, i)
		x, outputs = y, append(outputs, caches...)
	}
	logits := l.project(x, llamaWidth, llamaWords).String()
	token := gerun.Feeds{"x": must(tensor.Wrap(slices.Repeat([]float32{1}, llamaWidth), 1, llamaWidth))}
	start := gerun.Feeds{"x": token["x"]}
	for _, name := range outputs {
		start["past"+name[len("present"):]] = must(tensor.New(tensor.Float32, 1, llamaCacheHeads, cached, llamaHeadSize))
	}
	read := l.weightBytes + len(outputs)*llamaCacheHeads*(cached+tokens/2)*llamaHeadSize*4
	for _, cores := range slices.Compact([]int{1, runtime.GOMAXPROCS(0)}) {
		b.Run(fmt.Sprint("threads=", cores), func(b *testing.B) {
			program := must(gerun.FromGraph(l.Graph).Compile(b.Context(), gerun.Outputs(append(outputs, logits)...),
				gerun.CarryState("present.*", "past.*"), gerun.On(must(streams.NewDevice(streams.DeviceSpec{Cores: cores})))))
			defer program.Close()
			var times []time.Duration
			for b.Loop() {
				session := program.NewSession()
				must(session.Run(b.Context(), start))
				for range tokens {
					began := time.Now()
					must(session.Run(b.Context(), token))
					times = append(times, time.Since(began))
				}
			}
			slices.Sort(times)
			median, bandwidth := times[len(times)/2].Seconds(), readingSpeed(cores)
			b.ReportMetric(1000*median, "ms/token")
			b.ReportMetric(bandwidth/1e9, "memory-GB/s")
			b.ReportMetric(100*float64(read)/median/bandwidth, "%bandwidth")
		})
	}
}
