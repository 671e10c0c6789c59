package optimizer

import (
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/catalyst/rule"
)

// leastSets is the number of grouping sets from which one more grouping costs little, even if it merges no rows.
const leastSets = 3

// aggregateBeforeExpanding groups by all keys of a ROLLUP, a CUBE or grouping sets first, so that groups
// are copied for each set, and not rows. The rows of such a group share their group in every set.
var aggregateBeforeExpanding = rule.Up("AggregateBeforeExpanding", func(node *plan.Aggregate) plan.Node {
	sets, ok := node.Child.(*plan.Expand)
	if !ok || len(sets.Projections) < leastSets || !expr.Deterministic(node.Aggregates...) ||
		!all(node.Keys, isColumn) || !all(node.Aggregates, combines) {
		return node
	}
	grouped, read, sources := expr.Set{}.Add(node.Keys...), expr.Set{}.Add(node.Aggregates...), map[expr.ID]expr.Expr{}
	inner := &plan.Aggregate{Child: sets.Child}
	expand := &plan.Expand{Projections: make([][]expr.Expr, len(sets.Projections)), Child: inner}
	for i, column := range sets.Columns {
		for set, row := range sets.Projections {
			_, isLiteral := row[i].(*expr.Literal)
			if !isLiteral && !isColumn(row[i]) || read[column.ID] && !expr.Same(row[i], sets.Projections[0][i]) {
				return node
			}
			if sources[column.ID] = row[i]; grouped[column.ID] {
				expand.Projections[set], inner.Keys = append(expand.Projections[set], row[i]), appendColumns(inner.Keys, row[i])
			}
		}
		if grouped[column.ID] {
			expand.Columns = append(expand.Columns, column)
		}
	}
	if len(inner.Keys) == 0 { // No rows would make a group.
		return node
	}
	outer := &plan.Aggregate{Keys: node.Keys, Child: expand}
	for _, named := range node.Aggregates {
		partial := expr.NewAlias(expr.Substitute(aggregateOf(named), sources), "partial")
		inner.Aggregates = append(inner.Aggregates, partial)
		for set, row := range expand.Projections {
			expand.Projections[set] = append(row, expr.ToAttribute(partial))
		}
		copied := expr.NewAttribute("partial", partial.Type(), partial.Nullable())
		expand.Columns, outer.Aggregates = append(expand.Columns, copied), append(outer.Aggregates, combined(named, copied))
	}
	return outer
})

func all(list []expr.Expr, test func(expr.Expr) bool) bool {
	return !slices.ContainsFunc(list, func(e expr.Expr) bool { return !test(e) })
}

func isColumn(e expr.Expr) bool {
	_, ok := e.(*expr.Attribute)
	return ok
}

func combines(named expr.Expr) bool { return aggregateOf(named).Impl.Combine != nil }

// combined gives the column of an aggregate from a column with its results for parts of the rows.
func combined(named expr.Expr, partial *expr.Attribute) expr.Expr {
	aggregate := *aggregateOf(named)
	aggregate.Name, aggregate.Args, aggregate.Filter = "combine_"+aggregate.Name, []expr.Expr{partial}, nil
	aggregate.Impl = &expr.AggregateImpl{New: aggregate.Impl.Combine, TakesNarrow: aggregate.Impl.TakesNarrow}
	return expr.As(&aggregate, expr.ToAttribute(named))
}
