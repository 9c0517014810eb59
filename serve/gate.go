package serve

import (
	"compress/gzip"
	"compress/zlib"
	"crypto/sha256"
	"crypto/subtle"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun/serve/internal/inference"
	"github.com/gerun/gerun/serve/internal/status"
)

const (
	// largestBodies is how many bodies of the largest size may be in memory at once.
	largestBodies = 8
	// A client has uploadTime to send its body, and graceTime past the timeout to take its answer.
	uploadTime = time.Minute
	graceTime  = 10 * time.Second
)

// gate decides which requests the server works on. It refuses the others before it has read their bodies, which costs little.
type gate struct {
	limits Limits
	// keyHash is nil if no key is needed.
	keyHash []byte
	origins http.CrossOriginProtection

	requests, bytes atomic.Int64
}

func newGate(key string, limits Limits) *gate {
	g := &gate{limits: limits}
	if key != "" {
		hash := sha256.Sum256([]byte(key))
		g.keyHash = hash[:]
	}
	return g
}

func isGRPC(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

func (g *gate) authorise(r *http.Request) error {
	if g.keyHash == nil {
		// Or any page in the user's browser could post to a server on their machine.
		if err := g.origins.Check(r); err != nil {
			return status.Errorf(http.StatusForbidden, "%w", err)
		}
		return nil
	}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(key)) // so that the time taken does not tell the key's length
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(hash[:], g.keyHash) != 1 {
		return status.Errorf(http.StatusUnauthorized, "the server needs its key, in the header Authorization: Bearer KEY")
	}
	return nil
}

// admit counts a request, and bounds its body and its time. The caller calls leave when it has answered.
func (g *gate) admit(w http.ResponseWriter, r *http.Request) (leave func(), err error) {
	if r.ContentLength > g.limits.BodyBytes {
		return nil, status.Errorf(http.StatusRequestEntityTooLarge, "the body has %d bytes, and the limit is %d", r.ContentLength, g.limits.BodyBytes)
	}
	body := &countedBody{ReadCloser: r.Body, gate: g}
	leave = func() {
		body.release()
		g.requests.Add(-1)
	}
	if g.requests.Add(1) > int64(g.limits.Requests) {
		leave()
		return nil, status.Errorf(http.StatusTooManyRequests, "the server is busy with %d requests, which is the limit", g.limits.Requests)
	}
	connection := http.NewResponseController(w)
	allow := func(upload time.Duration) {
		// They fail only under a wrapper that has no connection.
		_ = connection.SetReadDeadline(time.Now().Add(upload))
		_ = connection.SetWriteDeadline(time.Now().Add(upload + g.limits.Timeout + graceTime))
	}
	if r.URL.Path == inference.StreamPath {
		allow(g.limits.Timeout + uploadTime)
		status.OutcomeOf(r.Context()).Answered = func() {
			body.release()
			allow(g.limits.Timeout + uploadTime)
		}
		r.Body = body
		return leave, nil
	}
	allow(uploadTime)
	// Once the body has come, the server reads on only to notice a client that leaves, and a deadline would pass for that.
	body.atEnd = func() { _ = connection.SetReadDeadline(time.Time{}) }
	body.ReadCloser, err = decompressed(r)
	if err != nil {
		leave()
		return nil, err
	}
	r.Body = http.MaxBytesReader(w, body, g.limits.BodyBytes)
	return leave, nil
}

func decompressed(r *http.Request) (body io.ReadCloser, err error) {
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
		return r.Body, nil
	case "gzip":
		body, err = gzip.NewReader(r.Body)
	case "deflate":
		body, err = zlib.NewReader(r.Body)
	default:
		return nil, status.Errorf(http.StatusUnsupportedMediaType, "the Content-Encoding %.40q is not gzip or deflate", encoding)
	}
	if err != nil {
		return nil, status.Invalid("the body is not compressed as its Content-Encoding says: %w", err)
	}
	r.Header.Del("Content-Encoding")
	return body, nil
}

// countedBody counts what has been read of a body toward the bytes of all requests.
type countedBody struct {
	io.ReadCloser
	gate  *gate
	read  int64
	atEnd func() // may be nil
}

func (b *countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += int64(n)
	if b.gate.bytes.Add(int64(n)) > largestBodies*b.gate.limits.BodyBytes {
		return n, status.Errorf(http.StatusTooManyRequests, "the server is busy: the requests under way have too many bytes")
	}
	if err == io.EOF && b.atEnd != nil {
		b.atEnd()
	}
	return n, err
}

func (b *countedBody) release() {
	b.gate.bytes.Add(-b.read)
	b.read = 0
}
