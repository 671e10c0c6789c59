package aggregate

import (
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

func init() {
	function.Register(function.Def{
		Name: "count", Arity: function.AtLeast(0),
		Doc: "count(x, ...): the number of rows in which no argument is NULL. count(*) counts all rows.",
		Bind: func(c *function.Call) (expr.Expr, error) {
			if len(c.Args) == 0 {
				return nil, sparkerr.New("WRONG_NUM_ARGS.WITH_SUGGESTION", "The function count needs an argument. Write count(*) to count all rows.")
			}
			return countOf(c, c.Args...), nil
		},
	}, function.Def{
		Name: "count_if", Arity: function.Exactly(1),
		Doc: "count_if(condition): the number of rows for which the condition is true.",
		Bind: func(c *function.Call) (expr.Expr, error) {
			if err := c.Expect(types.Boolean); err != nil {
				return nil, err
			}
			return countOf(c, expr.If(c.Args[0], expr.True, expr.Unknown)), nil
		},
	})
}

// countOf counts the rows in which all of args have a value. Literals are not evaluated.
func countOf(c *function.Call, args ...expr.Expr) *expr.Aggregate {
	if !c.Distinct {
		args = slices.DeleteFunc(slices.Clone(args), func(arg expr.Expr) bool {
			literal, ok := arg.(*expr.Literal)
			return ok && literal.Value != nil
		})
	}
	impl := expr.AggregateImpl{New: func() expr.Accumulator { return new(counter) }, TakesNarrow: true}
	impl.Combine = func() expr.Accumulator { return new(countAdder) }
	count := part(c, "count", "", types.BigInt, impl, args...)
	count.MayBeNull = false
	return count
}

// With few groups, neighbouring rows add to the same state, and each has to wait for the store of
// the one before. So such a batch is first added up in four independent lanes.
const (
	fewGroups = 64
	// minLaneRows is the least batch that repays clearing and folding the lanes.
	minLaneRows = 256
)

type lanes [4][fewGroups]int64

func (l *lanes) total(group int) int64 { return l[0][group] + l[1][group] + l[2][group] + l[3][group] }

type counter struct {
	counts []int64
	nulls  []bool
}

func (a *counter) Grow(groups int) { a.counts = grow(a.counts, groups) }
func (a *counter) Size() int64     { return sizeOf(a.counts) }

func (a *counter) Update(groups []uint32, args []*vector.Vector, n int) error {
	counts, nulls := a.counts, anyNull(&a.nulls, args, n)
	switch {
	case groups == nil:
		for _, null := range nulls {
			n -= bit(null)
		}
		counts[0] += int64(n)
	case nulls != nil:
		for i, g := range groups[:len(nulls)] {
			counts[g] += int64(1 - bit(nulls[i]))
		}
	case len(counts) <= fewGroups && n >= minLaneRows:
		countInLanes(counts, groups[:n])
	default:
		for _, g := range groups[:n] {
			counts[g]++
		}
	}
	return nil
}

func countInLanes(counts []int64, groups []uint32) {
	var l lanes
	for ; len(groups) >= 4; groups = groups[4:] {
		l[0][groups[0]%fewGroups]++
		l[1][groups[1]%fewGroups]++
		l[2][groups[2]%fewGroups]++
		l[3][groups[3]%fewGroups]++
	}
	for _, g := range groups {
		counts[g]++
	}
	for g := range counts {
		counts[g] += l.total(g)
	}
}

// anyNull returns for each row whether some argument is NULL, or nil if none can be.
func anyNull(scratch *[]bool, args []*vector.Vector, n int) (nulls []bool) {
	for _, arg := range args {
		switch {
		case arg.Nulls == nil:
		case nulls == nil:
			nulls = arg.Nulls[:n]
		default:
			*scratch = grow(*scratch, n)
			for i, null := range arg.Nulls[:n] {
				(*scratch)[i] = null || nulls[i]
			}
			nulls = (*scratch)[:n]
		}
	}
	return nulls
}

func (a *counter) Merge(other expr.Accumulator, from, to []uint32) error {
	counts := other.(*counter).counts
	for i, g := range to {
		a.counts[g] += counts[from[i]]
	}
	return nil
}

func (a *counter) Result(out *vector.Vector, start, n int) error {
	copy(vector.Alloc[int64](out, n), a.counts[start:])
	return nil
}

// countAdder adds up counts.
type countAdder struct{ counter }

func (a *countAdder) Update(groups []uint32, args []*vector.Vector, n int) error {
	counts := vector.Values[int64](args[0])
	for i, g := range explicit(groups, n) {
		a.counts[g] += counts[i]
	}
	return nil
}

func (a *countAdder) Merge(other expr.Accumulator, from, to []uint32) error {
	return a.counter.Merge(&other.(*countAdder).counter, from, to)
}
