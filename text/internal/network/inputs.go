// Package network feeds tokens to a transformer, by the names that its exporters give the inputs.
package network

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

const cachePrefix = "past_key_values."

// Config has the sizes that a model's file may leave free.
type Config struct{ KeyValueHeads, HeadSize int }

// inputs are those that a program must be fed.
type inputs struct {
	tokens []gerun.Input
	// emptyCache has no entries if the model keeps no keys and values.
	emptyCache map[string]emptyCache
}

type emptyCache struct {
	dtype           tensor.DType
	heads, headSize int
}

// batch is rows of equal length, one after the other, which follow past tokens that are in the cache.
type batch struct {
	rows, length, past int
	ids, types, mask   []int64
}

func (b *batch) positions() []int64 {
	positions := make([]int64, len(b.ids))
	for i := range positions {
		positions[i] = int64(b.past + i%b.length)
	}
	return positions
}

// makers has a function for each input but the cache.
var makers = map[string]func(*batch) (*tensor.Tensor, error){
	"input_ids":          func(b *batch) (*tensor.Tensor, error) { return tensor.Wrap(b.ids, b.rows, b.length) },
	"token_type_ids":     func(b *batch) (*tensor.Tensor, error) { return tensor.Wrap(b.types, b.rows, b.length) },
	"attention_mask":     func(b *batch) (*tensor.Tensor, error) { return tensor.Wrap(b.mask, b.rows, b.past+b.length) },
	"position_ids":       func(b *batch) (*tensor.Tensor, error) { return tensor.Wrap(b.positions(), b.rows, b.length) },
	"cache_position":     func(b *batch) (*tensor.Tensor, error) { return tensor.Wrap(b.positions()[:b.length], b.length) },
	"use_cache_branch":   func(b *batch) (*tensor.Tensor, error) { return tensor.Vector(b.past > 0), nil },
	"num_logits_to_keep": func(*batch) (*tensor.Tensor, error) { return tensor.Scalar[int64](1), nil },
}

func readInputs(declared []gerun.Input, config Config) (inputs, error) {
	in := inputs{emptyCache: map[string]emptyCache{}}
	for _, input := range declared {
		shape := input.Desc.Shape
		switch {
		case makers[input.Name] != nil:
			in.tokens = append(in.tokens, input)
		case strings.HasPrefix(input.Name, cachePrefix) && len(shape) == 4:
			cache := emptyCache{input.Desc.DType, cmp.Or(max(shape[1], 0), config.KeyValueHeads), cmp.Or(max(shape[3], 0), config.HeadSize)}
			if cache.heads < 1 || cache.headSize < 1 {
				return in, fmt.Errorf("neither the model nor its config.json gives the shape of the input %q", input.Name)
			}
			in.emptyCache[input.Name] = cache
		case !input.Optional:
			return in, fmt.Errorf("the model needs the input %q, which is not one that text can fill", input.Name)
		}
	}
	if _, ok := in.find("input_ids"); !ok {
		return in, fmt.Errorf("the model has no input %q, so it does not take tokens", "input_ids")
	}
	return in, nil
}

func (in inputs) find(name string) (gerun.Input, bool) {
	at := slices.IndexFunc(in.tokens, func(input gerun.Input) bool { return input.Name == name })
	if at < 0 {
		return gerun.Input{}, false
	}
	return in.tokens[at], true
}

func (in inputs) feeds(b *batch) (gerun.Feeds, error) {
	feeds := gerun.Feeds{}
	for _, input := range in.tokens {
		t, err := makers[input.Name](b)
		if err == nil && t.DType() != input.Desc.DType {
			t, err = t.Convert(input.Desc.DType)
		}
		if err != nil {
			return nil, err
		}
		feeds[input.Name] = t
	}
	if b.past > 0 {
		return feeds, nil
	}
	for name, cache := range in.emptyCache {
		t, err := tensor.New(cache.dtype, b.rows, cache.heads, 0, cache.headSize)
		if err != nil {
			return nil, err
		}
		feeds[name] = t
	}
	return feeds, nil
}

// floats returns an output's elements as float32.
func floats(t *tensor.Tensor) ([]float32, error) {
	if t.DType() == tensor.Float32 {
		return tensor.Data[float32](t)
	}
	converted, err := t.Convert(tensor.Float32)
	if err != nil {
		return nil, err
	}
	return tensor.Data[float32](converted)
}

// Outputs returns the names of a model's outputs.
func Outputs(summary *gerun.Summary) []string {
	names := make([]string, len(summary.Outputs))
	for i, output := range summary.Outputs {
		names[i] = output.Name
	}
	return names
}
