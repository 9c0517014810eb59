package hugepage

import (
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// advise asks for huge pages on a range, and for the part of it that is already in use to move to them.
// It is only advice: the memory is as good without, so failures do not matter.
func advise(start, length uintptr) {
	if !permitted() {
		return
	}
	if _, _, failure := unix.Syscall(unix.SYS_MADVISE, start, length, unix.MADV_HUGEPAGE); failure == 0 {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, length, unix.MADV_COLLAPSE)
	}
}

// permitted must be asked first, since MADV_HUGEPAGE undoes Go's setting and MADV_COLLAPSE ignores the system's.
var permitted = sync.OnceValue(func() bool {
	godebug := os.Getenv("GODEBUG")
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "DefaultGODEBUG" {
				godebug = setting.Value + "," + godebug
			}
		}
	}
	system, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // without it, the answer is no
	return permits(godebug, string(system))
})

func permits(godebug, system string) bool {
	disabled := false
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, found := strings.CutPrefix(setting, "disablethp="); found {
			disabled = value != "0"
		}
	}
	return !disabled && (strings.Contains(system, "[always]") || strings.Contains(system, "[madvise]"))
}
