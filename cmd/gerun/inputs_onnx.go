package main

import (
	"cmp"
	"os"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/onnx"
)

// readProtoTensor reads one of ONNX's tensor files. Without a name it goes by the one in the file.
func readProtoTensor(name, file string, maxBytes int64) (gerun.Feeds, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	stored, t, err := onnx.ReadTensor(data, gerun.Limits{TensorBytes: maxBytes})
	if err != nil {
		return nil, inFile(file, err)
	}
	if name = cmp.Or(name, stored); name == "" {
		return nil, usagef("the tensor in %s has no name: give --input NAME=%[1]s", file)
	}
	return gerun.Feeds{name: t}, nil
}
