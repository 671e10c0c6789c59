package estimate

import (
	"maps"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
)

// Combine returns the estimate for all pairs of rows of a and b.
func Combine(a, b Estimate) Estimate {
	e := Estimate{Rows: a.Rows * b.Rows, Population: max(a.Population, b.Population), columns: map[expr.ID]Column{}}
	maps.Copy(e.columns, a.columns)
	maps.Copy(e.columns, b.columns)
	return e
}

// PairDomain returns the number of values that two equal columns draw on. A table may span far more than the one that
// refers to it, as a calendar does. The rows that a query picks of it are then taken to lie where the other has data.
func PairDomain(a Estimate, x expr.Expr, b Estimate, y expr.Expr) float64 {
	narrow, wide, wideRows := a.Column(x), b.Column(y), b.Rows
	if narrow.Domain > wide.Domain {
		narrow, wide, wideRows = wide, narrow, a.Rows
	}
	if !narrow.HasRange || !wide.HasRange {
		return wide.Domain
	}
	covered := wide.Domain * (narrow.High - narrow.Low + 1) / (wide.High - wide.Low + 1)
	return min(wide.Domain, max(narrow.Domain, covered, wideRows))
}

// KeyDomain returns the number of values that a join's key draws on, given each column's number.
// Several columns of two tables are most likely a key of the smaller.
func KeyDomain(domains []float64, a, b Estimate) float64 {
	product, largest := 1.0, 1.0
	for _, domain := range domains {
		product, largest = product*domain, max(largest, domain)
	}
	return max(largest, min(product, a.Population, b.Population))
}

func join(node *plan.Join, left, right Estimate) Estimate {
	keys, residual := node.Keys()
	domains := make([]float64, len(keys))
	for i, key := range keys {
		domains[i] = PairDomain(left, key.Left, right, key.Right)
	}
	domain := KeyDomain(domains, left, right)
	e := Combine(left, right)
	e.Rows *= e.Selectivity(residual) / domain
	switch node.Type {
	case plan.LeftOuter:
		e.Rows = max(e.Rows, left.Rows)
	case plan.RightOuter:
		e.Rows = max(e.Rows, right.Rows)
	case plan.FullOuter:
		e.Rows = max(e.Rows, left.Rows, right.Rows)
	case plan.LeftSingle:
		e.Rows = left.Rows
	case plan.LeftSemi:
		left.Rows = min(left.Rows, e.Rows)
	case plan.LeftAnti:
		left.Rows *= max(defaultSelectivity, 1-e.Rows/left.Rows)
	}
	if !node.Type.OutputsRight() {
		return left
	}
	return e
}
