// Package sample chooses the next token from a decoder's logits.
package sample

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// Settings apply in the order that transformers has: the penalty, the temperature, TopK and TopP. Zero turns each off.
type Settings struct {
	RepetitionPenalty, Temperature float64
	TopK                           int
	TopP                           float64
}

// Sampler serves one sequence.
type Sampler struct {
	Settings
	random     *rand.Rand
	seen       map[int]bool
	candidates []candidate
}

type candidate struct {
	id     int
	weight float64
}

// New returns a sampler for the tokens after a prompt.
func New(settings Settings, seed uint64, prompt []int) *Sampler {
	s := &Sampler{Settings: settings, random: rand.New(rand.NewPCG(seed, 0)), seen: map[int]bool{}}
	for _, id := range prompt {
		s.seen[id] = true
	}
	return s
}

// Next returns a token, and may change logits. At a temperature of zero it is the likeliest.
func (s *Sampler) Next(logits []float32) (int, error) {
	s.penalize(logits)
	id, highest := 0, float32(math.Inf(-1))
	for i, logit := range logits {
		if logit > highest {
			id, highest = i, logit
		}
	}
	if math.IsInf(float64(highest), 0) {
		return 0, errors.New("the model's logits are not finite numbers")
	}
	if s.Temperature > 0 {
		id = s.draw(s.shortlist(logits, highest))
	}
	s.seen[id] = true
	return id, nil
}

func (s *Sampler) penalize(logits []float32) {
	if s.RepetitionPenalty == 0 {
		return
	}
	for id := range s.seen {
		switch {
		case id >= len(logits):
		case logits[id] < 0:
			logits[id] *= float32(s.RepetitionPenalty)
		default:
			logits[id] /= float32(s.RepetitionPenalty)
		}
	}
}

// shortlist returns the tokens to draw from, with weights in proportion to their probabilities.
func (s *Sampler) shortlist(logits []float32, highest float32) []candidate {
	const negligible = -30 // e to this power, times any vocabulary's size, is below float32's precision
	s.candidates = s.candidates[:0]
	for id, logit := range logits {
		if exponent := float64(logit-highest) / s.Temperature; exponent > negligible {
			s.candidates = append(s.candidates, candidate{id, math.Exp(exponent)})
		}
	}
	list := s.candidates
	if 0 < s.TopK && s.TopK < len(list) {
		list = likeliest(list, func(count int, _ float64) bool { return count == s.TopK })
	}
	if 0 < s.TopP && s.TopP < 1 {
		enough := s.TopP * total(list)
		list = likeliest(list, func(_ int, weight float64) bool { return weight >= enough })
	}
	return list
}

// likeliest takes candidates from the top until they are enough. It sorts one band of weights at a time, since few are needed.
func likeliest(list []candidate, enough func(count int, weight float64) bool) []candidate {
	const band = 16
	count, weight := 0, 0.0
	for floor := 1.0 / band; count < len(list); floor /= band {
		end := count
		for i := count; i < len(list); i++ {
			if list[i].weight >= floor {
				list[i], list[end] = list[end], list[i]
				end++
			}
		}
		slices.SortFunc(list[count:end], func(a, b candidate) int { return cmp.Or(cmp.Compare(b.weight, a.weight), a.id-b.id) })
		for count < end {
			weight += list[count].weight
			count++
			if enough(count, weight) {
				return list[:count]
			}
		}
	}
	return list
}

func total(list []candidate) (sum float64) {
	for _, c := range list {
		sum += c.weight
	}
	return sum
}

func (s *Sampler) draw(list []candidate) int {
	left := s.random.Float64() * total(list)
	for _, c := range list {
		if left -= c.weight; left < 0 {
			return c.id
		}
	}
	return list[len(list)-1].id
}
