// Package onnxpb holds the Go types for the parts of ONNX's files that gerun reads.
package onnxpb

//go:generate sh -c "cd ../../../.. && protoc --go_out=. --go_opt=paths=source_relative internal/importer/onnx/onnxpb/*.proto"
