package optimizer

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/estimate"
	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
)

// joinGraph is relations and the conditions among them. Equalities form classes, so that a = b
// and b = c also let a be joined with c.
type joinGraph struct {
	inputs    []plan.Node
	estimates []estimate.Estimate
	classes   [][]member
	edges     []edge
	// neighbours has, for each relation, those that it shares a class with.
	neighbours []relations
	others     []condition
}

// member is an expression over one relation that equals the others of its class.
type member struct {
	expr.Expr
	relation int
}

// edge is the classes that two relations share, with the number of values in each.
type edge struct {
	a, b    int
	classes []int
	domains []float64
}

// condition is a term that is in no class.
type condition struct {
	expr.Expr
	reads relations
	share float64
}

func newJoinGraph(x *estimate.Estimator, inputs []plan.Node, terms []expr.Expr) *joinGraph {
	g := &joinGraph{inputs: inputs, neighbours: make([]relations, len(inputs))}
	owners, all := map[expr.ID]int{}, estimate.Estimate{}
	for i, input := range inputs {
		g.estimates = append(g.estimates, x.Of(input))
		all = estimate.Combine(all, g.estimates[i])
		for _, column := range input.Output() {
			owners[column.ID] = i
		}
	}
	reads := func(e expr.Expr) (set relations) {
		for id := range expr.References(e) {
			set |= 1 << owners[id]
		}
		return set
	}
	for _, term := range terms {
		if equality, ok := term.(*expr.Compare); ok && equality.Op == expr.Equal {
			left, right := uint64(reads(equality.Left)), uint64(reads(equality.Right))
			if bits.OnesCount64(left) == 1 && bits.OnesCount64(right) == 1 && left != right &&
				g.equate(member{equality.Left, bits.TrailingZeros64(left)}, member{equality.Right, bits.TrailingZeros64(right)}) {
				continue
			}
		}
		g.others = append(g.others, condition{term, reads(term), all.Selectivity(term)})
	}
	g.connect()
	return g
}

// equate puts two members into one class, unless that would give it two of the same relation.
func (g *joinGraph) equate(a, b member) bool {
	classOf := func(m member) int {
		at := slices.IndexFunc(g.classes, func(class []member) bool {
			return slices.ContainsFunc(class, func(other member) bool { return expr.Same(other.Expr, m.Expr) })
		})
		if at < 0 {
			at, g.classes = len(g.classes), append(g.classes, []member{m})
		}
		return at
	}
	first, second := classOf(a), classOf(b)
	if first == second {
		return true
	}
	if slices.ContainsFunc(g.classes[first], func(m member) bool { return memberIn(g.classes[second], 1<<m.relation) != nil }) {
		return false
	}
	g.classes[first], g.classes[second] = append(g.classes[first], g.classes[second]...), nil
	return true
}

func memberIn(class []member, set relations) expr.Expr {
	for _, m := range class {
		if set.covers(1 << m.relation) {
			return m.Expr
		}
	}
	return nil
}

func (g *joinGraph) connect() {
	for a := range g.inputs {
		for b := range a {
			e := edge{a: a, b: b}
			for c, class := range g.classes {
				if left, right := memberIn(class, 1<<a), memberIn(class, 1<<b); left != nil && right != nil {
					e.classes = append(e.classes, c)
					e.domains = append(e.domains, estimate.PairDomain(g.estimates[a], left, g.estimates[b], right))
				}
			}
			if e.classes != nil {
				g.edges = append(g.edges, e)
				g.neighbours[a] |= 1 << b
				g.neighbours[b] |= 1 << a
			}
		}
	}
	slices.SortStableFunc(g.edges, func(x, y edge) int { return len(y.classes) - len(x.classes) })
}

func (g *joinGraph) neighboursOf(set relations) (all relations) {
	for rest := uint64(set); rest != 0; rest &= rest - 1 {
		all |= g.neighbours[bits.TrailingZeros64(rest)]
	}
	return all
}

func (g *joinGraph) hasKey(a, b relations) bool { return g.neighboursOf(a)&b != 0 }

// component returns the relations that keys connect with the given one.
func (g *joinGraph) component(relation int) relations {
	set := relations(1) << relation
	for !set.covers(g.neighboursOf(set)) {
		set |= g.neighboursOf(set)
	}
	return set
}

// rows estimates the join of a set, whatever its order. An equality counts unless others imply it.
func (g *joinGraph) rows(set relations) float64 {
	logRows := 0.0
	for rest := uint64(set); rest != 0; rest &= rest - 1 {
		logRows += math.Log(g.estimates[bits.TrailingZeros64(rest)].Rows)
	}
	equated := make([]relations, len(g.classes))
	var domains []float64
	for _, e := range g.edges {
		ends := relations(1<<e.a | 1<<e.b)
		if !set.covers(ends) {
			continue
		}
		domains = domains[:0]
		for i, class := range e.classes {
			if equated[class] == 0 || equated[class]&ends != 0 && !equated[class].covers(ends) {
				equated[class] |= ends
				domains = append(domains, e.domains[i])
			}
		}
		logRows -= math.Log(estimate.KeyDomain(domains, g.estimates[e.a], g.estimates[e.b]))
	}
	for _, other := range g.others {
		if set.covers(other.reads) {
			logRows += math.Log(other.share)
		}
	}
	return max(1, math.Exp(logRows))
}

// build makes the plan of a tree, with each condition at the lowest join that has its columns.
func (g *joinGraph) build(tree *joinTree) plan.Node {
	if tree.left == nil {
		return g.inputs[bits.TrailingZeros64(uint64(tree.set))]
	}
	join := &plan.Join{Type: plan.Inner, Left: g.build(tree.left), Right: g.build(tree.right)}
	var terms []expr.Expr
	for _, class := range g.classes {
		if left, right := memberIn(class, tree.left.set), memberIn(class, tree.right.set); left != nil && right != nil {
			terms = append(terms, &expr.Compare{Op: expr.Equal, Left: left, Right: right})
		}
	}
	g.others = slices.DeleteFunc(g.others, func(other condition) bool {
		if tree.set.covers(other.reads) {
			terms = append(terms, other.Expr)
		}
		return tree.set.covers(other.reads)
	})
	join.Cond = expr.And(terms...)
	return join
}
