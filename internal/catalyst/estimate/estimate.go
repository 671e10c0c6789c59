// Package estimate guesses the rows of plans from the statistics of their tables.
package estimate

import (
	"context"
	"math"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/decimal"
	"github.com/kilnsql/kiln/internal/scan"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// Estimate describes the output of a plan.
type Estimate struct {
	Rows float64
	// Population is the rows that there would be without filters. Keys are drawn from it.
	Population float64
	columns    map[expr.ID]Column
}

// Column describes the values of a column.
type Column struct {
	// Domain is the number of values that the column draws on. A filter on other columns leaves
	// it alone, which is what makes a join with a filtered table selective.
	Domain float64
	// Low and High bound a number, a date or a time, if HasRange.
	Low, High float64
	HasRange  bool
}

// Column describes an expression over the plan's output.
func (e Estimate) Column(of expr.Expr) Column {
	switch of := of.(type) {
	case *expr.Attribute:
		if column, ok := e.columns[of.ID]; ok {
			return column
		}
		return Column{Domain: e.Population}
	case *expr.Alias:
		return e.Column(of.Child)
	case *expr.Cast:
		column := e.Column(of.Child)
		column.HasRange = column.HasRange && types.IsNumeric(of.To) && types.IsNumeric(of.Child.Type())
		return column
	}
	domain := 1.0
	for _, child := range of.Children() {
		domain *= e.Column(child).Domain
	}
	if of.Type() == types.Boolean {
		domain = min(domain, 2)
	}
	return Column{Domain: min(domain, e.Population)}
}

// Estimator remembers its estimates, for the plans of one query.
type Estimator struct {
	ctx   context.Context
	known map[plan.Node]Estimate
}

// New returns an estimator that reads statistics under ctx.
func New(ctx context.Context) *Estimator { return &Estimator{ctx, map[plan.Node]Estimate{}} }

// Of returns the estimate for a resolved plan.
func (x *Estimator) Of(node plan.Node) Estimate {
	e, ok := x.known[node]
	if !ok {
		e = x.compute(node)
		e.Rows = min(max(e.Rows, 1), math.MaxFloat32)
		e.Population = max(e.Population, e.Rows)
		x.known[node] = e
	}
	return e
}

// unknownRows is the guess where there are no statistics.
const unknownRows = 1e6

func (x *Estimator) compute(node plan.Node) Estimate {
	switch node := node.(type) {
	case *plan.Scan:
		return x.scan(node)
	case *plan.LocalRelation:
		return Estimate{Rows: float64(node.Rows.N)}
	case *plan.Range:
		return Estimate{Rows: float64(node.Count())}
	case *plan.Filter:
		return x.Of(node.Child).filter(node.Cond)
	case *plan.Project:
		return x.Of(node.Child).project(node.Items)
	case *plan.Aggregate:
		return x.Of(node.Child).group(node.Keys)
	case *plan.Join:
		return join(node, x.Of(node.Left), x.Of(node.Right))
	case *plan.Union:
		return x.union(node)
	case *plan.Expand:
		e := x.Of(node.Child)
		return Estimate{Rows: e.Rows * float64(len(node.Projections))}
	case *plan.Limit:
		e := x.Of(node.Child)
		if _, count := node.Bounds(); count >= 0 {
			e.Rows = min(e.Rows, float64(count))
		}
		return e
	}
	if children := node.Children(); len(children) == 1 {
		return x.Of(children[0])
	}
	return Estimate{Rows: unknownRows}
}

func (x *Estimator) scan(node *plan.Scan) Estimate {
	stats, err := node.Table.Stats(x.ctx)
	if err != nil {
		return Estimate{Rows: unknownRows} // The scan itself will report it.
	}
	e := Estimate{Rows: stats.Rows, columns: map[expr.ID]Column{}}
	if stats.Columns != nil {
		for i, column := range node.Columns {
			e.columns[column.ID] = describe(stats.Columns[node.Positions[i]], column.DataType, stats.Rows)
		}
	}
	return e
}

// describe takes the number of distinct values from the table, or else from the range of a discrete type.
func describe(bounds scan.Bounds, t types.DataType, rows float64) Column {
	low, hasLow := number(bounds.Min, t)
	high, hasHigh := number(bounds.Max, t)
	column := Column{Domain: rows, Low: low, High: high, HasRange: hasLow && hasHigh}
	switch {
	case column.HasRange && (types.IsIntegral(t) || t == types.Date):
		if column.Domain = min(rows, high-low+1); bounds.Distinct > 0 && bounds.Distinct < smallDomain {
			column.Domain = min(column.Domain, bounds.Distinct)
		}
	case bounds.Distinct > 0:
		column.Domain = min(rows, bounds.Distinct)
	case t == types.Boolean:
		column.Domain = 2
	}
	column.Domain = max(column.Domain, 1)
	return column
}

// smallDomain is the count of distinct values below which a sample of a table has seen them all.
const smallDomain = 1000

func number(value vector.Value, t types.DataType) (float64, bool) {
	switch value := value.(type) {
	case int8:
		return float64(value), true
	case int16:
		return float64(value), true
	case int32:
		return float64(value), true
	case int64:
		return float64(value), true
	case float32:
		return number(float64(value), t)
	case float64:
		return value, !math.IsNaN(value) && !math.IsInf(value, 0)
	case decimal.Int128:
		return float64(int64(value.Lo)) / math.Pow10(t.(types.DecimalType).Scale), value.IsInt64()
	}
	return 0, false
}

func (e Estimate) project(items []expr.Expr) Estimate {
	columns := make(map[expr.ID]Column, len(items))
	for _, item := range items {
		columns[expr.ToAttribute(item).ID] = e.Column(item)
	}
	e.columns = columns
	return e
}

func (e Estimate) group(keys []expr.Expr) Estimate {
	combinations := 1.0
	for _, key := range keys {
		combinations = min(combinations*e.Column(key).Domain, e.Population)
	}
	e = e.project(keys)
	// This is the expected number of distinct values among Rows draws.
	e.Rows, e.Population = combinations*-math.Expm1(-e.Rows/combinations), combinations
	return e
}

func (x *Estimator) union(node *plan.Union) Estimate {
	e := Estimate{columns: map[expr.ID]Column{}}
	for _, input := range node.Inputs {
		part := x.Of(input)
		e.Rows, e.Population = e.Rows+part.Rows, e.Population+part.Population
		for i, column := range input.Output() {
			id := node.Columns[i].ID
			e.columns[id] = Column{Domain: max(e.columns[id].Domain, part.Column(column).Domain)}
		}
	}
	return e
}
