package parquet

import (
	"context"
	"io"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/format/files"
	"github.com/kilnsql/kiln/internal/scan"
	"github.com/kilnsql/kiln/internal/scheduler"
	"github.com/kilnsql/kiln/internal/vector"
)

// maxSplitRows lets several workers share a row group that is much larger.
const maxSplitRows = 256 * vector.BatchRows

// rowRange is the rows of a row group in [start, end).
type rowRange struct{ start, end int64 }

func (f *format) Splits(ctx context.Context, file *files.File, request *files.Request) (splits []files.Split, err error) {
	footer, err := f.footerOf(ctx, file)
	if err != nil {
		return nil, err
	}
	columns, err := f.bind(footer, fieldsOf(request))
	if err != nil {
		return nil, err
	}
	// Only flat columns reach the middle of a row group without decoding the start.
	seeks := !slices.ContainsFunc(columns, func(c column) bool { return c.shape != nil && !c.isFlat() })
	wanted := make([][]rowRange, len(footer.groups))
	err = file.With(ctx, func(contents io.ReaderAt) error {
		job := scheduler.NewJob(max(1, request.Workers))
		pruners := slices.Repeat([]pruner{{file: contents, columns: columns, canSkip: request.CanSkip, filtered: filteredColumns(request)}}, job.Workers())
		prunes := useStats.Get(f.conf)
		return job.Stage(ctx, len(wanted), func(_ context.Context, worker, i int) error {
			if wanted[i] = []rowRange{{0, footer.groups[i].rows}}; prunes {
				wanted[i] = pruners[worker].wantedRows(&footer.groups[i])
			}
			return nil
		})
	})
	for i, ranges := range wanted {
		for _, rows := range ranges {
			splits = appendSplits(splits, file, footer.groups[i].first, rows, seeks)
		}
	}
	return splits, err
}

func appendSplits(splits []files.Split, file *files.File, first int64, rows rowRange, seeks bool) []files.Split {
	const maxParts = 64
	size := rows.end - rows.start
	if parts := min(size/maxSplitRows, maxParts); seeks && parts > 1 {
		size = (size/parts/vector.BatchRows + 1) * vector.BatchRows
	}
	for start := rows.start; start < rows.end; start += size {
		splits = append(splits, files.Split{File: file, Start: first + start, End: first + min(start+size, rows.end)})
	}
	return splits
}

// filteredColumns returns the positions in a request of the columns that its filters mention.
func filteredColumns(request *files.Request) (positions []int) {
	mentioned := expr.References(request.Filters...)
	for i, attribute := range request.Output {
		if mentioned.Touches(attribute) {
			positions = append(positions, i)
		}
	}
	return positions
}

// pruner finds the rows of one file that statistics do not rule out.
type pruner struct {
	file     io.ReaderAt
	columns  []column
	filtered []int
	canSkip  func(bounds func(column int) scan.Bounds) bool
	decoder  boundsDecoder
}

func (p *pruner) wantedRows(group *rowGroup) []rowRange {
	if group.rows == 0 || p.canSkip(func(i int) scan.Bounds { return p.decoder.ofChunk(p.columns[i], group) }) {
		return nil
	}
	wanted := []rowRange{{0, group.rows}}
	for _, i := range p.filtered {
		if !p.columns[i].isFlat() {
			continue
		}
		for _, page := range readPageIndex(p.file, &group.chunks[p.columns[i].leaf.column], group.rows) {
			bounds := p.decoder.decode(p.columns[i].leaf, page.stats, page.rows.end-page.rows.start)
			if p.canSkip(func(other int) scan.Bounds {
				if other == i {
					return bounds
				}
				return scan.Bounds{}
			}) {
				wanted = without(wanted, page.rows)
			}
		}
	}
	return wanted
}

func without(ranges []rowRange, gap rowRange) (rest []rowRange) {
	for _, r := range ranges {
		if r.start < gap.start {
			rest = append(rest, rowRange{r.start, min(r.end, gap.start)})
		}
		if r.end > gap.end {
			rest = append(rest, rowRange{max(r.start, gap.end), r.end})
		}
	}
	return rest
}

// indexedPage is what a chunk's indexes say of one of its pages.
type indexedPage struct {
	rows  rowRange
	stats statistics
}

// readPageIndex returns nothing if the indexes are absent, or make no sense.
func readPageIndex(file io.ReaderAt, c *chunk, rows int64) []indexedPage {
	const maxIndexBytes = 1 << 20
	if min(c.columnIndex.size, c.offsetIndex.size) == 0 || max(c.columnIndex.size, c.offsetIndex.size) > maxIndexBytes {
		return nil
	}
	offsets, bounds := make([]byte, c.offsetIndex.size), make([]byte, c.columnIndex.size)
	if readAt(file, offsets, c.offsetIndex.offset) != nil || readAt(file, bounds, c.columnIndex.offset) != nil {
		return nil
	}
	t := newThrift(offsets)
	pages := t.pageLocations(rows)
	if t.err != nil || slices.ContainsFunc(pages, func(p indexedPage) bool { return p.rows.start >= p.rows.end }) {
		return nil
	}
	t = newThrift(bounds)
	if t.pageStatistics(pages); t.err != nil {
		return nil
	}
	return pages
}

func (t *thrift) pageLocations(rows int64) (pages []indexedPage) {
	for id := range t.fields() {
		if id != 1 {
			continue
		}
		for range t.elements() {
			page := indexedPage{rows: rowRange{end: rows}, stats: statistics{nulls: -1}}
			for id := range t.fields() {
				if id == 3 {
					page.rows.start = t.int64()
				}
			}
			if len(pages) > 0 {
				pages[len(pages)-1].rows.end = page.rows.start
			}
			pages = append(pages, page)
		}
	}
	return pages
}

// pageStatistics reads a column index. A page of NULLs is known by its count of them, because some
// writers flag pages as such when they only lack statistics.
func (t *thrift) pageStatistics(pages []indexedPage) {
	unbounded := make([]bool, len(pages))
	for id := range t.fields() {
		if id != 1 && id != 2 && id != 3 && id != 5 {
			continue
		}
		for i := range t.elements() {
			switch {
			case i >= len(pages):
				t.fail(errThriftInvalid)
			case id == 1:
				unbounded[i] = t.bool()
			case id == 5:
				pages[i].stats.nulls = t.int64()
			case unbounded[i]:
			case id == 2:
				pages[i].stats.min = t.bytes()
			case id == 3:
				pages[i].stats.max = t.bytes()
			}
		}
	}
}
