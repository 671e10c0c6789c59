package state

import (
	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/rowcodec"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// partial returns an aggregate with the same keys, and the saved state of each function in place of
// its result. So the engine groups a batch's rows, with all of its workers, and only groups reach the store.
func partial(n *plan.Aggregate) *plan.Aggregate {
	saving := &plan.Aggregate{Keys: n.Keys, Child: n.Child}
	for _, function := range functionsOf(n) {
		changed, impl := *function, *function.Impl
		_, isStorable := function.Impl.New().(expr.Storable)
		impl.New = func() expr.Accumulator { return saver{storable(function)} }
		impl.TakesNarrow, impl.NeedsRows, impl.Combine = impl.TakesNarrow && isStorable, false, nil
		changed.Name, changed.DataType, changed.MayBeNull, changed.Impl = "partial_"+function.Name, types.Binary, false, &impl
		saving.Aggregates = append(saving.Aggregates, expr.NewAlias(&changed, changed.Name))
	}
	return saving
}

func functionsOf(n *plan.Aggregate) (functions []*expr.Aggregate) {
	for _, named := range n.Aggregates {
		functions = append(functions, expr.Unalias(named).(*expr.Aggregate))
	}
	return functions
}

func storable(function *expr.Aggregate) expr.Storable {
	if own, ok := function.Impl.New().(expr.Storable); ok {
		return own
	}
	return &rowKeeper{function: function}
}

// saver gives each group's state as its result.
type saver struct{ expr.Storable }

func (s saver) Merge(other expr.Accumulator, from, to []uint32) error {
	return s.Storable.Merge(other.(saver).Storable, from, to)
}

func (s saver) Result(out *vector.Vector, start, n int) error {
	for group := start; group < start+n; group++ {
		from := len(out.Bytes)
		out.Bytes = s.Save(uint32(group), out.Bytes)
		out.CloseBytes(from)
	}
	return nil
}

// rowKeeper stands in for an accumulator that cannot be saved. Its state is the arguments of all
// rows, each sized, which is as good as any for collect_list or percentile.
type rowKeeper struct {
	function *expr.Aggregate
	rows     [][]byte
	bytes    int
}

func (k *rowKeeper) Grow(groups int) {
	k.rows = append(k.rows, make([][]byte, max(0, groups-len(k.rows)))...)
}

func (k *rowKeeper) Size() int64 { return int64(k.bytes + 24*len(k.rows)) }

func (k *rowKeeper) Update(groups []uint32, args []*vector.Vector, n int) error {
	var row []byte
	for i := range n {
		var group uint32
		if groups != nil {
			group = groups[i]
		}
		row = rowcodec.AppendRow(row[:0], args, i)
		k.rows[group], k.bytes = rowcodec.AppendSized(k.rows[group], row), k.bytes+len(row)+1
	}
	return nil
}

func (k *rowKeeper) Merge(other expr.Accumulator, from, to []uint32) error {
	for i, group := range to {
		more := other.(*rowKeeper).rows[from[i]]
		k.rows[group], k.bytes = append(k.rows[group], more...), k.bytes+len(more)
	}
	return nil
}

func (k *rowKeeper) Save(group uint32, to []byte) []byte {
	if !k.function.Impl.IgnoresDuplicates {
		return append(to, k.rows[group]...)
	}
	seen := map[string]bool{}
	for rest := k.rows[group]; len(rest) > 0; {
		var row []byte
		if row, rest = rowcodec.CutSized(rest); !seen[string(row)] {
			seen[string(row)], to = true, rowcodec.AppendSized(to, row)
		}
	}
	return to
}

func (k *rowKeeper) Load(group uint32, from []byte) {
	k.rows[group] = append(k.rows[group][:0], from...)
}

func (k *rowKeeper) Result(out *vector.Vector, start, n int) error {
	accumulator := k.function.Impl.New()
	accumulator.Grow(n)
	for group, rest := range k.rows[start : start+n] {
		for len(rest) > 0 {
			args := vector.NewBatch(expr.Types(k.function.Args)...)
			var groups []uint32
			for ; len(rest) > 0 && len(groups) < vector.BatchRows; groups = append(groups, uint32(group)) {
				var row []byte
				row, rest = rowcodec.CutSized(rest)
				rowcodec.ReadRow(args.Columns, row)
			}
			for i, column := range args.Columns {
				args.Columns[i] = vector.Widen(new(vector.Vector), column)
			}
			if err := accumulator.Update(groups, args.Columns, len(groups)); err != nil {
				return err
			}
		}
	}
	return accumulator.Result(out, 0, n)
}
