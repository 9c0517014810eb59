package device

import (
	"testing"

	"github.com/asynkron/protoactor-go/actor"
)

func TestASmallRegistryKeepsTheSystemsOwnProcesses(t *testing.T) {
	system := NewActorSystem()
	defer system.Shutdown()
	spawned := system.Root.Spawn(actor.PropsFromFunc(func(actor.Context) {}))
	for _, id := range []string{"deadletter", "eventstream", spawned.Id} {
		if _, found := system.ProcessRegistry.GetLocal(id); !found {
			t.Errorf("%q is not in the registry", id)
		}
	}
}
