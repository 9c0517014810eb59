package serve

import (
	"log/slog"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/streams"
)

// Option is a setting of a server.
type Option func(*settings)

type settings struct {
	limits       Limits
	key          string
	log          *slog.Logger
	device       *streams.Device
	reloadEvery  time.Duration
	modelOptions func(string) ([]gerun.LoadOption, []gerun.Option)
}

// Limits bound what clients may ask of a server. A zero field stands for its default.
type Limits struct {
	// BodyBytes is the most in one request, after any decompression: 64 MiB. All that are under way may hold 8 times that.
	BodyBytes int64
	// Requests is how many may be under way at once: 256. More get status 429.
	Requests int
	// Timeout is the longest that one may take: 5 minutes.
	Timeout time.Duration
	// BatchRows is the most rows that are merged into one run: 32. With 1, none are.
	BatchRows int
	// Sequences is how many may be open: 1,024. One ends after SequenceIdle without a request: 1 minute.
	Sequences    int
	SequenceIdle time.Duration
}

// WithLimits sets the limits.
func WithLimits(limits Limits) Option { return func(s *settings) { s.limits = limits } }

// WithKey requires the header "Authorization: Bearer KEY" on all but health checks. Without it, anyone who can reach the server can use it.
func WithKey(key string) Option { return func(s *settings) { s.key = key } }

// WithLog has the server log loads and failures, and at the debug level every request. By default it logs nothing.
func WithLog(log *slog.Logger) Option { return func(s *settings) { s.log = log } }

// On chooses the device that the models share.
func On(device *streams.Device) Option { return func(s *settings) { s.device = device } }

// ReloadEvery says how often to look for changed models. The default is every second, and zero is only in [Server.Reload].
func ReloadEvery(interval time.Duration) Option {
	return func(s *settings) { s.reloadEvery = interval }
}

// ModelOptions has each model loaded and compiled with what choose returns for its name, such as its outputs or the state that it carries.
func ModelOptions(choose func(model string) ([]gerun.LoadOption, []gerun.Option)) Option {
	return func(s *settings) { s.modelOptions = choose }
}
