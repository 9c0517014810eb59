package serve_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/serve"
)

var embedder = flag.String("embedder", "../text/testdata/embedder", "the sentence-transformers folder that the benchmarks serve")

// embeddingClient returns a function that asks a new server, over HTTP, for the embeddings of so many short texts, and reports whether it got them.
func embeddingClient(b *testing.B, limits serve.Limits, texts int) func() bool {
	server := op.Must(serve.New(b.Context(), *embedder, serve.WithLimits(limits)))
	listener := httptest.NewServer(server)
	b.Cleanup(server.Close)
	b.Cleanup(listener.Close)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}
	var sent atomic.Int64
	return func() bool {
		input := slices.Repeat([]string{fmt.Sprintf(`"where is order %d"`, sent.Add(1)%100)}, texts)
		body := fmt.Sprintf(`{"model": %q, "input": [%s], "encoding_format": "base64"}`, filepath.Base(*embedder), strings.Join(input, ","))
		response := op.Must(client.Post(listener.URL+"/v1/embeddings", "application/json", strings.NewReader(body)))
		defer response.Body.Close()
		op.Must(io.Copy(io.Discard, response.Body))
		return response.StatusCode == http.StatusOK
	}
}

// throughput is the successes a second of 64 clients that each ask again as soon as they have an answer.
func throughput(embed func() bool) float64 {
	var successes atomic.Int64
	defer load(64, func(int) {
		if embed() {
			successes.Add(1)
		}
	})()
	return rateOf(&successes, 3*time.Second)
}

// rateOf first lets the queue fill, and the first batches be checked.
func rateOf(count *atomic.Int64, over time.Duration) float64 {
	time.Sleep(2 * time.Second)
	before := count.Load()
	time.Sleep(over)
	return float64(count.Load()-before) / over.Seconds()
}

func BenchmarkBatching(b *testing.B) {
	alone, merged := embeddingClient(b, serve.Limits{BatchRows: 1}, 1), embeddingClient(b, serve.Limits{}, 1)
	for b.Loop() {
		unbatched, batched := throughput(alone), throughput(merged)
		b.ReportMetric(unbatched, "unbatched/s")
		b.ReportMetric(batched, "batched/s")
		b.ReportMetric(batched/unbatched, "batched/unbatched")
	}
}

// BenchmarkOverload sends ten times what the server can take, at a fixed rate whatever the answers.
// The clients share the cores with the server, so each request is made large enough that they take little of them.
func BenchmarkOverload(b *testing.B) {
	embed := embeddingClient(b, serve.Limits{Requests: 64}, 32)
	for b.Loop() {
		peak := throughput(embed)
		var sent, successes atomic.Int64
		var requests sync.WaitGroup
		began := time.Now()
		stop := load(1, func(int) {
			for float64(sent.Load()) < 10*peak*time.Since(began).Seconds() {
				sent.Add(1)
				requests.Go(func() {
					if embed() {
						successes.Add(1)
					}
				})
			}
			time.Sleep(time.Millisecond)
		})
		early, earlyHeap := rateOf(&successes, 3*time.Second), liveHeap()
		late, lateHeap := rateOf(&successes, 3*time.Second), liveHeap()
		stop()
		requests.Wait()
		b.ReportMetric(peak, "peak/s")
		b.ReportMetric((early+late)/2/peak, "successes/peak")
		b.ReportMetric(earlyHeap, "MB-at-5s")
		b.ReportMetric(lateHeap, "MB-at-10s")
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
