package device

import (
	"math"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/gerun/gerun/op"
)

func TestUlimitCountsTheAddressesInUse(t *testing.T) {
	var was unix.Rlimit
	op.Check(unix.Getrlimit(unix.RLIMIT_AS, &was))
	if was.Cur != math.MaxUint64 {
		t.Skip("there is a limit already")
	}
	const spare = 3 << 30
	used := op.Must(op.Must(procfs.Self()).NewStatus()).VmSize
	op.Check(unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: used + spare, Max: was.Max}))
	left, err := fromUlimit()
	op.Check(unix.Setrlimit(unix.RLIMIT_AS, &was))
	if err != nil || left > spare || left < spare/2 {
		t.Errorf("got %d bytes and %v, want about %d", left, err, uint64(spare))
	}
}
