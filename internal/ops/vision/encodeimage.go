package vision

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/decode"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// EncodePNG turns each image [height, width, 1 to 4 channels] of uint8 or uint16 into a PNG file.
type EncodePNG struct{ Compression int } // zlib's level, or -1 for its default

func (EncodePNG) Spec() graph.Spec { return graph.Spec{Name: "EncodePNG", Inputs: 1, Outputs: 1} }

func (EncodePNG) Infer(in []graph.Desc) []graph.Desc {
	return kit.One(kit.DescribeRank(tensor.String, in[0].Rank()-3))
}

// Run writes the chunks itself, since package png has no grey with alpha, and drops an alpha channel that is opaque.
func (o EncodePNG) Run(c *op.Call) error {
	x := c.In(0)
	height, width, channels := kit.DimFromEnd(x.Shape(), 3), kit.DimFromEnd(x.Shape(), 2), kit.DimFromEnd(x.Shape(), 1)
	if x.Rank() < 3 || x.Len() == 0 || channels > 4 || x.DType() != tensor.Uint8 && x.DType() != tensor.Uint16 {
		return errors.New("want images [height, width, 1 to 4 channels] of uint8 or uint16")
	}
	samples, size, p := x.Bytes(), x.DType().Size(), kit.NewPoller(c)
	if size == 2 {
		samples = op.Must(binary.Append(nil, binary.BigEndian, op.Values[uint16](x)))
	}
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	header = append(header, byte(8*size), [...]byte{1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
	files, pixel := op.Values[string](c.Output(0, tensor.String, x.Shape()[:x.Rank()-3]...)), channels*size
	for i := range files {
		var data bytes.Buffer
		compressor, filtered := op.Must(zlib.NewWriterLevel(&data, o.Compression)), make([]byte, 1+width*pixel)
		filtered[0] = 1 // each byte is given as its difference from that of the pixel to its left
		for row := range slices.Chunk(samples[i*height*width*pixel:][:height*width*pixel], width*pixel) {
			p.Spend(kit.FormulaCost * len(row))
			copy(filtered[1:], row)
			for j, left := range row[:len(row)-pixel] {
				filtered[1+pixel+j] -= left
			}
			op.Must(compressor.Write(filtered))
		}
		op.Check(compressor.Close())
		files[i] = decode.PNGSignature + pngChunk("IHDR", header) + pngChunk("IDAT", data.Bytes()) + pngChunk("IEND", nil)
	}
	return nil
}

func pngChunk(kind string, data []byte) string {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(kind), data)
	return string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:])))
}

// EncodeJPEG turns a uint8 image [height, width, 1 or 3 channels] into a JPEG file, whose colours have half the resolution.
// Inputs: the image, and the quality from 0 to 100.
type EncodeJPEG struct{}

func (EncodeJPEG) Spec() graph.Spec { return graph.Spec{Name: "EncodeJPEG", Inputs: 2, Outputs: 1} }

func (EncodeJPEG) Infer([]graph.Desc) []graph.Desc { return kit.One(graph.Describe(tensor.String)) }

func (EncodeJPEG) Run(c *op.Call) error {
	shape, samples, quality := c.In(0).Shape(), op.Values[uint8](c.In(0)), kit.IntOf(c.In(1))
	if len(shape) != 3 || len(samples) == 0 || shape[2] != 1 && shape[2] != 3 {
		return errors.New("want an image [height, width, 1 or 3 channels]")
	}
	if quality < 0 || quality > 100 {
		return fmt.Errorf("quality %d is not between 0 and 100", quality)
	}
	bounds := image.Rect(0, 0, shape[1], shape[0])
	var picture image.Image = &image.Gray{Pix: samples, Stride: shape[1], Rect: bounds}
	if shape[2] == 3 {
		padded := c.Alloc(tensor.Uint8, shape[0], shape[1], 4).Bytes()
		for i := range shape[0] * shape[1] {
			copy(padded[4*i:], samples[3*i:][:3])
		}
		picture = &image.RGBA{Pix: padded, Stride: 4 * shape[1], Rect: bounds}
	}
	var file strings.Builder
	op.Check(jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality}))
	op.Values[string](c.Output(0, tensor.String))[0] = file.String()
	return nil
}
