package jdbc

import (
	"context"
	"errors"
	"fmt"

	"github.com/kilnsql/kiln/internal/datasource/dialect"
	"github.com/kilnsql/kiln/internal/sparkerr"
)

// replace fills a new table under another name, and then gives it the right one.
func (w *write) replace(ctx context.Context, exists bool) error {
	w.columns = nil
	definitions, err := w.definitions()
	if err != nil {
		return err
	}
	if w.keys != nil || w.WriterBlocksReaders {
		if err := w.loadStage(ctx, definitions); err != nil {
			return err
		}
	}
	fresh := w.Quote(w.name.Sibling(scratchName())...)
	create := "CREATE TABLE " + fresh + " " + definitions + " " + w.String("createTableOptions", "")
	if w.CommitsDDL {
		return w.replaceByRenaming(ctx, create, fresh, exists)
	}
	return w.transaction(ctx, func() error {
		err := w.conn.Exec(ctx, create)
		if err == nil {
			err = w.fill(ctx, fresh)
		}
		if err == nil && exists {
			err = w.conn.Exec(ctx, "DROP TABLE "+w.from)
		}
		if err != nil {
			return err
		}
		return w.conn.Exec(ctx, "ALTER TABLE "+fresh+" RENAME TO "+w.Quote(w.name.Table()))
	})
}

// replaceByRenaming is replace for a database whose only atomic DDL is a rename of several tables.
func (w *write) replaceByRenaming(ctx context.Context, create, fresh string, exists bool) (err error) {
	if err := w.conn.Exec(ctx, create); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.discard(ctx, fresh))
		}
	}()
	err = w.conn.Exec(ctx, "BEGIN")
	if err == nil {
		err = w.fill(ctx, fresh)
	}
	if err == nil {
		err = w.conn.Exec(ctx, "COMMIT")
	}
	if err != nil {
		return err
	}
	if !exists {
		return w.commit(ctx, "RENAME TABLE "+fresh+" TO "+w.from)
	}
	old := w.Quote(w.name.Sibling(scratchName())...)
	swap := func(out, in string) string {
		return fmt.Sprintf("RENAME TABLE %[1]s TO %[2]s, %[3]s TO %[1]s", w.from, out, in)
	}
	if err := w.commit(ctx, swap(old, fresh)); err != nil {
		return err
	}
	// A foreign key follows the old table, and forbids the drop.
	if err = w.conn.Exec(ctx, "DROP TABLE "+old); err != nil && w.conn.Exec(ctx, swap(fresh, old)) != nil {
		return sparkerr.New("FAILED_JDBC.DROP_TABLE", "%s has the new rows, but its old ones may be left in %s: %w", w.from, old, err)
	}
	return err
}

// discard drops a table through a new connection, since the write's own may be broken or hold a lock.
func (w *write) discard(ctx context.Context, table string) error {
	_ = w.conn.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	return w.with(ctx, func(conn dialect.Conn) error { return conn.Exec(ctx, "DROP TABLE IF EXISTS "+table) })
}
