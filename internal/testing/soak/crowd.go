package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

// trial is a run and its one result.
type trial struct {
	program *gerun.Program
	feeds   gerun.Feeds
	want    *tensor.Tensor
}

func (t trial) check(ctx context.Context) error {
	results, err := t.program.Run(ctx, t.feeds)
	if err != nil {
		return err
	}
	if got := results.At(0); !got.Shape().Equal(t.want.Shape()) || !bytes.Equal(got.Bytes(), t.want.Bytes()) {
		return fmt.Errorf("got %s %s, want %s %s", got, got.Sample(10), t.want, t.want.Sample(10))
	}
	return nil
}

func seriesTrial(series *gerun.Program, start int64, turns int) trial {
	row := func(v int64) *tensor.Tensor { return tensor.Vector(slices.Repeat([]int64{v}, seriesWidth)...) }
	return trial{series, gerun.Feeds{"start": row(start), "turns": tensor.Scalar(int64(turns))}, row(start + sumBelow(turns))}
}

// digitsTrial expects what a batch of noise gives while nothing else runs.
func digitsTrial(ctx context.Context, digits *gerun.Program, batch int) (trial, error) {
	pixels, random := make([]float32, batch*8*8), rand.New(rand.NewPCG(uint64(batch), 0))
	for i := range pixels {
		pixels[i] = random.Float32()
	}
	image, err := tensor.Wrap(pixels, batch, 8, 8, 1)
	if err != nil {
		return trial{}, err
	}
	feeds := gerun.Feeds{"image": image}
	results, err := digits.Run(ctx, feeds)
	if err != nil {
		return trial{}, err
	}
	return trial{digits, feeds, results.At(0)}, nil
}

func (s soak) compileDigits(ctx context.Context) (*gerun.Program, error) {
	model, err := gerun.Load(s.digitsFile)
	if err != nil {
		return nil, err
	}
	return model.Compile(ctx, gerun.Outputs("probabilities"))
}

// crowd has all goroutines share two programs on one device.
func (s soak) crowd(ctx context.Context) (string, error) {
	digits, err := s.compileDigits(ctx)
	if err != nil {
		return "", err
	}
	defer digits.Close()
	series, err := seriesModel().Compile(ctx, gerun.Outputs("sum"))
	if err != nil {
		return "", err
	}
	defer series.Close()
	m := &mix{series: series}
	for size := 1; size <= 16; size++ {
		t, err := digitsTrial(ctx, digits, size)
		if err != nil {
			return "", err
		}
		m.trials = append(m.trials, t, seriesTrial(series, int64(size), 3*size))
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var started atomic.Int64
	var workers sync.WaitGroup
	for range s.goroutines {
		workers.Go(func() {
			for i := started.Add(1); i <= int64(s.runs) && ctx.Err() == nil; i = started.Add(1) {
				if err := m.run(ctx, int(i)); err != nil {
					fail(fmt.Errorf("run %d: %w", i, err))
				}
			}
		})
	}
	workers.Wait()
	if held := digits.Device().Memory().InUse; held != 0 {
		fail(fmt.Errorf("%d bytes never went back to the device", held))
	}
	return fmt.Sprintf("%d runs on %d goroutines: %d right, %d cancelled, %d refused",
		s.runs, s.goroutines, m.right.Load(), m.cancelled.Load(), m.refused.Load()), context.Cause(ctx)
}

// mix is the runs of a crowd, and how they ended.
type mix struct {
	series                    *gerun.Program
	trials                    []trial
	right, cancelled, refused atomic.Int64
}

func (m *mix) run(ctx context.Context, i int) error {
	t := m.trials[rand.IntN(len(m.trials))]
	switch i % 10 {
	case 3:
		// The loop is endless, so the cancellation finds it in the device's queue or in some turn.
		ctx, cancel := context.WithTimeout(ctx, rand.N(2*time.Millisecond))
		defer cancel()
		err := seriesTrial(m.series, 0, math.MaxInt).check(ctx)
		return tally(&m.cancelled, errors.Is(err, context.DeadlineExceeded), err)
	case 7:
		if i%20 == 7 {
			t.feeds = gerun.Feeds{"image": tensor.Scalar("seven")}
			err := t.check(ctx)
			return tally(&m.refused, errors.Is(err, gerun.ErrInput), err)
		}
		t = seriesTrial(m.series, 0, 5)
		t.feeds["start"] = tensor.Vector[int64](1, 2, 3)
		err := t.check(ctx)
		_, inNode := errors.AsType[*gerun.NodeError](err)
		return tally(&m.refused, inNode, err)
	default:
		err := t.check(ctx)
		return tally(&m.right, err == nil, err)
	}
}

func tally(count *atomic.Int64, expected bool, err error) error {
	switch {
	case expected:
		count.Add(1)
		return nil
	case err == nil:
		return errors.New("it should have failed")
	default:
		return err
	}
}
