package join

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/memory"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

const (
	owner = "A hash join"
	// chunkRows is the size of the pieces in which rows wait, so that no buffer is copied to grow.
	chunkRows = 8 * vector.BatchRows
	// maxTableRows lets an int32 number the rows, though each worker passes its share by a batch or two.
	maxTableRows = math.MaxInt32 / 16 * 15
)

// segment is rows of one morsel that lie together in a chunk.
type segment struct {
	morsel   exec.Morsel
	chunk    *vector.Batch
	from, to int
}

// collector keeps one worker's share of the build side.
type collector struct {
	*scatterer
	// full is shared by the collectors, and set once the side has proved too large for memory.
	full     *atomic.Bool
	types    []types.DataType
	held     *memory.Reservation
	morsel   exec.Morsel
	chunk    *vector.Batch
	segments []segment
	// bytes and rows sum up the chunks.
	bytes, rows int64
}

func (c *collector) Begin(_ context.Context, m exec.Morsel) { c.morsel = m }

func (c *collector) Push(b *vector.Batch) error {
	if c.full.Load() {
		if err := c.spillChunks(); err != nil {
			return err
		}
		return c.scatterer.Push(b)
	}
	columns, err := c.program.Eval(b)
	if err != nil {
		return err
	}
	var before int64
	if c.chunk == nil || c.chunk.N+b.Len() > chunkRows {
		c.startChunk()
	} else {
		before = c.chunk.Size()
	}
	if n := len(c.segments); n == 0 || c.segments[n-1].morsel != c.morsel || c.segments[n-1].chunk != c.chunk {
		c.segments = append(c.segments, segment{morsel: c.morsel, chunk: c.chunk, from: c.chunk.N})
	}
	c.chunk.Append(&vector.Batch{Columns: columns, N: b.Len()})
	c.segments[len(c.segments)-1].to = c.chunk.N
	c.bytes, c.rows = c.bytes+c.chunk.Size()-before, c.rows+int64(b.Len())
	// The chunks will be copied into one, and that will be indexed.
	c.held.Force(c.bytes + max(c.bytes, c.rows*indexBytesPerRow))
	if !c.budget.Allows(0) || c.rows > maxTableRows/int64(c.q.Workers()) {
		c.full.Store(true)
	}
	return nil
}

// spillChunks moves the rows that are in memory to disk.
func (c *collector) spillChunks() error {
	var window vector.Batch
	for i, s := range c.segments {
		for from := s.from; from < s.to; from += window.N {
			window.View(s.chunk, from, min(s.to, from+c.q.BatchRows))
			if err := c.add(&window); err != nil {
				return err
			}
		}
		c.segments[i].chunk = nil
	}
	c.chunk, c.segments = nil, nil
	c.held.Release()
	return nil
}

// startChunk lets the first chunk grow by itself, since most build sides are small.
func (c *collector) startChunk() {
	last := c.chunk
	c.chunk = vector.NewBatch(c.types...)
	if last != nil {
		for i, column := range c.chunk.Columns {
			column.Reserve(chunkRows)
			column.ReserveBytes(len(last.Columns[i].Bytes) * 9 / 8)
		}
	}
}

// collect returns the stored values of the build side: in order in memory, or else on disk.
func (r *run) collect(ctx context.Context) (*vector.Batch, *spilledSide, error) {
	var full atomic.Bool
	side, collectors := r.newSpilledSide(r.stored, 0), make([]collector, r.q.Workers())
	for i := range collectors {
		collectors[i] = collector{scatterer: &side.scatterers[i], full: &full, types: expr.Types(r.stored.values), held: r.budget.Reserve(owner)}
		defer collectors[i].held.Release()
	}
	err := r.q.Run(ctx, r.Build, func(worker int) (_ exec.Consumer, err error) {
		collectors[worker].program, err = r.q.Compile(worker, r.Build.Output(), r.stored.values...)
		return &collectors[worker], err
	})
	if err != nil {
		return nil, nil, err
	}
	if full.Load() {
		err := r.q.Parallel(ctx, len(collectors), func(_ context.Context, _, i int) error { return collectors[i].spillChunks() })
		if err == nil {
			err = side.finish()
		}
		return nil, side, err
	}
	var segments []segment
	for _, c := range collectors {
		segments = append(segments, c.segments...)
	}
	slices.SortStableFunc(segments, func(a, b segment) int { return a.morsel.Compare(b.morsel) })
	rows := vector.NewBatch(expr.Types(r.stored.values)...)
	return rows, nil, concatenate(ctx, r.q, segments, rows)
}
