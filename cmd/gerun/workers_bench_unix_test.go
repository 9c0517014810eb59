//go:build unix

package main

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

var imageModel = flag.String("image-model", "", "a model of float32[1,3,224,224] pictures, such as ResNet-50, for BenchmarkReplicas")

func (r *rig) writeZeros(name string, shape ...int) {
	r.writeTensor(name, op.Must(tensor.New(tensor.Float32, shape...)))
}

func (r *rig) workers(count int, flags ...string) (started []*child) {
	for range count {
		started = append(started, r.worker(flags...))
	}
	return started
}

// rowsASecond times a whole command, from its start to its end, after a run that fills the workers' caches.
func (r *rig) rowsASecond(rows int, line ...string) float64 {
	r.start(line...).finish(0, "")
	began := time.Now()
	r.start(line...).finish(0, "")
	return float64(rows) / time.Since(began).Seconds()
}

func BenchmarkReplicas(b *testing.B) {
	if *imageModel == "" {
		b.Skip("it needs -image-model")
	}
	const rows = 300
	r := newRig(b)
	r.writeZeros("x.npy", rows, 3, 224, 224)
	line, workers := "run --input x.npy --batch 1 --save y.npz "+op.Must(filepath.Abs(*imageModel)), r.workers(2)
	for b.Loop() {
		one := r.rowsASecond(rows, line, workersFlag(workers[0]))
		two, cut := r.rowsASecond(rows, line, workersFlag(workers...)), r.rowsASecond(rows, line, "--devices 2", workersFlag(workers...))
		b.ReportMetric(r.rowsASecond(rows, line, "--threads 1"), "rows/s-here")
		b.ReportMetric(one, "rows/s-on-one")
		b.ReportMetric(two/one, "x-two-replicas")
		b.ReportMetric(cut/one, "x-two-stages")
	}
}

func BenchmarkSlowLinks(b *testing.B) {
	const rowsEach = 200
	r := newRig(b)
	r.write("link.json", `{"link_latency_seconds": 0.025}`)
	workers := r.workers(16, "--device link.json")
	rate := func(count int) float64 {
		r.writeZeros("x.npy", count*rowsEach, 2)
		return r.rowsASecond(count*rowsEach, "run small.pbtxt --output y --input x.npy --batch 1 --save y.npz", workersFlag(workers[:count]...))
	}
	for b.Loop() {
		one := rate(1)
		b.ReportMetric(one, "rows/s-on-one")
		b.ReportMetric(rate(len(workers))/one, "x-sixteen")
	}
}

// BenchmarkDriver gives the workers next to nothing to compute, and reports the processor time that the driver takes.
func BenchmarkDriver(b *testing.B) {
	r := newRig(b)
	workers := workersFlag(r.workers(2)...)
	seconds := func(batches, rows int) float64 {
		r.writeZeros("x.npy", batches*rows, 2)
		driver := r.start(fmt.Sprintf("run small.pbtxt --output size --input x.npy --batch-axis size=whole --save y.npz --batch %d", rows), workers)
		driver.finish(0, "")
		return (driver.ProcessState.UserTime() + driver.ProcessState.SystemTime()).Seconds()
	}
	for b.Loop() {
		b.ReportMetric(seconds(20_000, 1)/20_000*1e6, "µs/batch")
		b.ReportMetric(seconds(1000, 1e6/8)/1000*1e3, "ms/MB")
	}
}
