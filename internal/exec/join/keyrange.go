package join

import (
	"math"
	"slices"

	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/vector"
)

// keyRange sums up the values of a key. Only integers have a lowest and a highest.
type keyRange struct {
	lowest, highest int64
	hasNull         bool
}

var emptyRange = keyRange{lowest: math.MaxInt64, highest: math.MinInt64}

func rangeOf(key *vector.Vector, buffer *[]int64) keyRange {
	r := emptyRange
	if r.hasNull = slices.Contains(key.Nulls, true); kernel.IsInteger(key.Kind) {
		r.lowest, r.highest = kernel.MinMax(kernel.Integers(buffer, key), key.Nulls)
	}
	return r
}

func (r *keyRange) include(other keyRange) {
	*r = keyRange{min(r.lowest, other.lowest), max(r.highest, other.highest), r.hasNull || other.hasNull}
}

// unite returns the range of each key, given those in one or more lists of rows.
func unite(lists [][]keyRange) []keyRange {
	ranges := slices.Clone(lists[0])
	for _, list := range lists[1:] {
		for i, r := range list {
			ranges[i].include(r)
		}
	}
	return ranges
}
