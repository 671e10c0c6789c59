package exec

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/tree"
	"github.com/kilnsql/kiln/internal/eval"
	"github.com/kilnsql/kiln/internal/memory"
	"github.com/kilnsql/kiln/internal/scheduler"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
)

// Query is the state of one run of a physical plan.
type Query struct {
	*scheduler.Job
	Memory *memory.Pool
	// BatchRows is the most rows that an operator should put into a batch.
	BatchRows int

	spillFolder    string
	spillThreshold int64
	// setAside is memory that operators leave free for those that cannot spill, and have yet to take it.
	setAside int64

	pipelines atomic.Int64
	// partitions has each worker's current partition. The next pipeline's start at firstPartition,
	// and the last one's ended before endPartition.
	partitions                   []int
	firstPartition, endPartition int
	// stage is the context of the tasks that are running, or nil.
	stage   atomic.Pointer[context.Context]
	profile *Profile
	// scalars holds the values of the subqueries that have run.
	scalars map[expr.ID]*expr.Literal
	// shared holds what one operator leaves for another, by a key that both know.
	shared sync.Map
	// kept has the rows of the shared subplans that have run, until the outermost of depth operators ends.
	kept  map[*Copies]*buffer
	depth int
}

// NewQuery returns the state for a run.
func NewQuery(job *scheduler.Job, pool *memory.Pool, batchRows int) *Query {
	return &Query{
		Job: job, Memory: pool, BatchRows: min(batchRows, vector.BatchRows), spillFolder: os.TempDir(), spillThreshold: noThreshold,
		partitions: make([]int, job.Workers()), profile: newProfile(job.Workers()), scalars: map[expr.ID]*expr.Literal{},
		kept: map[*Copies]*buffer{},
	}
}

// Profile returns the rows and the time of each operator. Read it after the run.
func (q *Query) Profile() *Profile { return q.profile }

// Run pushes the rows of op into sink.
func (q *Query) Run(ctx context.Context, op Operator, sink Sink) error {
	caller := q.profile.current
	meter := q.profile.meter(op)
	if _, own := op.(*Spilled); own {
		defer q.profile.fold(op, caller)
	}
	consumers := make([]Consumer, q.Workers())
	q.profile.current, q.depth = meter, q.depth+1
	defer func() {
		if q.profile.current, q.depth = caller, q.depth-1; q.depth == 0 {
			q.dropKept()
		}
	}()
	return op.Run(ctx, q, func(worker int) (Consumer, error) {
		if consumers[worker] == nil {
			next, err := sink(worker)
			if err != nil {
				return nil, err
			}
			consumers[worker] = &metered{Consumer: next, producer: meter, consumer: caller, clock: &q.profile.clocks[worker]}
		}
		return consumers[worker], nil
	})
}

// Parallel runs n tasks of the current operator on the query's workers.
func (q *Query) Parallel(ctx context.Context, n int, run func(ctx context.Context, worker, task int) error) error {
	meter := q.profile.current
	q.profile.startStage()
	defer q.profile.endStage(n)
	defer q.stage.Store(nil)
	return q.Stage(ctx, n, func(ctx context.Context, worker, task int) error {
		q.stage.Store(&ctx)
		clock := &q.profile.clocks[worker]
		defer clock.endTask(clock.startTask(meter))
		return run(ctx, worker, task)
	})
}

// Emit passes a batch down a pipeline. It skips an empty one, and fails once the pipeline is cancelled.
type Emit func(*vector.Batch) error

// Drive runs a pipeline of this many morsels into sink. Workers call produce for each morsel.
// To the user, each morsel is a partition.
func (q *Query) Drive(ctx context.Context, morsels int, sink Sink, produce func(ctx context.Context, worker, morsel int, emit Emit) error) error {
	pipeline, first := int(q.pipelines.Add(1)), q.firstPartition
	q.endPartition = first + morsels
	return q.Parallel(ctx, morsels, func(ctx context.Context, worker, index int) error {
		consumer, err := sink(worker)
		if err != nil {
			return err
		}
		q.partitions[worker] = first + index
		consumer.Begin(ctx, Morsel{Pipeline: pipeline, Index: index, Partition: first + index})
		err = produce(ctx, worker, index, func(b *vector.Batch) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return push(consumer, b)
		})
		if err == nil {
			err = consumer.End()
		} else {
			err = fail(consumer, err)
		}
		if sparkerr.Is(err, sparkerr.FailedFunction) {
			return fmt.Errorf("partition %d: %w", first+index, err)
		}
		return err
	})
}

// Then runs more rows into a sink that has had some, in partitions that follow theirs.
func (q *Query) Then(run func() error) error {
	defer func(first int) { q.firstPartition = first }(q.firstPartition)
	q.firstPartition = max(q.firstPartition, q.endPartition)
	return run()
}

func push(to Consumer, b *vector.Batch) error {
	if b.Len() == 0 {
		return nil
	}
	return to.Push(b)
}

// EmitRange emits the rows of a batch of any size in [from, to), as views.
func (q *Query) EmitRange(rows *vector.Batch, from, to int, emit Emit) error {
	var window vector.Batch
	for ; from < to; from += q.BatchRows {
		window.View(rows, from, min(to, from+q.BatchRows))
		if err := emit(&window); err != nil {
			return err
		}
	}
	return nil
}

// EmitRows emits the given rows of a batch of any size, gathered into out.
func (q *Query) EmitRows(from *vector.Batch, rows []int32, out *vector.Batch, emit Emit) error {
	for part := range slices.Chunk(rows, q.BatchRows) {
		for i, column := range out.Columns {
			column.Gather(from.Columns[i], part)
		}
		out.N = len(part)
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// Compile returns one worker's program for expressions over the input's columns.
func (q *Query) Compile(worker int, input []*expr.Attribute, exprs ...expr.Expr) (*eval.Program, error) {
	return q.CompileFor(func() int { return q.partitions[worker] }, input, exprs...)
}

// leastBufferBytes is what a batch of computed values may take under the lowest of memory limits.
const leastBufferBytes = 64 << 20

// CompileFor is [Query.Compile] for a consumer that takes the morsels of all workers, and so
// must say which partition it is at.
func (q *Query) CompileFor(partition func() int, input []*expr.Attribute, exprs ...expr.Expr) (*eval.Program, error) {
	bound := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		bound[i] = q.Bind(e)
	}
	return eval.Compile(bound, input, eval.Env{
		Partition: partition, Context: q.Context, BufferBytes: max(leastBufferBytes, q.Memory.Limit()/int64(2*q.Workers())),
	})
}

// Context returns the context of the stage that runs, for code that waits.
func (q *Query) Context() context.Context {
	if ctx := q.stage.Load(); ctx != nil {
		return *ctx
	}
	return context.Background()
}

// Bind replaces the subqueries in e by their values.
func (q *Query) Bind(e expr.Expr) expr.Expr {
	return tree.Up(e, func(node expr.Expr) expr.Expr {
		if subquery, ok := node.(*expr.Subquery); ok && q.scalars[subquery.ID] != nil {
			return q.scalars[subquery.ID]
		}
		return node
	})
}

// WithScalars runs the scalar subqueries in its child's expressions, and then the child.
type WithScalars struct {
	Unary
	IDs        []expr.ID
	Subqueries []Operator
}

func (s *WithScalars) Inputs() []Operator {
	return append(s.Subqueries[:len(s.IDs):len(s.IDs)], s.Child)
}
func (s *WithScalars) String() string { return "ScalarSubqueries" }

func (s *WithScalars) Run(ctx context.Context, q *Query, sink Sink) error {
	for i, id := range s.IDs {
		if q.scalars[id] != nil {
			continue
		}
		scalar, rows := expr.Null(s.Subqueries[i].Output()[0].DataType), 0
		err := q.RunOrdered(ctx, s.Subqueries[i], PushFunc(func(b *vector.Batch) error {
			if rows += b.Len(); rows > 1 {
				return ErrScalarRows
			}
			scalar.Value = b.Columns[0].Get(int(b.Rows()[0]))
			return nil
		}))
		if err != nil {
			return err
		}
		q.scalars[id] = scalar
	}
	return q.Run(ctx, s.Child, sink)
}

// ErrScalarRows is the failure of a scalar subquery with several rows.
var ErrScalarRows = sparkerr.New("SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery that is used as a value gave more than one row.")
