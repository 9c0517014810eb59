// Package node is a process's place in Proto.Actor's remoting, with what that package lacks: authentication, bounds on what it
// accepts, large messages, and notice of a message that is lost or of a partner that has gone silent.
package node

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/gerun/gerun/internal/device"
	"github.com/gerun/gerun/remote/internal/wire"
)

const (
	// grpcMessageBytes is gRPC's own limit, which a batch of frames must stay below.
	grpcMessageBytes = 4 << 20
	// keepaliveTime is the least that gRPC allows. It is how a connection between two workers is found dead.
	keepaliveTime = 10 * time.Second
	// mostPorts bounds the drivers of one worker.
	mostPorts = 256
	// portKind is the one kind of actor that a driver can spawn.
	portKind = "port"
)

// Config describes a node.
type Config struct {
	Listen netip.AddrPort
	Trust  Trust
	// MessageBytes bounds the messages that a port holds before they are whole.
	MessageBytes int64
	// Accept returns the receiver for a port that another node has spawned. If it is nil, no other node can spawn one.
	Accept func(*Port) func(*wire.Message)
}

// Node listens for other nodes, and dials them. Each direction has a connection of its own.
type Node struct {
	Config
	system *actor.ActorSystem
	remote *remote.Remote
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex
	ports map[*Port]bool
	// hangUps end the outgoing connections, by address.
	hangUps map[string]*context.CancelFunc
}

// Start returns a node, which must be closed.
func Start(config Config) (_ *Node, err error) {
	if err := config.Trust.Allows(config.Listen.Addr()); err != nil {
		return nil, err
	}
	n := &Node{Config: config, ports: map[*Port]bool{}, hangUps: map[string]*context.CancelFunc{}}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.system = device.NewActorSystem(actor.WithDeadLetterThrottleInterval(time.Millisecond)) // for which a dead letter keeps a goroutine
	n.remote = remote.NewRemote(n.system, n.remoteConfig())
	if config.Accept != nil {
		n.remote.Register(portKind, portProps(n.acceptPort))
	}
	defer func() {
		if cause := recover(); cause != nil { // as at a port that is taken
			n.cancel()
			n.system.Shutdown()
			err = fmt.Errorf("%v", cause)
		}
	}()
	n.remote.Start()
	return n, nil
}

func (n *Node) remoteConfig() *remote.Config {
	listen := n.Listen.String()
	config := remote.Configure(listen[:strings.LastIndexByte(listen, ':')], int(n.Listen.Port()),
		remote.WithServerOptions(
			grpc.Creds(n.Trust.credentials()), grpc.UnaryInterceptor(refuseCall), grpc.StreamInterceptor(n.guardStream),
			grpc.ConnectionTimeout(keepaliveTime), grpc.MaxConcurrentStreams(4),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: keepaliveTime, Timeout: keepaliveTime, MaxConnectionIdle: keepaliveTime}),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: keepaliveTime / 2}),
		),
		remote.WithDialOptions(
			grpc.WithTransportCredentials(n.Trust.credentials()), grpc.WithNoProxy(), grpc.WithStreamInterceptor(n.openStream),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: keepaliveTime, Timeout: keepaliveTime}),
		),
		remote.WithEndpointWriterBatchSize(grpcMessageBytes/wire.PieceBytes-1),
		remote.WithEndpointWriterQueueSize(64), // at first: the default takes 16 MB for each address
	)
	config.MaxRetryCount = 1
	return config
}

// Address is where the node listens.
func (n *Node) Address() string { return n.system.Address() }

// openStream is called as Proto.Actor connects to an address. That only logs why it could not, and has no way to hang up.
func (n *Node) openStream(_ context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	address := conn.Target()
	if err := n.mayDial(address); err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(n.ctx)
	n.mu.Lock()
	n.hangUps[address] = &hangUp
	n.mu.Unlock()
	context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.hangUps[address] == &hangUp {
			delete(n.hangUps, address)
		}
	})
	stream, err := open(ctx, desc, conn, method, append(options, grpc.OnFinish(func(error) { hangUp() }))...)
	if err != nil {
		hangUp()
		for _, p := range n.portsTo(address) {
			p.Close(n.Trust.explain(address, err))
		}
	}
	return stream, err
}

// mayDial takes only an IP address and a port, since other nodes choose addresses too.
func (n *Node) mayDial(address string) error {
	parsed, err := netip.ParseAddrPort(address)
	return cmp.Or(err, n.Trust.Allows(parsed.Addr()))
}

func (n *Node) portsTo(address string) (ports []*Port) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for p := range n.ports {
		if p.dialled[address] {
			ports = append(ports, p)
		}
	}
	return ports
}

// hangUp drops the connection to an address that no port uses, and with it all that is queued there.
func (n *Node) hangUp(address string) {
	if len(n.portsTo(address)) > 0 {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if hangUp := n.hangUps[address]; hangUp != nil {
		(*hangUp)()
	}
}

// Close ends every port and connection.
func (n *Node) Close() {
	n.cancel()
	n.remote.Shutdown(false) // the graceful way can panic
	n.system.Shutdown()
}
