package join

import (
	"context"
	"slices"

	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/vector"
)

// concatenate copies the segments, which cover their chunks, into rows. Workers copy a segment at a time,
// except for nested columns, of which each takes a whole one.
func concatenate(ctx context.Context, q *exec.Query, segments []segment, rows *vector.Batch) error {
	var chunks []*vector.Batch
	starts, chunkNumbers := make([]int, len(segments)), map[*vector.Batch]int{}
	for i, s := range segments {
		if starts[i], rows.N = rows.N, rows.N+s.to-s.from; s.from == 0 {
			chunkNumbers[s.chunk], chunks = len(chunks), append(chunks, s.chunk)
		}
	}
	byteStarts := make([][]int, len(rows.Columns))
	err := q.Parallel(ctx, len(rows.Columns), func(_ context.Context, _, i int) error {
		if column := rows.Columns[i]; column.Kind > vector.Bytes {
			appendNested(column, segments, i, rows.N)
		} else {
			byteStarts[i] = makeRoom(column, chunks, i, rows.N)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return q.Parallel(ctx, len(segments), func(_ context.Context, _, k int) error {
		s := segments[k]
		for i, column := range rows.Columns {
			if column.Kind > vector.Bytes {
				continue
			}
			src, byteStart := s.chunk.Columns[i], byteStarts[i][chunkNumbers[s.chunk]]
			if column.Place(starts[k], src, s.from, s.to, byteStart); s.from == 0 {
				copy(column.Bytes[byteStart:], src.Bytes)
			}
		}
		return nil
	})
}

// makeRoom sizes a column for the i-th of all chunks, and returns where the bytes of each go.
func makeRoom(column *vector.Vector, chunks []*vector.Batch, i, rows int) (byteStarts []int) {
	column.Resize(rows)
	bytes := 0
	for _, chunk := range chunks {
		src := chunk.Columns[i]
		if byteStarts, bytes = append(byteStarts, bytes), bytes+len(src.Bytes); column.Nulls == nil && slices.Contains(src.Nulls, true) {
			column.EnsureNulls()
		}
	}
	column.ReserveBytes(bytes)
	column.Bytes = column.Bytes[:bytes]
	return byteStarts
}

func appendNested(column *vector.Vector, segments []segment, i, rows int) {
	column.Reserve(rows)
	for _, s := range segments {
		column.AppendRange(s.chunk.Columns[i], s.from, s.to)
	}
	if !slices.Contains(column.Nulls, true) {
		column.Nulls = nil
	}
}
