package jdbc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/kilnsql/kiln/internal/arrowconv"
	"github.com/kilnsql/kiln/internal/datasource/dialect"
	"github.com/kilnsql/kiln/internal/ident"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/source"
	"github.com/kilnsql/kiln/types"
)

const cleanupTimeout = 10 * time.Second

// write stores rows through one connection and one transaction, so it is all or nothing. The old
// rows stay as they are until the last new one has arrived, because the query may be reading them.
type write struct {
	*options
	request source.Write
	conn    dialect.Conn

	batchRows         int
	truncate, cascade bool
	// keys are the positions in the schema of the option upsertKeys.
	keys []int

	// columns has the table's column for each field of the schema. It is nil until a new table is made.
	columns []dialect.Column
	// stage, unless it is empty, is a temporary table that has all the rows.
	stage string
}

func (format) Write(ctx context.Context, request source.Write) error {
	o, err := parseOptions(request.Spec)
	if err == nil {
		err = o.locate(request.Name)
	}
	if err != nil {
		return err
	}
	w := &write{options: o, request: request}
	if err := w.parse(); err != nil {
		return err
	}
	return failure("UNCLASSIFIED", "write "+o.from+", which is unchanged", o.with(ctx, func(conn dialect.Conn) error {
		w.conn = conn
		return w.run(ctx)
	}))
}

func (w *write) parse() error {
	if w.name == nil {
		return invalid("A write needs the name of a table in the option dbtable.")
	}
	if len(w.request.Schema.Fields) == 0 {
		return invalid("A table needs at least one column.")
	}
	w.truncate, w.cascade = w.Bool("truncate", false), w.Bool("cascadeTruncate", false)
	if w.batchRows = w.Int("batchsize", 1000); w.batchRows < 1 {
		w.Reject("batchsize", "at least 1")
	}
	if list, ok := w.Lookup("upsertKeys"); ok {
		for name := range strings.SplitSeq(list, ",") {
			key := w.field(parseName(strings.TrimSpace(name), false).Table())
			if w.keys = append(w.keys, key); key < 0 {
				w.Reject("upsertKeys", "a list of columns that are written")
			}
		}
	}
	return w.Err()
}

func (w *write) run(ctx context.Context) error {
	err := w.match(ctx, w.from)
	switch mode := w.request.Mode; {
	case errors.Is(err, source.ErrNotFound):
		return w.replace(ctx, false)
	case err != nil && !sparkerr.Is(err, "COLUMN_NOT_DEFINED_IN_TABLE"):
		return err
	case mode == source.Ignore:
		return nil
	case mode == source.ErrorIfExists:
		return sparkerr.During(sparkerr.Analyzing, sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS",
			"The table %s already exists. Choose the save mode append, overwrite or ignore.", w.from))
	case mode == source.Overwrite && !w.truncate:
		return w.replace(ctx, true)
	case err != nil:
		return err
	}
	return w.add(ctx, w.request.Mode == source.Overwrite)
}

// match finds a table's column for each field.
func (w *write) match(ctx context.Context, table string) error {
	all, err := w.conn.Describe(ctx, "SELECT * FROM "+table+" WHERE 1 = 0")
	if err != nil {
		return err
	}
	w.columns = nil
	for _, field := range w.request.Schema.Fields {
		column := findColumn(all, field.Name, w.options)
		if column == nil {
			return sparkerr.During(sparkerr.Analyzing, sparkerr.New("COLUMN_NOT_DEFINED_IN_TABLE", "The table %s has no column %s.", w.from, ident.Quote(field.Name)))
		}
		w.columns = append(w.columns, *column)
	}
	return nil
}

func (w *write) names() []string {
	return each(w.columns, func(c dialect.Column) string { return w.Quote(c.Name) })
}

func (w *write) list() string { return strings.Join(w.names(), ", ") }

func scratchName() string { return "kiln_" + strings.ToLower(rand.Text()) }

// add puts the rows into the table that exists, after or in the place of its own.
func (w *write) add(ctx context.Context, clears bool) error {
	staged, needsStage := w.names(), clears || w.keys != nil || w.WriterBlocksReaders
	if w.RefusesLoad != nil {
		refusals, err := firstColumn(ctx, w.conn, w.RefusesLoad(w.name))
		if err != nil {
			return err
		}
		needsStage = needsStage || len(refusals) > 0
		for i, field := range w.request.Schema.Fields {
			if types.IsNumeric(field.Type) && !types.IsIntegral(field.Type) && w.columns[i].Type != nil && types.IsIntegral(w.columns[i].Type) {
				staged[i], needsStage = fmt.Sprintf("CAST(%s AS %s) AS %[1]s", staged[i], w.TypeName(field.Type)), true
			}
		}
	}
	if needsStage {
		if err := w.loadStage(ctx, "AS SELECT "+strings.Join(staged, ", ")+" FROM "+w.from+" WHERE 1 = 0"); err != nil {
			return err
		}
	}
	return w.transaction(ctx, func() error {
		if clears {
			if err := w.conn.Exec(ctx, w.Clear(w.from, w.cascade)); err != nil {
				return err
			}
		} else if w.keys != nil {
			return w.upsert(ctx)
		}
		return w.fill(ctx, w.from)
	})
}

func (w *write) transaction(ctx context.Context, work func() error) error {
	if err := w.conn.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return w.commit(ctx, "COMMIT")
}

// commit runs the statement that makes the rows visible. If its answer is lost, so is its outcome.
func (w *write) commit(ctx context.Context, statement string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	err := w.conn.Exec(ctx, statement)
	if err != nil && w.conn.Exec(ctx, "ROLLBACK") != nil {
		return sparkerr.New("FAILED_JDBC.UNCLASSIFIED",
			"The connection was lost during the commit, so %s has either all of the rows or none. Look before writing again: %w", w.from, err)
	}
	return err
}

func (w *write) loadStage(ctx context.Context, definition string) error {
	stage := w.Quote(scratchName())
	err := execAll(ctx, w.conn, "CREATE TEMPORARY TABLE "+stage+" "+definition, "BEGIN")
	if err == nil {
		err = w.fill(ctx, stage)
	}
	if err == nil {
		err = w.conn.Exec(ctx, "COMMIT")
	}
	if w.stage = stage; err == nil && w.keys != nil {
		err = w.checkKeys(ctx)
	}
	return err
}

// fill adds the rows to a table: from the stage if there is one, and otherwise from the query.
func (w *write) fill(ctx context.Context, table string) error {
	if w.stage != "" {
		return w.conn.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s", table, w.list(), w.stage))
	}
	if w.columns == nil {
		if err := w.match(ctx, table); err != nil {
			return err
		}
	}
	load := dialect.Load{Into: table + " (" + w.list() + ")", BatchRows: w.batchRows, Rows: w.batches}
	for i, field := range w.request.Schema.Fields {
		encode := w.Encoder(field.Type, w.columns[i], w.target.Zone)
		if field.Type != types.Null && (encode == nil || w.TypeName(field.Type) == "") {
			return unstorable(field)
		}
		load.Encoders = append(load.Encoders, encode)
	}
	return w.conn.Load(ctx, load)
}

func (w *write) batches(ctx context.Context, emit func(*vector.Batch) error) error {
	batch := vector.NewBatchOf(w.request.Schema)
	return w.request.Rows(ctx, func(record arrow.RecordBatch) error {
		batch.Reset()
		arrowconv.AppendRecord(batch, record)
		return emit(batch)
	})
}
