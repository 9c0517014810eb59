// Detector finds coloured shapes in a picture, and draws a box around each.
//
//	go run ./examples/detector examples/detector/shapes.png boxes.png
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"log"
	"os"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/picture"
	"github.com/gerun/gerun/tensor"
)

//go:embed model.onnx
var files embed.FS

var classes = []string{"red", "green", "blue"}

const leastScore = 0.3

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: detector PICTURE NEW.png")
	}
	if err := annotate(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func annotate(ctx context.Context, from, to string) error {
	file, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	photo, err := picture.Decode(file, 0)
	if err != nil {
		return err
	}
	found, err := detect(ctx, photo)
	if err != nil {
		return err
	}
	for _, d := range found {
		fmt.Printf("%s %.2f %v\n", d.class, d.score, d.box)
		outline(photo, d.box)
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) // never over a file that is there
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(out, photo), out.Close())
}

type detection struct {
	class string
	score float32
	box   image.Rectangle // in the photo's own pixels
}

func detect(ctx context.Context, photo image.Image) ([]detection, error) {
	model, err := gerun.LoadFS(files, "model.onnx")
	if err != nil {
		return nil, err
	}
	program, err := model.Compile(ctx)
	if err != nil {
		return nil, err
	}
	defer program.Close()

	input := model.Inputs()[0]
	pixels, placement, err := picture.Prepare(photo, input.Desc, picture.Options{Fit: picture.Letterbox, Format: model.Format()})
	if err != nil {
		return nil, err
	}
	results, err := program.Run(ctx, gerun.Feeds{input.Name: pixels})
	if err != nil {
		return nil, err
	}
	boxes, boxesErr := tensor.Data[float32](results.Get("boxes"))
	scores, scoresErr := tensor.Data[float32](results.Get("scores"))
	if err := errors.Join(boxesErr, scoresErr); err != nil {
		return nil, err
	}

	var found []detection
	for i, score := range scores {
		if b := boxes[4*i:]; score > leastScore {
			box := placement.Box(float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3]))
			found = append(found, detection{classes[i], score, box})
		}
	}
	return found, nil
}

// outline draws a frame just outside a box.
func outline(photo draw.Image, box image.Rectangle) {
	const thickness = 2
	outer := box.Inset(-thickness)
	for _, side := range []image.Rectangle{
		image.Rect(outer.Min.X, outer.Min.Y, outer.Max.X, box.Min.Y), image.Rect(outer.Min.X, box.Max.Y, outer.Max.X, outer.Max.Y),
		image.Rect(outer.Min.X, box.Min.Y, box.Min.X, box.Max.Y), image.Rect(box.Max.X, box.Min.Y, outer.Max.X, box.Max.Y),
	} {
		draw.Draw(photo, side, image.Black, image.Point{}, draw.Src)
	}
}
