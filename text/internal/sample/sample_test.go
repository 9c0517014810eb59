package sample

import (
	"math"
	"testing"
)

func TestDrawsFollowTheProbabilities(t *testing.T) {
	for settings, want := range map[Settings][4]float64{
		{}:                                  {0, 1, 0, 0},
		{RepetitionPenalty: 2}:              {0, 0, 0, 1},
		{Temperature: 1}:                    {0.1, 0.4, 0.2, 0.3},
		{Temperature: 0.5}:                  {1. / 30, 16. / 30, 4. / 30, 9. / 30},
		{Temperature: 1, TopK: 2}:           {0, 4. / 7, 0, 3. / 7},
		{Temperature: 1, TopP: 0.8}:         {0, 4. / 9, 2. / 9, 3. / 9},
		{Temperature: 1, TopK: 2, TopP: .5}: {0, 1, 0, 0},
	} {
		const draws = 10000
		var got [4]float64
		for seed := range uint64(draws) {
			id, err := New(settings, seed, []int{1}).Next([]float32{0, 2 * math.Ln2, math.Ln2, float32(math.Log(3))})
			if err != nil {
				t.Fatal(err)
			}
			got[id] += 1. / draws
		}
		for id := range got {
			if math.Abs(got[id]-want[id]) > 0.02 {
				t.Errorf("%+v: got %.3f, want %.3f", settings, got, want)
				break
			}
		}
	}
}
