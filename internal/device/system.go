package device

import (
	"log/slog"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// NewActorSystem returns a system that logs nothing, and has a small registry of actors.
// Proto.Actor's own is 32,768 maps, which would be most of what each garbage collection marks.
func NewActorSystem(options ...actor.ConfigOption) *actor.ActorSystem {
	quiet := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	system := actor.NewActorSystem(append(options, quiet)...)
	registry := system.ProcessRegistry.LocalPIDs
	for _, bucket := range registry.LocalPIDs[1:] {
		if !bucket.IsEmpty() {
			registry.LocalPIDs[0].MSet(bucket.Items())
		}
	}
	registry.LocalPIDs = slices.Clone(registry.LocalPIDs[:1])
	return system
}
