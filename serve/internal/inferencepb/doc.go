// Package inferencepb holds the Go types for the gRPC messages of the Open Inference Protocol.
package inferencepb

//go:generate sh -c "cd ../../.. && protoc --go_out=. --go_opt=paths=source_relative serve/internal/inferencepb/*.proto"
