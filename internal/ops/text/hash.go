package text

import (
	"encoding/binary"
	"fmt"

	"github.com/dchest/siphash"
	"github.com/dgryski/go-farm"
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/kit"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

// TextHash is a function from strings to 64 bits.
type TextHash uint8

// The hashes.
const (
	FarmHash TextHash = iota // its Fingerprint64
	SipHash
	MurmurHash // version 64A, with Key[0] as the seed
)

// HashBuckets gives the hash of each string of x, modulo Buckets.
type HashBuckets struct {
	Hash    TextHash
	Key     [2]uint64
	Buckets int64
}

func (HashBuckets) Spec() graph.Spec { return graph.Spec{Name: "HashBuckets", Inputs: 1, Outputs: 1} }

func (HashBuckets) Infer(in []graph.Desc) []graph.Desc { return kit.One(in[0].As(tensor.Int64)) }

func (o HashBuckets) Run(c *op.Call) error {
	if o.Buckets < 1 {
		return fmt.Errorf("cannot hash into %d buckets", o.Buckets)
	}
	var data []byte
	mapText(c, func(s string) int64 {
		data = append(data[:0], s...)
		return int64(o.hash(data) % uint64(o.Buckets))
	})
	return nil
}

func (o HashBuckets) hash(data []byte) uint64 {
	switch o.Hash {
	case SipHash:
		return siphash.Hash(o.Key[0], o.Key[1], data)
	case MurmurHash:
		return murmur64(o.Key[0], data)
	default:
		return farm.Fingerprint64(data)
	}
}

const murmurFactor = 0xc6a4a7935bd1e995

func murmurShift(h uint64) uint64 { return h ^ h>>47 }

func murmurAdd(h, word uint64) uint64 {
	return (h ^ murmurShift(word*murmurFactor)*murmurFactor) * murmurFactor
}

func murmurFinish(h uint64) uint64 { return murmurShift(murmurShift(h) * murmurFactor) }

func murmur64(seed uint64, data []byte) uint64 {
	h := seed ^ uint64(len(data))*murmurFactor
	for ; len(data) >= 8; data = data[8:] {
		h = murmurAdd(h, binary.LittleEndian.Uint64(data))
	}
	var tail [8]byte
	if copy(tail[:], data) > 0 {
		h = (h ^ binary.LittleEndian.Uint64(tail[:])) * murmurFactor
	}
	return murmurFinish(h)
}

// ChainHashes makes one hash of two, in an order that matters.
func ChainHashes(first, second uint64) uint64 {
	return murmurFinish(murmurAdd(first^murmurFactor, second))
}
