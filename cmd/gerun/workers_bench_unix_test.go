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

// rowsASecond times a whole command, from its start to its end. A short run fills the workers' caches first.
func (r *rig) rowsASecond(shape []int, line ...string) float64 {
	const fewRows = 8
	r.writeZeros("few.npy", append([]int{fewRows}, shape[1:]...)...)
	r.writeZeros("all.npy", shape...)
	r.start(append(line, "--batch 1 --save y.npz --input few.npy")...).finish(0, "")
	began := time.Now()
	r.start(append(line, "--batch 1 --save y.npz --input all.npy")...).finish(0, "")
	return float64(shape[0]) / time.Since(began).Seconds()
}

// BenchmarkReplicas reports the best round of each set-up.
func BenchmarkReplicas(b *testing.B) {
	if *imageModel == "" {
		b.Skip("it needs -image-model")
	}
	r, shape := newRig(b), []int{300, 3, 224, 224}
	line, workers := "run "+op.Must(filepath.Abs(*imageModel)), r.workers(2)
	var one, two, cut float64
	for b.Loop() {
		one = max(one, r.rowsASecond(shape, line, workersFlag(workers[0])))
		two = max(two, r.rowsASecond(shape, line, workersFlag(workers...)))
		cut = max(cut, r.rowsASecond(shape, line, "--devices 2", workersFlag(workers...)))
	}
	b.ReportMetric(one, "rows/s-on-one")
	b.ReportMetric(two/one, "x-two-replicas")
	b.ReportMetric(cut/one, "x-two-stages")
}

func BenchmarkSlowLinks(b *testing.B) {
	const rowsEach = 200
	r := newRig(b)
	r.write("link.json", `{"link_latency_seconds": 0.025}`)
	workers := r.workers(16, "--device link.json")
	rate := func(count int) float64 {
		return r.rowsASecond([]int{count * rowsEach, 2}, "run small.pbtxt --output y", workersFlag(workers[:count]...))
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
