package join

import (
	"context"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/eval"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/spill"
	"github.com/kilnsql/kiln/internal/vector"
)

// spilledSide is rows of one side of the join, in partitions on disk.
type spilledSide struct {
	layout
	by         spill.Partitioning
	scatterers []scatterer
	// parts is set by finish.
	parts []spill.Rows
}

func (r *run) newSpilledSide(l layout, level int) *spilledSide {
	side := &spilledSide{layout: l, by: r.budget.Partitioning(level)}
	side.scatterers = slices.Repeat([]scatterer{{run: r, side: side}}, r.q.Workers())
	return side
}

// spill puts the rows of op on disk.
func (r *run) spill(ctx context.Context, op exec.Operator, l layout, level int) (*spilledSide, error) {
	side := r.newSpilledSide(l, level)
	err := r.q.Run(ctx, op, func(worker int) (_ exec.Consumer, err error) {
		side.scatterers[worker].program, err = r.q.Compile(worker, op.Output(), l.values...)
		return &side.scatterers[worker], err
	})
	if err != nil {
		return nil, err
	}
	return side, side.finish()
}

func (s *spilledSide) finish() error {
	s.scatterers = slices.DeleteFunc(s.scatterers, func(worker scatterer) bool { return worker.scatter == nil })
	s.parts = make([]spill.Rows, s.by.Count)
	for _, worker := range s.scatterers {
		if err := worker.scatter.Flush(); err != nil {
			return err
		}
		for i := range s.parts {
			s.parts[i].Append(&worker.scatter.Parts[i])
		}
	}
	return nil
}

// close frees the disk.
func (s *spilledSide) close() {
	for _, worker := range s.scatterers {
		worker.writer.Close()
	}
}

// onDisk returns the layout of rows that are read back, whose values are all columns.
func (l layout) onDisk() layout {
	columns := slices.Clone(l.payload)
	for _, key := range l.values[len(columns):] {
		columns = append(columns, expr.NewAttribute("key", key.Type(), true))
	}
	return layout{values: expr.List(columns), payload: columns, keys: l.keys}
}

// scatterer puts one worker's rows in the partitions of their keys.
type scatterer struct {
	*run
	side    *spilledSide
	program *eval.Program
	// These are nil until the first row.
	writer  *spill.Writer
	scatter *spill.Scatter
	ranges  []keyRange

	keys     []*vector.Vector
	plain    []vector.Vector
	hashes   []uint64
	integers []int64
}

func (s *scatterer) Begin(context.Context, exec.Morsel) {}
func (s *scatterer) End() error                         { return nil }

func (s *scatterer) Push(b *vector.Batch) error {
	values, err := s.program.Eval(b)
	if err != nil {
		return err
	}
	return s.add(&vector.Batch{Columns: values, N: b.Len()})
}

func (s *scatterer) add(values *vector.Batch) error {
	if count := len(s.side.keys); s.scatter == nil {
		s.writer = s.budget.NewWriter()
		s.scatter, s.keys, s.plain = spill.NewScatter(s.writer, s.side.by), make([]*vector.Vector, count), make([]vector.Vector, count)
		s.ranges = slices.Repeat([]keyRange{emptyRange}, count)
	}
	for i, column := range s.side.keys {
		s.keys[i] = vector.Plain(&s.plain[i], values.Columns[column], values.N)
		s.ranges[i].include(rangeOf(s.keys[i], &s.integers))
	}
	s.hashes = kernel.Hash(s.hashes, s.keys, values.N)
	return s.scatter.Add(values, s.hashes)
}
