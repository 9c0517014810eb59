// Package tfpb holds the Go types for the parts of TensorFlow's files that gerun reads.
package tfpb

//go:generate sh -c "cd ../../../.. && protoc --go_out=. --go_opt=paths=source_relative internal/importer/tensorflow/tfpb/*.proto"
