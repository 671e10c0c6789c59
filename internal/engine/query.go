package engine

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/optimizer"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/conf"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/extension"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/names"
	"github.com/kilnsql/kiln/internal/scan"
	"github.com/kilnsql/kiln/internal/scheduler"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// Query is an analyzed plan, which is optimized and planned when first needed. It can run many times.
type Query struct {
	engine           *Engine
	env              *function.Env
	resolver         names.Resolver
	extensions       extension.Set
	parsed, analyzed plan.Node
	// title is the SQL for the log of queries, or empty.
	title string

	// optimized and physical were made of source, which is analyzed with cached tables put in.
	planning  sync.Mutex
	source    plan.Node
	optimized plan.Node
	physical  exec.Operator

	job     atomic.Pointer[scheduler.Job]
	profile atomic.Pointer[exec.Profile]
}

func (s *Session) newQuery(parsed plan.Node) *Query {
	resolver := s.resolver()
	return &Query{engine: s.engine, env: resolver.Env, resolver: resolver, extensions: s.currentExtensions(), parsed: parsed}
}

// Schema returns the columns of the result. A command without results has none.
func (q *Query) Schema() *types.StructType { return expr.Schema(q.analyzed.Output()) }

// Conf returns the settings under which the query was prepared.
func (q *Query) Conf() *conf.Conf { return q.env.Conf }

// IsCommand reports whether the query holds the results of a command that has run.
func (q *Query) IsCommand() bool {
	_, ok := q.parsed.(plan.Command)
	return ok
}

// Analyzed returns the resolved plan.
func (q *Query) Analyzed() plan.Node { return q.analyzed }

// Optimized returns the plan after the optimizer.
func (q *Query) Optimized(ctx context.Context) (plan.Node, error) {
	err := q.plan(ctx)
	return q.optimized, err
}

// Physical returns the operators that run the query.
func (q *Query) Physical(ctx context.Context) (exec.Operator, error) {
	err := q.plan(ctx)
	return q.physical, err
}

// plan makes a plan to show, unless the query has one. It fills no cache.
func (q *Query) plan(ctx context.Context) error {
	q.planning.Lock()
	planned := q.physical != nil
	q.planning.Unlock()
	if planned {
		return nil
	}
	lease := q.newLease()
	defer lease.Release()
	lease.Fill = nil
	source, err := lease.Substitute(ctx, q.analyzed)
	if err == nil {
		_, err = q.adopt(ctx, source)
	}
	return err
}

// adopt makes the query's plans those of source.
func (q *Query) adopt(ctx context.Context, source plan.Node) (exec.Operator, error) {
	q.planning.Lock()
	defer q.planning.Unlock()
	if q.source != source {
		optimized, physical, err := q.planFrom(ctx, source)
		if err != nil {
			return nil, err
		}
		q.source, q.optimized, q.physical = source, optimized, physical
	}
	return q.physical, nil
}

func (q *Query) planFrom(ctx context.Context, source plan.Node) (optimized plan.Node, physical exec.Operator, err error) {
	err = scheduler.Protect(func() (err error) {
		if optimized, err = q.optimize(ctx, source); err == nil {
			physical, err = q.operators(ctx, optimized)
		}
		return err
	})
	return optimized, physical, err
}

// Run passes the result to emit in order, one call at a time, perhaps from several goroutines.
// A batch is not empty, may have a selection and any encoding, and is valid only during the call.
// While emit blocks, the query waits. A cancelled context ends it with the context's cause.
func (q *Query) Run(ctx context.Context, emit func(*vector.Batch) error) error {
	lease := q.newLease()
	defer lease.Release()
	source, err := lease.Substitute(ctx, q.analyzed)
	if err != nil {
		return err
	}
	emitted := false
	err = q.runFrom(ctx, source, func(b *vector.Batch) error {
		emitted = true
		return emit(b)
	})
	if source == q.analyzed || emitted || !sparkerr.Is(err, "UNABLE_TO_ACQUIRE_MEMORY") {
		return err
	}
	// The query needs the memory of the very tables that it reads.
	lease.Release()
	return q.runFrom(ctx, q.analyzed, emit)
}

func (q *Query) runFrom(ctx context.Context, source plan.Node, emit func(*vector.Batch) error) error {
	physical, err := q.adopt(ctx, source)
	if err != nil {
		return err
	}
	return q.execute(ctx, physical, emit)
}

func (q *Query) execute(ctx context.Context, physical exec.Operator, emit func(*vector.Batch) error) error {
	pool := q.engine.memory.Share()
	defer pool.Close()
	workers, leave := q.engine.admit(q.resolver.Session)
	defer leave()
	run := exec.NewQuery(scheduler.NewJob(workers), pool, conf.BatchRows.Get(q.env.Conf))
	run.Configure(q.env.Conf)
	q.job.Store(run.Job)
	defer q.profile.Store(run.Profile())
	end := q.logged(ctx, physical, run)
	err := scheduler.Protect(func() error { return run.RunOrdered(ctx, physical, exec.PushFunc(emit)) })
	end(err)
	return err
}

// Collect returns the whole result as one batch of plain columns.
func (q *Query) Collect(ctx context.Context) (*vector.Batch, error) {
	rows := vector.NewBatchOf(q.Schema())
	return rows, q.Run(ctx, func(b *vector.Batch) error {
		rows.Append(b)
		return nil
	})
}

// Into runs the query, once, with its rows going to a destination.
func (q *Query) Into(ctx context.Context, destination scan.Destination) error {
	q.analyzed = &plan.Write{To: destination, Columns: expr.List(q.analyzed.Output()), Child: q.analyzed}
	_, err := q.Collect(ctx)
	return err
}

// Progress returns the finished and the known tasks of the latest run. Tasks are added as stages start.
func (q *Query) Progress() (done, total int64) {
	if job := q.job.Load(); job != nil {
		return job.Progress()
	}
	return 0, 0
}

// Profile returns the rows and the time of each operator in the last run, or nil before one has ended.
func (q *Query) Profile() *exec.Profile { return q.profile.Load() }

// Explain returns the plan in one of the modes of plan.Explain. Once the query has run, the
// physical plan shows each operator's rows and time.
func (q *Query) Explain(ctx context.Context, mode string) (string, error) {
	if err := q.plan(ctx); err != nil {
		return "", err
	}
	var text strings.Builder
	section := func(title, body string) { text.WriteString("== " + title + " ==\n" + body + "\n") }
	switch mode {
	case "extended":
		section("Parsed Logical Plan", plan.Format(q.parsed))
		section("Analyzed Logical Plan", columnList(q.Schema())+"\n"+plan.Format(q.analyzed))
		section("Optimized Logical Plan", plan.Format(q.optimized))
	case "cost":
		section("Optimized Logical Plan", optimizer.FormatWithEstimates(ctx, q.optimized))
	case "analyze":
		if err := q.Run(ctx, func(*vector.Batch) error { return nil }); err != nil {
			return "", err
		}
	case "", "simple", "formatted":
	default:
		return "", sparkerr.Unsupported("EXPLAIN %s", strings.ToUpper(mode))
	}
	section("Physical Plan", exec.Format(q.physical, q.Profile()))
	if mode == "analyze" {
		section("Parallelism", q.Profile().Parallelism().String()+"\n")
	}
	return text.String(), nil
}

func columnList(schema *types.StructType) string {
	columns := make([]string, len(schema.Fields))
	for i, field := range schema.Fields {
		columns[i] = field.Name + ": " + field.Type.String()
	}
	return strings.Join(columns, ", ")
}
