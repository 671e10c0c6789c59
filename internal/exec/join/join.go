// Package join has the hash join, which without keys is a nested loop.
//
// If the build side does not fit in memory, both sides go to partitions on disk, which are joined one
// after another. A partition that will not fall apart is joined a block of its build side at a time.
package join

import (
	"context"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/memory"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// Hash keeps the Build side in a table and streams the Probe side past it, in order unless it spills.
type Hash struct {
	Type         plan.JoinType
	Probe, Build exec.Operator
	// BuildsLeft is set if Build is the join's left side. It cannot be with LeftSingle or Member.
	BuildsLeft bool
	Keys       []Key
	// Residual is the rest of the condition, or nil.
	Residual expr.Expr
	// Member and Mark are those of plan.Join.
	Member expr.Expr
	Mark   *expr.Attribute
	// NullAware is set in place of Member if that is the equality of the only key, and there is no Residual.
	NullAware bool
	// Columns are the columns of the join that the query needs.
	Columns []*expr.Attribute
}

// Key is an equality of the condition.
type Key struct {
	Probe, Build expr.Expr
	NullSafe     bool
	// Filter, if set, gets the build side's values.
	Filter *exec.KeyFilter
}

func (j *Hash) Output() []*expr.Attribute { return j.Columns }
func (j *Hash) Inputs() []exec.Operator   { return []exec.Operator{j.Probe, j.Build} }

func (j *Hash) String() string {
	text := "HashJoin "
	if len(j.Keys) == 0 {
		text = "NestedLoopJoin "
	}
	text += j.Type.String() + [...]string{", BuildRight", ", BuildLeft"}[kernel.Bit(j.BuildsLeft)]
	for _, key := range j.Keys {
		text += ", " + expr.String(key.Probe) + [...]string{" = ", " <=> "}[kernel.Bit(key.NullSafe)] + expr.String(key.Build)
	}
	if cond := expr.And(j.Residual, j.Member); cond != nil {
		text += ", " + expr.String(cond)
	}
	if j.NullAware || j.Member != nil {
		text += ", NullAware"
	}
	return text
}

// fate says what becomes of the rows of one side, apart from the pairs that they are in.
type fate uint8

const (
	dropped         fate = iota
	keptIfMatched        // semi
	keptIfUnmatched      // outer and anti
	keptWithMark
)

var leftFates = map[plan.JoinType]fate{
	plan.LeftOuter: keptIfUnmatched, plan.FullOuter: keptIfUnmatched, plan.LeftSingle: keptIfUnmatched,
	plan.LeftAnti: keptIfUnmatched, plan.LeftSemi: keptIfMatched, plan.LeftMark: keptWithMark,
}

func (j *Hash) fates() (probe, build fate) {
	left, right := leftFates[j.Type], dropped
	if j.Type.PadsLeft() {
		right = keptIfUnmatched
	}
	if j.BuildsLeft {
		return right, left
	}
	return left, right
}

// DropsUnmatchedProbeRows reports whether a probe row without a match has no effect on the result.
func (j *Hash) DropsUnmatchedProbeRows() bool {
	probe, _ := j.fates()
	return probe == dropped || probe == keptIfMatched
}

// run is a join while it runs.
type run struct {
	*Hash
	q                    *exec.Query
	budget               *exec.Budget
	probeFate, buildFate fate
	// stored is what the table keeps of a build row.
	stored layout
	// A batch of the probe side has probeColumns, of which probeKeys are computed.
	probeColumns []*expr.Attribute
	probeKeys    []expr.Expr
	// These are about the whole build side, for a NullAware join.
	buildHasRows, buildHasNull bool

	table *table
	held  *memory.Reservation
	// earlier is nil unless the table is one of several blocks that the same probe rows meet.
	earlier *earlierBlocks
}

func (j *Hash) Run(ctx context.Context, q *exec.Query, sink exec.Sink) error {
	r := &run{Hash: j, q: q, budget: q.NewBudget(), probeColumns: j.Probe.Output()}
	defer r.budget.Close()
	r.probeFate, r.buildFate = j.fates()
	var buildKeys []expr.Expr
	for _, key := range j.Keys {
		r.probeKeys, buildKeys = append(r.probeKeys, key.Probe), append(buildKeys, key.Build)
		defer q.Withdraw(key.Filter)
	}
	r.stored, r.held = j.layOut(j.Build, buildKeys), r.budget.Reserve(owner)
	rows, spilled, err := r.collect(ctx)
	switch {
	case err != nil:
		return err
	case spilled != nil:
		return r.joinOnDisk(ctx, spilled, sink)
	case rows.N == 0 && j.DropsUnmatchedProbeRows():
		return nil
	}
	r.buildHasRows, r.buildHasNull = rows.N > 0, j.NullAware && rows.Columns[r.stored.keys[0]].Nulls != nil
	if err := r.index(ctx, rows); err != nil {
		return err
	}
	if err := r.publish(ctx); err != nil {
		return err
	}
	return r.probe(ctx, j.Probe, sink)
}

// layout is what the join keeps of a row of one side.
type layout struct {
	// values are the payload, which are the side's columns that the join needs, and then any other keys.
	values  []expr.Expr
	payload []*expr.Attribute
	// keys has the place of each key among values.
	keys []int
}

func (j *Hash) layOut(side exec.Operator, keys []expr.Expr) (l layout) {
	needed := expr.SetOf(j.Columns).Add(j.Residual, j.Member)
	for _, column := range side.Output() {
		if needed[column.ID] {
			l.payload = append(l.payload, column)
		}
	}
	l.values = expr.List(l.payload)
	for _, key := range keys {
		at := slices.IndexFunc(l.values, func(e expr.Expr) bool { return expr.Same(e, key) })
		if at < 0 {
			at, l.values = len(l.values), append(l.values, key)
		}
		l.keys = append(l.keys, at)
	}
	return l
}

// index makes rows the table.
func (r *run) index(ctx context.Context, rows *vector.Batch) (err error) {
	keys, nullSafe := make([]*vector.Vector, len(r.Keys)), make([]bool, len(r.Keys))
	for i, key := range r.Keys {
		keys[i], nullSafe[i] = rows.Columns[r.stored.keys[i]], key.NullSafe
	}
	if r.table, err = newTable(ctx, r.q, rows, keys, nullSafe); err != nil {
		return err
	}
	if r.buildFate != dropped {
		r.table.marks = newRowSet(rows.N)
	}
	r.held.Force(rows.Size() + r.table.size())
	return nil
}

// publish sums up each key for the scans of the probe side.
func (r *run) publish(ctx context.Context) error {
	t := r.table
	for i, key := range r.Keys {
		if key.Filter == nil {
			continue
		}
		set := t.keySet
		if len(t.keys) > 1 {
			x, err := newIndexer(ctx, r.q, t.keys[i:i+1], []bool{false}, t.rows.N)
			if err != nil {
				return err
			}
			set = x.keySet
		}
		r.q.Publish(key.Filter, set.values(t.keys[i].Type))
	}
	return nil
}

// probe gives the join of the table with the rows of op.
func (r *run) probe(ctx context.Context, op exec.Operator, sink exec.Sink) error {
	if err := r.q.Stream(ctx, op, sink, r.newProber); err != nil || r.buildFate == dropped {
		return err
	}
	return r.q.Then(func() error { return r.emitBuildRows(ctx, sink) })
}

// emitBuildRows gives the build rows that the join keeps, once all their matches are known.
func (r *run) emitBuildRows(ctx context.Context, sink exec.Sink) error {
	t, batchRows := r.table, r.q.BatchRows
	size := exec.MorselBatches * batchRows
	return r.q.Drive(ctx, (t.rows.N+size-1)/size, sink, func(_ context.Context, _, morsel int, emit exec.Emit) error {
		out, marks := r.newAssembler(r.Columns), vector.New(types.Boolean)
		var rows []int32
		for from, end := morsel*size, min(t.rows.N, (morsel+1)*size); from < end; from += batchRows {
			rows = rows[:0]
			marks.Reset(types.Boolean)
			for row := int32(from); row < int32(min(end, from+batchRows)); row++ {
				matched := t.marks.has(int(row))
				if r.buildFate == keptWithMark {
					vector.Append(marks, matched)
				} else if matched != (r.buildFate == keptIfMatched) {
					continue
				}
				rows = append(rows, row)
			}
			if err := emit(out.assemble(len(rows), nil, nil, rows, marks)); err != nil {
				return err
			}
		}
		return nil
	})
}
