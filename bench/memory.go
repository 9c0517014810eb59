package bench

import (
	"runtime"

	"github.com/prometheus/procfs"
)

// peakProcessMemory avoids getrusage, whose figure on Linux may be that of the parent process.
func peakProcessMemory() int64 {
	if self, err := procfs.Self(); err == nil {
		if status, err := self.NewStatus(); err == nil && status.VmHWM > 0 {
			return int64(status.VmHWM)
		}
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Sys)
}
