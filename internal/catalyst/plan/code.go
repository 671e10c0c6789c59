package plan

import (
	"context"
	"iter"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/vector"
)

// MapPartitions passes each partition of its input through a user's code. Its Columns are all new.
type MapPartitions struct {
	Name string
	Code PartitionFunc `plan:"-"`
	// Identity is equal for two nodes only if their Code does the same.
	Identity string `plan:"-"`
	// IsSource is set where Code reads a data source called Name, and Child only tells it the partitions.
	IsSource bool `plan:"-"`
	Columns  []*expr.Attribute
	Child    Node
}

// PartitionFunc turns the batches of one partition into others. Partitions run concurrently.
// A batch of the input is valid until the next; one given to emit has no selection, and is not kept.
// Only the goroutine that runs the function may take its input or emit.
type PartitionFunc func(ctx context.Context, partition int, input iter.Seq[*vector.Batch], emit func(*vector.Batch) error) error

func (n *MapPartitions) Output() []*expr.Attribute { return n.Columns }

// CallOut joins each input row with what the [expr.Stream] of a call gives for it: one value, or
// the rows of a table function. The stream may keep state, so no filter passes it. It is always resolved.
type CallOut struct {
	// Call is an *expr.Call.
	Call    expr.Expr
	Columns []*expr.Attribute
	Child   Node
}

func (n *CallOut) Output() []*expr.Attribute { return slices.Concat(n.Child.Output(), n.Columns) }
