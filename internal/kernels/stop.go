package kernels

import "sync/atomic"

// stopFlag lets a kernel give up in the middle of a chunk. A chunk has all the terms of its sums,
// so no division into chunks can keep it short.
type stopFlag struct{ flag *atomic.Bool }

// StopWhen makes Run return early once flag is set, and leave the output unfinished.
func (s *stopFlag) StopWhen(flag *atomic.Bool) { s.flag = flag }

func (s stopFlag) stopped() bool { return s.flag != nil && s.flag.Load() }
