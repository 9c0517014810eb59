package node

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/remote/internal/node/framepb"
)

// Proto.Actor trusts what it receives: an index out of range or an unknown type ends the process, and anyone may stop any actor
// or have a message forwarded. These interceptors let through only what gerun's own nodes send.

// The ids of the actors that other nodes may send to.
const (
	activatorID   = "activator"
	spawnedPrefix = activatorID + "/Remote$"
	localPrefix   = "port/"
	futurePrefix  = "future"
)

// refuseCall answers the two RPCs that Proto.Actor leaves to panic.
func refuseCall(context.Context, any, *grpc.UnaryServerInfo, grpc.UnaryHandler) (any, error) {
	return nil, status.Error(codes.Unimplemented, "gerun does not serve this call")
}

func (n *Node) guardStream(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, serve grpc.StreamHandler) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = status.Errorf(codes.Internal, "%v", cause)
		}
	}()
	return serve(server, guardedStream{stream, n})
}

type guardedStream struct {
	grpc.ServerStream
	node *Node
}

func (s guardedStream) RecvMsg(into any) error {
	if err := s.ServerStream.RecvMsg(into); err != nil {
		return err
	}
	batch := into.(*remote.RemoteMessage).GetMessageBatch()
	if batch == nil {
		return nil
	}
	// The sender may know this node by another address, as through a proxy. Proto.Actor would forward its messages to there.
	for _, target := range batch.Targets {
		target.Address = s.node.Address()
	}
	admitted := batch.Envelopes[:0]
	for _, envelope := range batch.Envelopes {
		switch err := s.node.admit(batch, envelope); {
		case err == nil:
			admitted = append(admitted, envelope)
		case !errors.Is(err, errIgnored):
			return status.Error(codes.InvalidArgument, err.Error())
		}
	}
	batch.Envelopes = admitted
	return nil
}

var errIgnored = errors.New("the message is harmless, and not needed")

func (n *Node) admit(batch *remote.MessageBatch, e *remote.MessageEnvelope) error {
	within := func(index int32, length int) bool { return index >= 0 && int(index) < length }
	if !within(e.TypeId, len(batch.TypeNames)) || !within(e.Target, len(batch.Targets)) || !within(e.Sender, len(batch.Senders)+1) || e.SerializerId != 0 {
		return errors.New("a message has an index out of range")
	}
	name, target := batch.TypeNames[e.TypeId], batch.Targets[e.Target].Id
	is := func(m proto.Message) bool { return name == string(proto.MessageName(m)) }
	switch {
	case is((*framepb.Frame)(nil)) && e.Sender == 0 && (strings.HasPrefix(target, spawnedPrefix) || strings.HasPrefix(target, localPrefix)):
		return nil
	case is((*remote.ActorPidRequest)(nil)) && e.Sender > 0 && target == activatorID:
		return n.admitSpawn(e.MessageData, batch.Senders[e.Sender-1])
	case is((*remote.ActorPidResponse)(nil)) && e.Sender == 0 && strings.HasPrefix(target, futurePrefix):
		return nil
	case is((*actor.Watch)(nil)), is((*actor.Unwatch)(nil)), is((*actor.DeadLetterResponse)(nil)):
		// A watcher learns from its own node that a connection has ended, and a port that stops says why in a message.
		return errIgnored
	default:
		return fmt.Errorf("actor %.80q takes no %.80q", target, name)
	}
}

// admitSpawn keeps the activator from panicking, which would stop every port that it has spawned.
func (n *Node) admitSpawn(data []byte, sender *actor.PID) error {
	var request remote.ActorPidRequest
	if err := proto.Unmarshal(data, &request); err != nil {
		return err
	}
	if n.Accept == nil || request.Kind != portKind {
		return fmt.Errorf("there are no actors of kind %.80q", request.Kind)
	}
	if sender.Address == n.Address() {
		return errors.New("the sender claims to be this node")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.ports) >= mostPorts {
		return fmt.Errorf("it has %d drivers already", mostPorts)
	}
	return n.mayDial(sender.Address)
}
