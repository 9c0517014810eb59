package device

import (
	"context"
	"time"
)

// Link is the way between the host's memory and the device's. It only takes time: the bytes move by ordinary copies.
type Link struct {
	engines            chan struct{} // holds a value for each one in use
	bandwidth, latency float64
}

func newLink(spec Spec) *Link {
	if spec.LinkBytesPerSecond == 0 && spec.LinkLatencySeconds == 0 {
		return nil
	}
	return &Link{engines: make(chan struct{}, spec.CopyEngines), bandwidth: spec.LinkBytesPerSecond, latency: spec.LinkLatencySeconds}
}

type withoutDelays struct{}

// WithoutDelays returns a context whose runs cross the link at once, for a simulation that keeps its own time.
func WithoutDelays(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutDelays{}, true)
}

// Cross waits for a copy engine, and holds it for the time that the bytes take. It returns when that time began.
// It must not be called on a core.
func (l *Link) Cross(ctx context.Context, bytes int64) (began time.Time, err error) {
	if ctx.Value(withoutDelays{}) != nil {
		return time.Now(), nil
	}
	select {
	case l.engines <- struct{}{}:
		defer func() { <-l.engines }()
	case <-ctx.Done():
		return began, ctx.Err()
	}
	delay := l.latency
	if l.bandwidth > 0 {
		delay += float64(bytes) / l.bandwidth
	}
	began = time.Now()
	select {
	case <-time.After(seconds(delay)):
		return began, nil
	case <-ctx.Done():
		return began, ctx.Err()
	}
}

// seconds stops at about thirty years, short of where a Duration overflows.
func seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * float64(time.Second)) }
