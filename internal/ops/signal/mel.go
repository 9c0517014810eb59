package signal

import (
	"errors"
	"fmt"
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// MFCC turns squared magnitudes [channels, frames, bins] into mel-frequency cepstral coefficients
// [channels, frames, Coefficients]. Inputs: spectrogram, sample rate.
type MFCC struct {
	Lowest, Highest     float64 // in hertz
	Bands, Coefficients int
}

func (MFCC) Spec() graph.Spec { return graph.Spec{Name: "MFCC", Inputs: 2, Outputs: 1} }

func (o MFCC) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Float32, in[0].Dim(0), in[0].Dim(1), o.Coefficients))
}

func (o MFCC) Run(c *op.Call) error {
	x, rate := c.In(0), kit.IntOf(c.In(1))
	switch {
	case x.Rank() != 3 || x.Shape()[2] < 2 || rate < 1:
		return errors.New("want a spectrogram of shape [channels, frames, bins] and a positive sample rate")
	case o.Coefficients < 1 || o.Coefficients > o.Bands:
		return fmt.Errorf("cannot take %d coefficients from %d bands", o.Coefficients, o.Bands)
	}
	bins := x.Shape()[2]
	first, shares, err := o.shares(bins, rate)
	if err != nil {
		return err
	}
	cosines := op.Values[float64](c.Alloc(tensor.Float64, o.Coefficients, o.Bands))
	p := kit.NewPoller(c)
	for i := range cosines {
		p.Spend(kit.FormulaCost)
		cosines[i] = math.Sqrt(2/float64(o.Bands)) * math.Cos(float64(i/o.Bands)*math.Pi/float64(o.Bands)*(float64(i%o.Bands)+0.5))
	}
	src, dst := op.Values[float32](x), op.Values[float32](c.Output(0, tensor.Float32, x.Shape()[0], x.Shape()[1], o.Coefficients))
	c.Parallel(len(src)/bins, 4*bins+len(cosines), func(lo, hi int) {
		edges := make([]float64, o.Bands+2)
		for row := lo; row < hi; row++ {
			logMelBands(edges, src[row*bins+first:], shares)
			for k := range o.Coefficients {
				sum := 0.0
				for band, cosine := range cosines[k*o.Bands:][:o.Bands] {
					sum += cosine * edges[band+1]
				}
				dst[row*o.Coefficients+k] = float32(sum)
			}
		}
	})
	return nil
}

// melShare divides a bin between the two edges around it. The edges are evenly spaced in mel, and all
// but the outermost two are the centres of bands.
type melShare struct {
	below int
	above float64 // the part that goes to the edge above
}

// shares returns the first bin that counts, and how it and those after it are divided.
func (o MFCC) shares(bins, rate int) (first int, shares []melShare, err error) {
	hertzPerBin := 0.5 * float64(rate) / float64(bins-1)
	if valid := o.Lowest >= 0 && o.Lowest < o.Highest && o.Highest/hertzPerBin < float64(bins); !valid {
		return 0, nil, fmt.Errorf("sound sampled at %d Hz does not cover %g to %g Hz", rate, o.Lowest, o.Highest)
	}
	first = min(int(1.5+o.Lowest/hertzPerBin), bins)
	lowest := toMel(o.Lowest)
	spacing := (toMel(o.Highest) - lowest) / float64(o.Bands+1)
	for bin := first; bin <= int(o.Highest/hertzPerBin); bin++ {
		position := (toMel(float64(bin)*hertzPerBin) - lowest) / spacing
		below := min(int(position), o.Bands)
		shares = append(shares, melShare{below, position - float64(below)})
	}
	return first, shares, nil
}

func logMelBands(edges []float64, powers []float32, shares []melShare) {
	const floor = 1e-12
	clear(edges)
	for i, share := range shares {
		magnitude := math.Sqrt(float64(powers[i]))
		edges[share.below] += magnitude * (1 - share.above)
		edges[share.below+1] += magnitude * share.above
	}
	for i, v := range edges {
		edges[i] = math.Log(max(v, floor))
	}
}

// toMel and fromMel leave out the scale's constant factor, which cancels wherever they are used.
func toMel(hertz float64) float64 { return math.Log1p(hertz / 700) }
func fromMel(mel float64) float64 { return 700 * math.Expm1(mel) }

// MelWeights gives the float64 matrix [bins, bands] of triangles whose corners lie on whole bins.
// Inputs: bands, the length of the transform, sample rate, lowest and highest frequency.
type MelWeights struct{}

func (MelWeights) Spec() graph.Spec { return graph.Spec{Name: "MelWeights", Inputs: 5, Outputs: 1} }

func (MelWeights) Infer([]graph.Desc) []graph.Desc {
	return kit.One(graph.Describe(tensor.Float64, -1, -1))
}

func (MelWeights) Run(c *op.Call) error {
	bands, length, rate := kit.IntOf(c.In(0)), kit.IntOf(c.In(1)), kit.IntOf(c.In(2))
	lowest := op.Value[float64](kit.AsType(c, c.In(3), tensor.Float64))
	highest := op.Value[float64](kit.AsType(c, c.In(4), tensor.Float64))
	bins, binsPerHertz := length/2+1, float64(length+1)/float64(rate)
	if valid := length > 0 && rate > 0 && lowest >= 0 && lowest <= highest && highest*binsPerHertz < float64(bins); !valid {
		return fmt.Errorf("a transform of %d samples at %d Hz does not cover %g to %g Hz", length, rate, lowest, highest)
	}
	dst := op.Values[float64](kit.ZeroedOutput(c, 0, tensor.Float64, bins, bands))
	spacing := (toMel(highest) - toMel(lowest)) / float64(bands+2)
	corner := func(i int) int { return min(int(fromMel(toMel(lowest)+float64(i)*spacing)*binsPerHertz), bins-1) }
	p := kit.NewPoller(c)
	for band := range bands {
		p.Spend(3 * kit.FormulaCost)
		low, centre, high := corner(band), corner(band+1), corner(band+2)
		for bin := low; bin < centre; bin++ {
			dst[bin*bands+band] = float64(bin-low) / float64(centre-low)
		}
		dst[centre*bands+band] = 1
		for bin := centre + 1; bin < high; bin++ {
			dst[bin*bands+band] = float64(high-bin) / float64(high-centre)
		}
	}
	return nil
}
