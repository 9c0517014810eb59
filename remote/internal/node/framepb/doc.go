// Package framepb is the one message that gerun's actors send each other over Proto.Actor's remoting.
package framepb

//go:generate sh -c "cd ../../../.. && protoc --go_out=. --go_opt=paths=source_relative remote/internal/node/framepb/*.proto"
