package expr

import (
	"context"

	"slices"

	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// Call is a resolved call of a scalar function or operator.
type Call struct {
	// Name and Variant, with the arguments and the type, decide whether two calls are the same.
	Name string
	// Variant spells out whatever else the kernel depends on, such as a constant that is not in Args.
	Variant   string
	Args      []Expr
	DataType  types.DataType
	MayBeNull bool
	Impl      *Impl
	// SQL returns the column name. The registry sets it.
	SQL func() string
}

func (e *Call) Type() types.DataType { return e.DataType }
func (e *Call) Nullable() bool {
	return e.MayBeNull || e.Impl.Nulls != SeeNulls && slices.ContainsFunc(e.Args, func(arg Expr) bool {
		_, isLambda := arg.(*Lambda) // A lambda's NULLs go inside the result.
		return !isLambda && arg.Nullable()
	})
}

// Kernel computes n rows into out, which is empty and plain, with the call's type. It leaves out
// flat, with n slots. It may narrow out, and may borrow from args, which it must not change.
// Each argument is plain and has n slots, unless the Impl says otherwise. n is never zero.
type Kernel func(out *vector.Vector, args []*vector.Vector, n int) error

// NullHandling says who deals with NULL arguments.
type NullHandling uint8

const (
	// SkipNulls gives NULL for a row with a NULL argument. The kernel never sees that row.
	SkipNulls NullHandling = iota
	// MaskNulls gives the same answers, but first tries the kernel on the leftovers in NULL slots,
	// which is faster for arithmetic. If that fails, the evaluator runs it again without them.
	MaskNulls
	// SeeNulls leaves NULLs to the kernel.
	SeeNulls
)

// Impl is how a call is computed. The evaluator folds constants, runs a kernel once for each
// dictionary entry, and applies selections, so that kernels are plain loops.
type Impl struct {
	// New returns a kernel for one worker, so it may keep scratch space and caches.
	New   func(Task) Kernel
	Nulls NullHandling
	// TakesConstants passes constant arguments as they are, with one slot.
	TakesConstants bool
	// TakesNarrow passes narrow decimal arguments as they are.
	TakesNarrow bool
	// DivisorFirst computes the second argument before the first, which then cannot fail where that is NULL.
	DivisorFirst bool
	// Nondeterministic calls are never folded, shared or moved.
	Nondeterministic bool
	// External calls leave the process, so they are not folded while a query is planned.
	External bool
	// Stream, if set, is the better way to compute the call, where it has an operator to itself.
	Stream *Stream
	// NeverFails lets the optimizer evaluate the call on rows that the query would not give it.
	NeverFails bool
}

// Stateless returns an Impl.New for a kernel that workers can share.
func Stateless(kernel Kernel) func(Task) Kernel { return func(Task) Kernel { return kernel } }

// Task is what a kernel knows of its surroundings.
type Task struct {
	// Lambdas has a closure for each argument that is a [Lambda]. Those arguments are nil vectors.
	Lambdas []Closure
	// Partition returns the number of the partition that the current batch is from.
	Partition func() int
	// Context returns the context of the current batch, for a kernel that waits.
	Context func() context.Context
}

// Closure evaluates a lambda len(rows) times. Slot i of each flat vector in params is a parameter
// of evaluation i, and rows[i] is the row of the kernel's arguments that it belongs to. Params
// that the lambda does not declare are ignored. The result is plain and lasts until the next call.
type Closure func(params []*vector.Vector, rows []int32) (*vector.Vector, error)

// Aggregate is a resolved call of an aggregate function.
type Aggregate struct {
	Name, Variant string
	Args          []Expr
	// Filter is the condition of FILTER (WHERE …), or nil.
	Filter    Expr
	Distinct  bool
	DataType  types.DataType
	MayBeNull bool
	Impl      *AggregateImpl
	SQL       func() string
}

func (e *Aggregate) Type() types.DataType { return e.DataType }
func (e *Aggregate) Nullable() bool       { return e.MayBeNull }

// AggregateImpl is how an aggregate is computed.
type AggregateImpl struct {
	New func() Accumulator
	// NewWaiting, if set, is New for an accumulator that waits for its results, and so needs a context.
	NewWaiting func(func() context.Context) Accumulator
	// TakesNarrow passes narrow decimal arguments as they are.
	TakesNarrow bool
	// OrderSensitive aggregates, such as first and collect_list, see their rows in input order.
	OrderSensitive bool
	// IgnoresDuplicates aggregates, such as max, give the same answer with and without DISTINCT.
	IgnoresDuplicates bool
	// Combine, if set, gives exactly the aggregate's result from its results for any parts of the rows.
	Combine func() Accumulator
	// NeedsRows aggregates make a query without keys give no row, and not one, for an empty input.
	NeedsRows bool
}

// Within returns the implementation for a query that may be cancelled.
func (impl *AggregateImpl) Within(current func() context.Context) *AggregateImpl {
	if impl.NewWaiting == nil {
		return impl
	}
	bound := *impl
	bound.New = func() Accumulator { return impl.NewWaiting(current) }
	return &bound
}

// Accumulator holds the states of one aggregate for groups that are numbered from zero.
type Accumulator interface {
	// Grow extends the states to this many groups. New groups have seen no rows.
	Grow(groups int)
	// Update adds row i of args, which are plain and have n slots, to the group groups[i].
	// With nil groups it adds all n rows to group 0.
	Update(groups []uint32, args []*vector.Vector, n int) error
	// Merge adds the state from[i] of other, whose rows come later, to the state to[i].
	// It does not change other, which may be the accumulator itself, and shares no memory with it.
	Merge(other Accumulator, from, to []uint32) error
	// Result computes the groups in [start, start+n) into out, as a Kernel does.
	// It leaves the states fit for more updates. Calls for distinct groups may be concurrent.
	Result(out *vector.Vector, start, n int) error
	// Size returns the bytes of memory held, in constant time.
	Size() int64
}

// Storable is an [Accumulator] whose states can be kept as bytes, as a stream keeps them between batches.
type Storable interface {
	Accumulator
	// Save appends the state of a group.
	Save(group uint32, to []byte) []byte
	// Load replaces the state of a group by one that was saved. It does not keep the bytes.
	Load(group uint32, from []byte)
}

// Generator is a resolved call of a function that gives any number of rows, such as explode.
// It stands for the rows of an array of structs, which Rows computes.
type Generator struct {
	Name string
	// Rows is an ARRAY<STRUCT>. Its fields are the output columns, with their default names.
	Rows Expr
	// Outer gives one row of NULLs where there would be none.
	Outer bool
	SQL   func() string
}

func (e *Generator) Type() types.DataType { return e.Rows.Type() }
func (e *Generator) Nullable() bool       { return e.Rows.Nullable() }

// Schema returns the generator's output columns.
func (e *Generator) Schema() *types.StructType {
	return e.Rows.Type().(*types.ArrayType).Element.(*types.StructType)
}
