package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/gerun/gerun/picture"
)

// The boxes are those of the shapes that make.py draws.
func Example() {
	folder, err := os.MkdirTemp("", "detector")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	saved := filepath.Join(folder, "boxes.png")
	if err := annotate(context.Background(), "shapes.png", saved); err != nil {
		log.Fatal(err)
	}
	file, _ := os.ReadFile(saved)
	drawn, err := picture.Decode(file, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("frame", drawn.At(143, 80), "inside", drawn.At(144, 80))
	// Output:
	// red 0.63 (32,24)-(96,88)
	// blue 0.63 (144,64)-(232,112)
	// frame {0 0 0 255} inside {30 30 220 255}
}
