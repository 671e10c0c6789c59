package optimizer

import (
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/catalyst/rule"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// rewriteDistinctAggregates groups twice: first by the keys and the arguments, which removes
// duplicates, and then by the keys. Where aggregates differ in their arguments, Expand first copies
// each row for each family of them, with a tag. The family without DISTINCT has no arguments in its
// key, so the first grouping completes it and the second only picks up its results.
// Aggregates whose results combine need no family: the first grouping computes them for finer groups.
func rewriteDistinctAggregates(env *function.Env) rule.Rule {
	return rule.Try("RewriteDistinctAggregates", func(node *plan.Aggregate) (plan.Node, error) {
		families := familiesOf(node.Aggregates)
		if !slices.ContainsFunc(families, func(f *family) bool { return f.distinct }) {
			return node, nil
		}
		keys := expr.ToAttributes(node.Keys)
		inner := &plan.Aggregate{Keys: slices.Clone(node.Keys), Child: node.Child}
		outer := &plan.Aggregate{Keys: expr.List(keys), Aggregates: slices.Clone(node.Aggregates), Child: inner}
		if plain := slices.IndexFunc(families, func(f *family) bool { return !f.distinct }); len(families) == 2 && plain >= 0 &&
			families[plain].combine(inner, outer) {
			families = slices.Delete(families, plain, plain+1)
		}
		var tag *expr.Attribute
		if len(families) > 1 {
			tag = expand(inner, families)
		}
		for i, f := range families {
			var mine expr.Expr
			if tag != nil {
				mine = &expr.Compare{Left: tag, Right: expr.Int(i)}
			}
			if f.distinct {
				f.deduplicate(inner, outer, mine)
			} else if err := f.complete(env, inner, outer, mine); err != nil {
				return nil, err
			}
		}
		var err error
		if outer.Child, err = groupByCollationKeys(env, inner, len(keys)); err != nil {
			return nil, err
		}
		return withEmptyResults(node, outer)
	})
}

// family is the aggregates with DISTINCT over the same inputs, or all those without.
type family struct {
	distinct bool
	// inputs are the arguments and the filter, or without DISTINCT, the columns that are read.
	// After Expand, sources are the columns that hold them.
	inputs, sources []expr.Expr
	// members are positions among the aggregates.
	members []int
}

func aggregateOf(named expr.Expr) *expr.Aggregate { return expr.Unalias(named).(*expr.Aggregate) }

func familiesOf(aggregates []expr.Expr) (families []*family) {
	for i, named := range aggregates {
		aggregate := aggregateOf(named)
		inputs := guardedInputs(aggregate)
		at := slices.IndexFunc(families, func(f *family) bool {
			return f.distinct == aggregate.Distinct && (!f.distinct || slices.EqualFunc(f.inputs, inputs, expr.Same))
		})
		if at < 0 {
			at, families = len(families), append(families, &family{distinct: aggregate.Distinct})
		}
		f := families[at]
		if f.members = append(f.members, i); f.distinct {
			f.inputs = inputs
		} else {
			f.inputs = appendColumns(f.inputs, aggregate)
		}
		f.sources = f.inputs
	}
	return families
}

// guardedInputs returns the arguments that vary, computed only where the filter holds, and then whether it does.
func guardedInputs(aggregate *expr.Aggregate) (inputs []expr.Expr) {
	for _, arg := range aggregate.Args {
		if expr.Foldable(arg) {
			continue
		}
		if aggregate.Filter != nil {
			arg = expr.If(aggregate.Filter, arg, nil)
		}
		inputs = append(inputs, arg)
	}
	if aggregate.Filter != nil {
		inputs = append(inputs, aggregate.Filter)
	}
	if inputs == nil {
		return []expr.Expr{expr.True} // Without some key, no rows would make a group too.
	}
	return inputs
}

func appendColumns(list []expr.Expr, e expr.Expr) []expr.Expr {
	if isColumn(e) && !slices.ContainsFunc(list, func(other expr.Expr) bool { return expr.Same(e, other) }) {
		return append(list, e)
	}
	for _, child := range e.Children() {
		list = appendColumns(list, child)
	}
	return list
}

// expand puts an Expand below inner, and returns the column that tells the families' rows apart.
func expand(inner *plan.Aggregate, families []*family) *expr.Attribute {
	node := &plan.Expand{Projections: make([][]expr.Expr, len(families)), Child: inner.Child}
	add := func(name string, t types.DataType, value func(row int) expr.Expr) *expr.Attribute {
		for row := range node.Projections {
			node.Projections[row] = append(node.Projections[row], value(row))
		}
		node.Columns = append(node.Columns, expr.NewAttribute(name, t, true))
		return node.Columns[len(node.Columns)-1]
	}
	for i, key := range inner.Keys {
		named := expr.ToAttribute(key)
		inner.Keys[i] = expr.As(add(named.Name, key.Type(), func(int) expr.Expr { return expr.Unalias(key) }), named)
	}
	for i, f := range families {
		f.sources = nil
		for _, input := range f.inputs {
			f.sources = append(f.sources, add("input", input.Type(), func(row int) expr.Expr {
				if row == i {
					return input
				}
				return expr.Null(input.Type())
			}))
		}
	}
	tag := add("family", types.Int, func(row int) expr.Expr { return expr.Int(row) })
	inner.Keys, inner.Child = append(inner.Keys, tag), node
	return tag
}

func (f *family) deduplicate(inner, outer *plan.Aggregate, mine expr.Expr) {
	var values []expr.Expr
	for _, source := range f.sources {
		key := expr.NewAlias(source, "value")
		inner.Keys, values = append(inner.Keys, key), append(values, expr.ToAttribute(key))
	}
	for _, member := range f.members {
		aggregate, next := *aggregateOf(outer.Aggregates[member]), values
		aggregate.Distinct, aggregate.Args = false, slices.Clone(aggregate.Args)
		for i, arg := range aggregate.Args {
			if !expr.Foldable(arg) {
				aggregate.Args[i], next = next[0], next[1:]
			}
		}
		if aggregate.Filter != nil {
			aggregate.Filter = next[0]
		}
		aggregate.Filter = expr.And(mine, aggregate.Filter)
		outer.Aggregates[member] = expr.As(&aggregate, expr.ToAttribute(outer.Aggregates[member]))
	}
}

// combine splits the family's aggregates between the two groupings, if all of them allow it.
func (f *family) combine(inner, outer *plan.Aggregate) bool {
	if slices.ContainsFunc(f.members, func(member int) bool { return !combines(outer.Aggregates[member]) }) {
		return false
	}
	for _, member := range f.members {
		partial := expr.NewAlias(aggregateOf(outer.Aggregates[member]), "partial")
		inner.Aggregates, outer.Aggregates[member] = append(inner.Aggregates, partial), combined(outer.Aggregates[member], expr.ToAttribute(partial))
	}
	return true
}

func (f *family) complete(env *function.Env, inner, outer *plan.Aggregate, mine expr.Expr) error {
	sources := map[expr.ID]expr.Expr{}
	for i, input := range f.inputs {
		sources[input.(*expr.Attribute).ID] = f.sources[i]
	}
	for _, member := range f.members {
		aggregate := *expr.Substitute(aggregateOf(outer.Aggregates[member]), sources).(*expr.Aggregate)
		aggregate.Filter = expr.And(mine, aggregate.Filter)
		result := expr.NewAlias(&aggregate, "result")
		inner.Aggregates = append(inner.Aggregates, result)
		first, err := env.Resolve("first", expr.ToAttribute(result))
		if err != nil {
			return err
		}
		only, impl := *aggregateOf(first), *aggregateOf(first).Impl
		impl.OrderSensitive = false // It sees one row.
		only.Filter, only.Impl = mine, &impl
		outer.Aggregates[member] = expr.As(&only, expr.ToAttribute(outer.Aggregates[member]))
	}
	return nil
}

// withEmptyResults restores what aggregates such as count give for no rows, where the second
// grouping of an aggregate without keys has nothing to pick up.
func withEmptyResults(original, outer *plan.Aggregate) (plan.Node, error) {
	if len(original.Keys) > 0 {
		return outer, nil
	}
	items := expr.List(original.Output())
	for i, named := range original.Aggregates {
		aggregate := aggregateOf(named)
		if aggregate.Distinct || aggregate.MayBeNull {
			continue
		}
		accumulator, empty := aggregate.Impl.New(), vector.New(aggregate.DataType)
		accumulator.Grow(1)
		if err := accumulator.Result(empty, 0, 1); err != nil {
			return nil, err
		}
		picked := expr.NewAlias(aggregateOf(outer.Aggregates[i]), "result")
		fallback := &expr.Literal{Value: empty.Get(0), DataType: aggregate.DataType}
		outer.Aggregates[i] = picked
		items[i] = expr.As(&expr.Coalesce{Args: []expr.Expr{expr.ToAttribute(picked), fallback}}, expr.ToAttribute(named))
	}
	return &plan.Project{Items: items, Child: outer}, nil
}
