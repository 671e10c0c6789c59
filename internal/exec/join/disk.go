package join

import (
	"context"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/spill"
	"github.com/kilnsql/kiln/internal/vector"
)

// diskJoin joins rows that have been spilled. All workers probe one table at a time, so a key with
// most of the probe side keeps none idle.
type diskJoin struct {
	*run
	buildRows, probeRows layout
	sink                 exec.Sink
}

func (r *run) joinOnDisk(ctx context.Context, build *spilledSide, sink exec.Sink) error {
	r.buildHasRows = true
	r.buildHasNull = r.NullAware && build.rangeOf(0).hasNull
	if err := r.q.Parallel(ctx, 1, func(ctx context.Context, _, _ int) error { return r.publishFromDisk(ctx, build) }); err != nil {
		return err
	}
	probe, err := r.spill(ctx, r.Probe, r.layOut(r.Probe, r.probeKeys), 0)
	if err != nil {
		return err
	}
	d := &diskJoin{run: r, buildRows: build.onDisk(), probeRows: probe.onDisk(), sink: sink}
	r.probeColumns = d.probeRows.payload
	for i, key := range r.Keys {
		r.probeKeys[i] = r.probeColumns[probe.keys[i]]
		r.q.Withdraw(key.Filter)
	}
	r.held.Release()
	return d.joinSides(ctx, build, probe)
}

// publishFromDisk gives the scans their filters, which keep the rows that they drop off the disk too.
func (r *run) publishFromDisk(ctx context.Context, build *spilledSide) error {
	var all spill.Rows
	for i := range build.parts {
		all.Append(&build.parts[i])
	}
	reader, mostBytes := spill.NewReader(expr.Types(build.values)), r.budget.Bytes()/4/int64(max(1, len(r.Keys)))
	var size int64
	for i, key := range r.Keys {
		if key.Filter == nil {
			continue
		}
		set, space := &keySet{nullSafe: []bool{false}}, new(scratch)
		if kernel.IsInteger(vector.KindOf(key.Build.Type())) {
			set.chooseDigits([]keyRange{build.rangeOf(i)})
		}
		set.allocate(all.N, mostBytes)
		size += set.size()
		r.held.Force(size)
		err := reader.Each(&all, 0, all.N, func(b *vector.Batch) error {
			set.add(set.words(b.Columns[build.keys[i]:][:1], b.N, space))
			return context.Cause(ctx)
		})
		if err != nil {
			return err
		}
		r.q.Publish(key.Filter, set.values(key.Build.Type()))
	}
	return nil
}

func (s *spilledSide) rangeOf(key int) keyRange {
	all := emptyRange
	for _, worker := range s.scatterers {
		all.include(worker.ranges[key])
	}
	return all
}

// fits reports whether a table of this many rows and bytes leaves room for its index. A partition's
// keys are sparse, and so may have the largest of bitmaps.
func (d *diskJoin) fits(rows int, bytes int64) bool {
	return rows <= maxTableRows && bytes+int64(rows)*(indexBytesPerRow+bitsPerKey/8) <= d.budget.Bytes()
}

// joinSides joins as many partitions at a time as fit.
func (d *diskJoin) joinSides(ctx context.Context, build, probe *spilledSide) error {
	defer build.close()
	defer probe.close()
	total := 0
	for _, part := range build.parts {
		total += part.N
	}
	for next := 0; next < len(build.parts); {
		var b, p spill.Rows
		for first := next; next < len(build.parts) && (next == first || d.fits(b.N+build.parts[next].N, b.Bytes+build.parts[next].Bytes)); next++ {
			b.Append(&build.parts[next])
			p.Append(&probe.parts[next])
		}
		var err error
		switch {
		case b.N == 0 && d.DropsUnmatchedProbeRows(), p.N == 0 && (d.buildFate == dropped || d.buildFate == keptIfMatched):
		case b.Chunks() <= 1 || d.fits(b.N, b.Bytes):
			err = d.joinBlock(ctx, &b, &p)
		case b.N > total/4*3: // Most of the rows have one key.
			err = d.joinInBlocks(ctx, &b, &p)
		default:
			err = d.split(ctx, &b, &p, build.by.Level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *diskJoin) split(ctx context.Context, b, p *spill.Rows, level int) error {
	return d.q.Then(func() error {
		build, err := d.spill(ctx, &exec.Spilled{Columns: d.buildRows.payload, Rows: b}, d.buildRows, level)
		if err != nil {
			return err
		}
		probe, err := d.spill(ctx, &exec.Spilled{Columns: d.probeRows.payload, Rows: p}, d.probeRows, level)
		if err != nil {
			return err
		}
		return d.joinSides(ctx, build, probe)
	})
}

// joinInBlocks runs all probe rows past each block of the build rows.
func (d *diskJoin) joinInBlocks(ctx context.Context, b, p *spill.Rows) error {
	if d.probeFate != dropped {
		d.earlier = &earlierBlocks{matched: newRowSet(p.N), unknown: newRowSet(p.N)}
		held := d.budget.Reserve(owner)
		held.Force(int64(p.N / 4))
		defer held.Release()
		defer func() { d.earlier = nil }()
	}
	for next := 0; next < b.Chunks(); {
		first := next
		rowsBefore, bytesBefore := b.Before(first)
		for next++; next < b.Chunks(); next++ {
			if rows, bytes := b.Before(next + 1); !d.fits(rows-rowsBefore, bytes-bytesBefore) {
				break
			}
		}
		var block spill.Rows
		if block.AppendChunks(b, first, next); d.earlier != nil {
			d.earlier.atLast = next == b.Chunks()
		}
		if err := d.joinBlock(ctx, &block, p); err != nil {
			return err
		}
	}
	return nil
}

// joinBlock joins build rows that fit in memory.
func (d *diskJoin) joinBlock(ctx context.Context, b, p *spill.Rows) error {
	defer d.held.Release()
	defer func() { d.table = nil }()
	var rows *vector.Batch
	err := d.q.Parallel(ctx, 1, func(context.Context, int, int) (err error) {
		rows, err = spill.Load(b, expr.Types(d.buildRows.values))
		return err
	})
	if err == nil {
		err = d.index(ctx, rows)
	}
	if err != nil {
		return err
	}
	return d.q.Then(func() error {
		return d.probe(ctx, &exec.Spilled{Columns: d.probeColumns, Rows: p, Numbered: d.earlier != nil}, d.sink)
	})
}

// earlierBlocks remembers what each probe row has found so far. The last column of a batch numbers its rows.
type earlierBlocks struct {
	matched, unknown rowSet
	// atLast is set for the last block, after which the fate of each probe row is known.
	atLast bool
}

func (e *earlierBlocks) hasMore() bool { return e != nil && !e.atLast }

func firstNumber(b *vector.Batch) int {
	return int(vector.Values[int64](b.Columns[len(b.Columns)-1])[0])
}

func (e *earlierBlocks) recall(b *vector.Batch, matched *vector.Vector) {
	first, values := firstNumber(b), vector.Values[bool](matched)
	for i := range values {
		if values[i] = e.matched.has(first + i); e.unknown.has(first + i) {
			matched.SetNull(i)
		}
	}
}

func (e *earlierBlocks) remember(b *vector.Batch, matched *vector.Vector) {
	first := firstNumber(b)
	for i, found := range vector.Values[bool](matched) {
		if found {
			e.matched.add(first + i)
		} else if matched.IsNull(i) {
			e.unknown.add(first + i)
		}
	}
}
