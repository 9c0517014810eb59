package device

import "golang.org/x/sys/unix"

// yieldProcessor lets another thread have this one's processor, if any is waiting for it. When a core has been taken away,
// that may be the very thread whose work this one is spinning for.
func yieldProcessor() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
