package classic

import (
	"maps"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/kernels"
)

// keying makes a column of keys of each feature that a forest tests.
type keying struct {
	features []int // by column, in order
	// A float32 fits in a key. Any other type is ranked among these values, the ones that its column is compared with.
	ranked bool
	values [][]float64
}

func newKeying(f Forest, ranked bool) keying {
	values := map[int][]float64{}
	for _, n := range f.Nodes {
		column := values[int(n.Feature)]
		if ranked && n.Test&TreeInSet != 0 {
			column = append(column, f.Sets[int(n.Value)]...)
		} else if ranked {
			column = append(column, n.Value)
		}
		values[int(n.Feature)] = column
	}
	k := keying{features: slices.Sorted(maps.Keys(values)), ranked: ranked}
	for _, feature := range k.features {
		column := slices.DeleteFunc(values[feature], math.IsNaN)
		slices.Sort(column)
		k.values = append(k.values, slices.Clone(slices.Compact(column)))
	}
	return k
}

func (k *keying) columnOf(feature int32) int32 {
	column, _ := slices.BinarySearch(k.features, int(feature))
	return int32(column)
}

// split returns the key that a node compares with, and the outcome for a feature that has that very key.
// That is not TreeEqual if the value is no float32, and has been rounded to one.
func (k *keying) split(n TreeNode) (key int32, outcome TreeTest) {
	switch rounded := float32(n.Value); {
	case k.ranked:
		return kernels.RankOf(n.Value, k.values[k.columnOf(n.Feature)]), TreeEqual
	case float64(rounded) < n.Value:
		return kernels.KeyOf(rounded), TreeLess
	case float64(rounded) > n.Value:
		return kernels.KeyOf(rounded), TreeGreater
	default:
		return kernels.KeyOf(rounded), TreeEqual
	}
}

// featureRows is a forest's input, as float64 if it is ranked and otherwise as float32.
type featureRows struct {
	narrow []float32
	wide   []float64
	width  int
}

// fillRow makes one row's key for each column.
func (k *keying) fillRow(keys []int32, x featureRows, row int) {
	for column, feature := range k.features {
		if at := row*x.width + feature; k.ranked {
			keys[column] = kernels.RankOf(x.wide[at], k.values[column])
		} else {
			keys[column] = kernels.KeyOf(x.narrow[at])
		}
	}
}

// fillColumn makes one column's keys for the rows from first on.
func (k *keying) fillColumn(keys []int32, x featureRows, first, column int) {
	at := first*x.width + k.features[column]
	if k.ranked {
		kernels.RanksOf(keys, x.wide[at:], x.width, k.values[column])
	} else {
		kernels.KeysOf(keys, x.narrow[at:], x.width)
	}
}
