package aggregate

import (
	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/coerce"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

func init() {
	function.Register(function.Def{
		Name: "sum", Arity: function.Exactly(1), Bind: bindTotal(sumOf, false),
		Doc: "sum(x): the sum of the values that are not NULL, or NULL if there are none.",
	}, function.Def{
		Name: "try_sum", Arity: function.Exactly(1), Bind: bindTotal(sumOf, true),
		Doc: "try_sum(x): sum(x), or NULL if that overflows.",
	})
}

// onOverflow says what becomes of a total that its type cannot hold.
type onOverflow string

const (
	overflowFails  onOverflow = "fail"
	overflowIsNull onOverflow = "null"
	overflowWraps  onOverflow = "wrap"
)

func bindTotal[E expr.Expr](total func(*function.Call, expr.Expr, onOverflow) E, try bool) func(*function.Call) (expr.Expr, error) {
	return func(c *function.Call) (expr.Expr, error) {
		if err := expectNumberOrInterval(c, 0); err != nil {
			return nil, err
		}
		if try {
			return total(c, c.Args[0], overflowIsNull), nil
		}
		return total(c, c.Args[0], overflowOf(c, c.Type(0))), nil
	}
}

func overflowOf(c *function.Call, t types.DataType) onOverflow {
	switch {
	case c.ANSI() || isInterval(t):
		return overflowFails
	case t.ID() == types.DecimalID:
		return overflowIsNull
	}
	return overflowWraps
}

func sumOf(c *function.Call, arg expr.Expr, overflow onOverflow) *expr.Aggregate {
	if types.IsFloating(arg.Type()) {
		return doubleSumOf(c, arg)
	}
	result := types.BigInt
	switch t := arg.Type().(type) {
	case types.DecimalType:
		result = coerce.BoundedDecimal(t.Precision+10, t.Scale)
	case types.IntervalType:
		result = t
	}
	impl := expr.AggregateImpl{New: func() expr.Accumulator { return newExactSum(result, overflow) }, TakesNarrow: true}
	if overflow != overflowIsNull { // The NULL of a part would be skipped.
		impl.Combine = impl.New
	}
	return part(c, "sum", string(overflow), result, impl, arg)
}

// doubleSumOf adds up BIGINT, FLOAT or DOUBLE values as doubles.
func doubleSumOf(c *function.Call, arg expr.Expr) *expr.Aggregate {
	return part(c, "sum", "", types.Double, expr.AggregateImpl{New: func() expr.Accumulator {
		switch arg.Type() {
		case types.BigInt:
			return new(doubleSum[int64])
		case types.Float:
			return new(doubleSum[float32])
		}
		return new(doubleSum[float64])
	}}, arg)
}

// doubleSum adds in the order of its input, because any other order rounds differently.
type doubleSum[T vector.Number] struct {
	sums   []float64
	seen   []bool
	filter nullFilter[T]
}

func (a *doubleSum[T]) Grow(groups int) { a.sums, a.seen = grow(a.sums, groups), grow(a.seen, groups) }
func (a *doubleSum[T]) Size() int64     { return sizeOf(a.sums) + sizeOf(a.seen) }

func (a *doubleSum[T]) Update(groups []uint32, args []*vector.Vector, n int) error {
	values, groups := a.filter.apply(args[0], groups, n)
	sums, seen := a.sums, a.seen[:len(a.sums)]
	if groups == nil {
		sum := sums[0]
		for _, x := range values {
			sum += float64(x)
		}
		sums[0], seen[0] = sum, seen[0] || len(values) > 0
		return nil
	}
	for i, g := range groups[:len(values)] {
		sums[g] += float64(values[i])
		seen[g] = true
	}
	return nil
}

func (a *doubleSum[T]) Merge(other expr.Accumulator, from, to []uint32) error {
	b := other.(*doubleSum[T])
	for i, g := range to {
		if b.seen[from[i]] {
			a.sums[g] += b.sums[from[i]]
			a.seen[g] = true
		}
	}
	return nil
}

func (a *doubleSum[T]) Result(out *vector.Vector, start, n int) error {
	copy(vector.Alloc[float64](out, n), a.sums[start:])
	nullUnless(out, a.seen[start:start+n])
	return nil
}
