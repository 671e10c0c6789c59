package aggregate

import (
	"strings"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/collation"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

func init() {
	function.Register(function.Def{
		Name: "min", Arity: function.Exactly(1), Bind: lowest.bind,
		Doc: "min(x): the lowest value that is not NULL.",
	}, function.Def{
		Name: "max", Arity: function.Exactly(1), Bind: highest.bind,
		Doc: "max(x): the highest value that is not NULL. NaN is above every number.",
	}, function.Def{
		Name: "min_by", Arity: function.Exactly(2), Bind: lowest.bindBy,
		Doc: "min_by(x, y): x in the row with the lowest y.",
	}, function.Def{
		Name: "max_by", Arity: function.Exactly(2), Bind: highest.bindBy,
		Doc: "max_by(x, y): x in the row with the highest y.",
	}, function.Def{
		Name: "bool_and", Aliases: []string{"every"}, Arity: function.Exactly(1), Bind: lowest.bindBoolean,
		Doc: "bool_and(condition): whether the condition is true in every row where it is not NULL.",
	}, function.Def{
		Name: "bool_or", Aliases: []string{"any", "some"}, Arity: function.Exactly(1), Bind: highest.bindBoolean,
		Doc: "bool_or(condition): whether the condition is true in some row.",
	})
}

// direction is the sign of a comparison that a new value wins.
type direction int

const (
	lowest  direction = -1
	highest direction = 1
)

func (d direction) bind(c *function.Call) (expr.Expr, error) {
	t := c.Type(0)
	impl := expr.AggregateImpl{New: func() expr.Accumulator { return d.accumulator(t) }, IgnoresDuplicates: true}
	if !types.Contains(t, types.IsFloating) && !collation.In(t) { // Of values that only compare as equal, the first wins.
		impl.Combine = impl.New
	}
	return c.Aggregate(t, true, impl), expectOrderable(c, c.Args[0])
}

func (d direction) bindBoolean(c *function.Call) (expr.Expr, error) {
	if err := c.Expect(types.Boolean); err != nil {
		return nil, err
	}
	return d.bind(c)
}

func (d direction) bindBy(c *function.Call) (expr.Expr, error) {
	value, key := c.Type(0), c.Type(1)
	return c.Aggregate(value, true, expr.AggregateImpl{New: func() expr.Accumulator {
		return &extremeBy{cells: newCells(value), keys: extreme{newCells(key), d}}
	}}), expectOrderable(c, c.Args[1])
}

func (d direction) accumulator(t types.DataType) expr.Accumulator {
	switch vector.KindOf(t) {
	case vector.Bool, vector.Int8:
		return &numberExtreme[int8]{direction: d}
	case vector.Int16:
		return &numberExtreme[int16]{direction: d}
	case vector.Int32:
		return &numberExtreme[int32]{direction: d}
	case vector.Int64:
		return &numberExtreme[int64]{direction: d}
	case vector.Float32:
		return &numberExtreme[float32]{direction: d}
	case vector.Float64:
		return &numberExtreme[float64]{direction: d}
	}
	return &extreme{newCells(t), d}
}

// numberExtreme is min or max of what Go can compare.
type numberExtreme[T vector.Number] struct {
	direction
	best   []T
	seen   []bool
	filter nullFilter[T]
}

func (a *numberExtreme[T]) Grow(groups int) {
	a.best, a.seen = grow(a.best, groups), grow(a.seen, groups)
}
func (a *numberExtreme[T]) Size() int64 { return sizeOf(a.best) + sizeOf(a.seen) }

// above is x > y with NaN as the highest number. For integers it compiles to one comparison.
func above[T vector.Number](x, y T) bool { return !(x <= y) && y == y }

func (a *numberExtreme[T]) Update(groups []uint32, args []*vector.Vector, n int) error {
	values, groups := a.filter.apply(args[0], groups, n)
	best, seen := a.best, a.seen[:len(a.best)]
	switch {
	case len(values) == 0:
	case groups == nil:
		a.offer(0, extremeOf(a.direction, values))
	case a.direction == highest:
		for i, g := range groups[:len(values)] {
			if x := values[i]; above(x, best[g]) || !seen[g] {
				best[g], seen[g] = x, true
			}
		}
	default:
		for i, g := range groups[:len(values)] {
			if x := values[i]; above(best[g], x) || !seen[g] {
				best[g], seen[g] = x, true
			}
		}
	}
	return nil
}

func extremeOf[T vector.Number](d direction, values []T) T {
	best := values[0]
	if d == highest {
		for _, x := range values {
			if above(x, best) {
				best = x
			}
		}
		return best
	}
	for _, x := range values {
		if above(best, x) {
			best = x
		}
	}
	return best
}

func (a *numberExtreme[T]) offer(g uint32, x T) {
	if !a.seen[g] || a.direction == highest && above(x, a.best[g]) || a.direction == lowest && above(a.best[g], x) {
		a.best[g], a.seen[g] = x, true
	}
}

func (a *numberExtreme[T]) Merge(other expr.Accumulator, from, to []uint32) error {
	b := other.(*numberExtreme[T])
	for i, g := range to {
		if b.seen[from[i]] {
			a.offer(g, b.best[from[i]])
		}
	}
	return nil
}

func (a *numberExtreme[T]) Result(out *vector.Vector, start, n int) error {
	copy(vector.Alloc[T](out, n), a.best[start:])
	nullUnless(out, a.seen[start:start+n])
	return nil
}

// extreme is min or max of any type.
type extreme struct {
	cells
	direction
}

// advantage is positive if a row of v beats the value of group g, and zero if the two are equal.
func (a *extreme) advantage(g uint32, v *vector.Vector, row int) int {
	switch {
	case v.IsNull(row):
		return -1
	case !a.has(g):
		return 1
	case v.Type == types.String:
		return int(a.direction) * strings.Compare(v.Str(row), a.values.Str(a.at(g)))
	}
	return int(a.direction) * vector.CompareCollated(v, row, a.values, a.at(g))
}

func (a *extreme) Update(groups []uint32, args []*vector.Vector, n int) error {
	for i, g := range explicit(groups, n) {
		if a.advantage(g, args[0], i) > 0 {
			a.set(g, args[0], i)
		}
	}
	return nil
}

func (a *extreme) Merge(other expr.Accumulator, from, to []uint32) error {
	b := other.(*extreme)
	for i, g := range to {
		if b.has(from[i]) && a.advantage(g, b.values, b.at(from[i])) > 0 {
			a.set(g, b.values, b.at(from[i]))
		}
	}
	return nil
}

// extremeBy keeps the value beside the extreme key. Of equal keys the last wins, as in Spark.
type extremeBy struct {
	cells
	keys extreme
}

func (a *extremeBy) Grow(groups int) {
	a.cells.Grow(groups)
	a.keys.Grow(groups)
}

func (a *extremeBy) Size() int64 { return a.cells.Size() + a.keys.Size() }

func (a *extremeBy) Update(groups []uint32, args []*vector.Vector, n int) error {
	for i, g := range explicit(groups, n) {
		if a.keys.advantage(g, args[1], i) >= 0 {
			a.set(g, args[0], i)
			a.keys.set(g, args[1], i)
		}
	}
	return nil
}

func (a *extremeBy) Merge(other expr.Accumulator, from, to []uint32) error {
	b := other.(*extremeBy)
	for i, g := range to {
		if source := from[i]; b.has(source) && a.keys.advantage(g, b.keys.values, b.keys.at(source)) >= 0 {
			a.set(g, b.values, b.at(source))
			a.keys.set(g, b.keys.values, b.keys.at(source))
		}
	}
	return nil
}
