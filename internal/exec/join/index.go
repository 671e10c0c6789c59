package join

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/pages"
	"github.com/kilnsql/kiln/internal/vector"
)

// indexer makes the set of some keys, and their chains, on all workers. It deals the rows of each stretch
// into parts that share no word of the set and no slot, so a part is filled without locks.
type indexer struct {
	*keySet
	q     *exec.Query
	keys  vector.Batch
	words []uint64
	// members[stretch][part] are the rows that can match, in order.
	members [][][]int32
	// A word, or without a bitmap its hash, shifted by partShift is below parts.
	parts     int
	partShift uint
}

const (
	stretchBatches = 32
	partsPerWorker = 4
)

// newIndexer fills the set of the n keys in plain columns.
func newIndexer(ctx context.Context, q *exec.Query, keys []*vector.Vector, nullSafe []bool, n int) (*indexer, error) {
	x := &indexer{keySet: &keySet{nullSafe: nullSafe}, q: q, keys: vector.Batch{Columns: keys, N: n}, words: pages.Make[uint64](n, n)}
	x.members = make([][][]int32, n/(stretchBatches*q.BatchRows)+1)
	if err := x.findDigits(ctx); err != nil {
		return nil, err
	}
	x.allocate(n, math.MaxInt64)
	partBits := bits.Len(uint(min(len(x.members), partsPerWorker*q.Workers()))) - 1
	if x.parts, x.partShift = 1<<partBits, uint(64-partBits); x.bitmap != nil {
		x.partShift = uint(max(6, bits.Len64(x.absent)-partBits))
	}
	if err := x.deal(ctx); err != nil {
		return nil, err
	}
	return x, x.eachPart(ctx, func(part int) {
		var words []uint64
		for _, stretch := range x.members {
			words = kernel.Sized(words, len(stretch[part]))
			for i, row := range stretch[part] {
				words[i] = x.words[row]
			}
			x.add(words)
		}
	})
}

func (x *indexer) eachStretch(ctx context.Context, visit func(worker, stretch, first int, keys *vector.Batch)) error {
	return x.q.Parallel(ctx, len(x.members), func(_ context.Context, worker, stretch int) error {
		var keys vector.Batch
		size := stretchBatches * x.q.BatchRows
		keys.View(&x.keys, stretch*size, min(x.keys.N, (stretch+1)*size))
		visit(worker, stretch, stretch*size, &keys)
		return nil
	})
}

func (x *indexer) eachPart(ctx context.Context, visit func(part int)) error {
	return x.q.Parallel(ctx, x.parts, func(_ context.Context, _, part int) error {
		visit(part)
		return nil
	})
}

func (x *indexer) findDigits(ctx context.Context) error {
	if slices.ContainsFunc(x.keys.Columns, func(key *vector.Vector) bool { return !kernel.IsInteger(key.Kind) }) {
		return nil
	}
	found, spaces := make([][]keyRange, len(x.members)), make([]scratch, x.q.Workers())
	err := x.eachStretch(ctx, func(worker, stretch, _ int, keys *vector.Batch) {
		for _, key := range keys.Columns {
			found[stretch] = append(found[stretch], rangeOf(key, &spaces[worker].integers))
		}
	})
	if err == nil {
		x.chooseDigits(unite(found))
	}
	return err
}

func (x *indexer) deal(ctx context.Context) error {
	spaces := make([]struct {
		scratch
		matchable []bool
	}, x.q.Workers())
	return x.eachStretch(ctx, func(worker, stretch, first int, keys *vector.Batch) {
		space := &spaces[worker]
		words := x.words[first:][:keys.N]
		copy(words, x.keySet.words(keys.Columns, keys.N, &space.scratch))
		space.matchable = kernel.Sized(space.matchable, keys.N)
		for i := range space.matchable {
			space.matchable[i] = true
		}
		x.dropUnmatchable(space.matchable, keys.Columns, words)
		members := make([][]int32, x.parts)
		for i, matchable := range space.matchable {
			if !matchable {
				continue
			}
			part := x.partOf(words[i])
			if members[part] == nil {
				members[part] = make([]int32, 0, keys.N/x.parts*9/8)
			}
			members[part] = append(members[part], int32(first+i))
		}
		x.members[stretch] = members
	})
}

func (x *indexer) partOf(word uint64) uint64 {
	if x.bitmap == nil {
		word = kernel.Mix(0, word)
	}
	return word >> x.partShift
}

// rank fills the ranks of the bitmap, and returns the number of its bits.
func (x *indexer) rank(ctx context.Context, ranks []uint32) (int, error) {
	start := func(part int) int { return min(len(ranks), part<<(x.partShift-6)) }
	before := make([]int, x.parts+1)
	err := x.eachPart(ctx, func(part int) {
		count := 0
		for _, word := range x.bitmap[start(part):start(part+1)] {
			count += bits.OnesCount64(word)
		}
		before[part+1] = count
	})
	if err != nil {
		return 0, err
	}
	for part := range x.parts {
		before[part+1] += before[part]
	}
	return before[x.parts], x.eachPart(ctx, func(part int) {
		count := before[part]
		for i, end := start(part), start(part+1); i < end; i++ {
			ranks[i] = uint32(count)
			count += bits.OnesCount64(x.bitmap[i])
		}
	})
}

// chain fills the heads of t, and its links if any slot has several rows.
func (x *indexer) chain(ctx context.Context, t *table) error {
	links := sync.OnceValue(func() []int32 {
		t.next = pages.Make[int32](t.rows.N, t.rows.N)
		return t.next
	})
	return x.eachPart(ctx, func(part int) {
		var next []int32
		for _, stretch := range slices.Backward(x.members) {
			for _, row := range slices.Backward(stretch[part]) {
				head := &t.heads[t.slot(x.words[row])]
				if *head != 0 {
					if next == nil {
						next = links()
					}
					next[row] = *head
				}
				*head = row + 1
			}
		}
	})
}
