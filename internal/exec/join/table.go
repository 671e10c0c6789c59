package join

import (
	"context"
	"math/bits"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/pages"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// none ends a chain of rows, and stands for the NULLs beside a row without a match.
const none = -1

// table is the build side. Rows whose keys share a slot form a chain, in input order.
type table struct {
	*keySet
	rows *vector.Batch
	keys []*vector.Vector
	// dictIDs lets a small table's strings go out as dictionaries. It is nil for a large table.
	dictIDs []uint64

	// ranks counts the bits before each word of the bitmap.
	ranks []uint32
	// rowWords and slotShift are set in place of ranks if slots are by hash.
	rowWords  []uint64
	slotShift uint

	// heads and next hold a row plus one. next is nil if every chain has one row.
	heads []int32
	next  []int32
	// marks has each row that has found a match, if the join asks.
	marks rowSet
}

const maxDictionaryRows = 4096

// indexBytesPerRow bounds the memory of words, their parts, heads and next.
const indexBytesPerRow = 8 + 4 + 16 + 4

func newTable(ctx context.Context, q *exec.Query, rows *vector.Batch, keys []*vector.Vector, nullSafe []bool) (*table, error) {
	x, err := newIndexer(ctx, q, keys, nullSafe, rows.N)
	if err != nil {
		return nil, err
	}
	t := &table{keySet: x.keySet, rows: rows, keys: keys}
	if rows.N <= maxDictionaryRows {
		for range rows.Columns {
			t.dictIDs = append(t.dictIDs, vector.NewDictID())
		}
	}
	var slots int
	if t.bitmap != nil {
		t.ranks = make([]uint32, len(t.bitmap))
		if slots, err = x.rank(ctx, t.ranks); err != nil {
			return nil, err
		}
	} else {
		sizeBits := uint(bits.Len(uint(rows.N+rows.N/2) | 1))
		t.rowWords, t.slotShift, slots = x.words, 64-sizeBits, 1<<sizeBits
	}
	t.heads = pages.Make[int32](slots, slots)
	return t, x.chain(ctx, t)
}

func (t *table) slot(word uint64) int {
	if t.ranks == nil {
		return int(kernel.Mix(0, word) >> (t.slotShift % 64))
	}
	return int(t.ranks[word/64]) + bits.OnesCount64(t.bitmap[word/64]&(1<<(word%64)-1))
}

// firstRows sets chains[k] to the first row of the chain for words[rows[k]], which may be in the set.
func (t *table) firstRows(chains, rows []int32, words []uint64) {
	chains = chains[:len(rows)]
	if t.ranks == nil {
		for k, row := range rows {
			chains[k] = t.heads[kernel.Mix(0, words[row])>>(t.slotShift%64)] - 1
		}
		return
	}
	ranks, bitmap, heads := t.ranks, t.bitmap, t.heads
	for k, row := range rows {
		word := words[row]
		chains[k] = heads[int(ranks[word/64])+bits.OnesCount64(bitmap[word/64]&(1<<(word%64)-1))] - 1
	}
}

// size returns the bytes of the index.
func (t *table) size() int64 {
	return t.keySet.size() + int64(8*len(t.rowWords)+4*(len(t.ranks)+len(t.heads)+len(t.next)+len(t.marks)))
}

// gather makes out the given rows of a column.
func (t *table) gather(out *vector.Vector, column int, rows []int32) {
	src := t.rows.Columns[column]
	if t.dictIDs == nil || src.Kind != vector.Bytes || src.Nulls != nil {
		out.Gather(src, rows)
		return
	}
	out.Reset(src.Type)
	codes := out.AllocCodes(src, t.dictIDs[column], len(rows))
	for i, row := range rows {
		codes[i] = uint32(row)
	}
}

// values sums up a set of keys of one column.
func (s *keySet) values(t types.DataType) exec.KeyValues {
	values := exec.KeyValues{MayContain: &expr.Impl{Nulls: expr.MaskNulls, NeverFails: true, New: func(expr.Task) expr.Kernel {
		var space scratch
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			s.mayContain(vector.Alloc[bool](out, n), args, s.words(args, n, &space))
			return nil
		}
	}}}
	if s.digits != nil {
		d := s.digits[0]
		values.Min, values.Max = box(t, d.lowest), box(t, d.lowest+int64(d.span))
	}
	return values
}

// box returns an integer as a value of a type, or nil for the rare narrow kinds.
func box(t types.DataType, value int64) vector.Value {
	boxed := vector.New(t)
	switch boxed.Kind {
	case vector.Int32:
		vector.Append(boxed, int32(value))
	case vector.Int64:
		vector.Append(boxed, value)
	default:
		return nil
	}
	return boxed.Get(0)
}
