package signal

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// EncodeWAV turns samples [frames, channels] between -1 and 1 into a file of 16-bit PCM. Inputs: the samples, and their rate.
type EncodeWAV struct{}

func (EncodeWAV) Spec() graph.Spec { return graph.Spec{Name: "EncodeWAV", Inputs: 2, Outputs: 1} }

func (EncodeWAV) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (EncodeWAV) Run(c *op.Call) error {
	const pcm, formatBytes, headerBytes, sampleBytes = 1, 16, 44, 2
	samples, rate, channels := op.Values[float32](c.In(0)), kit.IntOf(c.In(1)), kit.DimFromEnd(c.In(0).Shape(), 1)
	if c.In(0).Rank() != 2 || channels < 1 || channels > math.MaxInt16 || rate < 1 || int64(len(samples)) > math.MaxInt32-headerBytes {
		return errors.New("want samples [frames, channels] that fit in a WAV file, and a positive rate")
	}
	short, long := binary.LittleEndian.AppendUint16, binary.LittleEndian.AppendUint32
	file := long([]byte("RIFF"), uint32(headerBytes-8+sampleBytes*len(samples)))
	file = short(short(long(append(file, "WAVEfmt "...), formatBytes), pcm), uint16(channels))
	file = short(short(long(long(file, uint32(rate)), uint32(rate*channels*sampleBytes)), uint16(channels*sampleBytes)), 8*sampleBytes)
	file = long(append(file, "data"...), uint32(sampleBytes*len(samples)))
	p := kit.NewPoller(c)
	for _, sample := range samples {
		p.Spend(kit.ScatteredCost)
		file = short(file, uint16(int16(min(max(math.Round(float64(sample)*(1<<15)), math.MinInt16), math.MaxInt16))))
	}
	op.Values[string](c.Output(0, tensor.String))[0] = string(file)
	return nil
}
