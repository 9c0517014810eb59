package remote

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/remote/internal/node"
	"github.com/gerun/gerun/streams"
)

// Errors to tell apart with errors.Is.
var (
	// ErrLost is for a step whose worker died, hung or was cut off, and that could not be run again.
	ErrLost = backend.ErrLost
	// ErrNeedsTLS is for an address other than loopback, without [MutualTLS].
	ErrNeedsTLS = node.ErrNeedsTLS
)

// Option is a setting for [Connect] or [Listen]. Each ignores those that are for the other.
type Option func(*settings)

type settings struct {
	trust node.Trust
	log   *slog.Logger

	patience time.Duration
	replies  string

	device     *streams.Device
	limits     gerun.Limits
	cacheBytes int64
}

func newSettings(options []Option) settings {
	s := settings{log: slog.New(slog.DiscardHandler), patience: 5 * time.Second, cacheBytes: 32 << 30}
	for _, option := range options {
		option(&s)
	}
	return s
}

// MutualTLS has the process show a certificate, and talk only to those whose own the authority has signed, whatever names they have.
// Every process both dials and listens, so its certificate must serve a client and a server.
func MutualTLS(certificate tls.Certificate, authority *x509.CertPool) Option {
	return func(s *settings) { s.trust = node.Trust{Certificate: certificate, Authority: authority} }
}

// WithLog has a driver say which workers come and go, and a worker which drivers and models do.
func WithLog(log *slog.Logger) Option { return func(s *settings) { s.log = log } }

// Patience is how long a driver lets a worker be silent before it takes it as lost. A worker at work is never silent.
// The default is five seconds.
func Patience(d time.Duration) Option { return func(s *settings) { s.patience = d } }

// RepliesAt chooses the [HOST]:PORT at which a driver listens for its workers. The default is a free port, on its way to them.
func RepliesAt(address string) Option { return func(s *settings) { s.replies = address } }

// On chooses the cores, the memory and the host link of a worker. The default is this machine.
func On(device *streams.Device) Option { return func(s *settings) { s.device = device } }

// WithLimits bounds the models that a worker runs, whatever their drivers allow.
func WithLimits(limits gerun.Limits) Option { return func(s *settings) { s.limits = limits } }

// CacheBytes bounds the temporary files in which a worker keeps the models that it has been sent. The default is 32 GiB.
func CacheBytes(bytes int64) Option { return func(s *settings) { s.cacheBytes = bytes } }
