// Package script pipes rows through the command of SELECT TRANSFORM … USING.
package script

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/conf"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// Enabled is fixed when the engine starts, so that a client cannot turn it on.
var Enabled = conf.Bool("kiln.scripts.enabled", true, "SELECT TRANSFORM may run commands. It is off in kiln serve unless --conf sets it, and no session can change it.")

const (
	null      = `\N`
	maxLine   = 128 << 20
	batchRows = 1024
)

// Pipe returns the code that runs a command for each partition of STRING columns, and gives so many of them.
func Pipe(s *plan.Script, columns int) plan.PartitionFunc {
	return func(ctx context.Context, _ int, input iter.Seq[*vector.Batch], emit func(*vector.Batch) error) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		process, complaints := exec.CommandContext(ctx, "bash", "-c", s.Command), &tail{}
		process.Stderr, process.WaitDelay = complaints, time.Second
		stdin, err := process.StdinPipe()
		stdout, other := process.StdoutPipe()
		if err := cmp.Or(err, other); err != nil {
			return err
		}
		if err := process.Start(); err != nil {
			return sparkerr.New("_LEGACY_ERROR_TEMP_2264", "The script cannot start: %w", err)
		}
		// A child of the script may hold the pipes open after the script is killed.
		context.AfterFunc(ctx, func() { stdin.Close(); stdout.Close() })
		wait := sync.OnceValue(process.Wait)
		defer func() { stop(); _ = wait() }() // The input or emit may panic.
		out := output{batches: make(chan *vector.Batch), emit: emit}
		go out.read(ctx, bufio.NewScanner(stdout), s.OutputDelimiter, columns)
		if err = out.feed(stdin, s.InputDelimiter, input); err != nil {
			stop()
		}
		if failure := wait(); failure != nil && err == nil {
			err = cmp.Or(context.Cause(ctx), error(sparkerr.New("_LEGACY_ERROR_TEMP_2264", "The script failed with %v. It said: %s", failure, complaints.text)))
		}
		return err
	}
}

// output is what a script prints. A goroutine reads it, but only the worker may emit it.
type output struct {
	batches chan *vector.Batch
	// err is set before batches is closed.
	err  error
	emit func(*vector.Batch) error
}

// feed writes the input, and meanwhile emits the output, to its end. It stops writing if the script stops reading, as head may.
func (o *output) feed(stdin io.WriteCloser, delimiter string, input iter.Seq[*vector.Batch]) error {
	var text []byte
	batches, written := o.batches, make(chan bool, 1)
writing:
	for b := range input {
		text = appendLines(text[:0], b, delimiter)
		go func() {
			_, err := stdin.Write(text)
			written <- err == nil
		}()
		for {
			select {
			case rows, open := <-batches:
				if !open && o.err != nil {
					return o.err
				} else if !open {
					batches = nil
				} else if err := o.emit(rows); err != nil {
					return err
				}
			case ok := <-written:
				if ok {
					continue writing
				}
				break writing
			}
		}
	}
	stdin.Close()
	for rows := range o.batches {
		if err := o.emit(rows); err != nil {
			return err
		}
	}
	return o.err
}

func appendLines(text []byte, b *vector.Batch, delimiter string) []byte {
	for _, row := range b.Rows() {
		for i, column := range b.Columns {
			if i > 0 {
				text = append(text, delimiter...)
			}
			if values, slot := column.Locate(int(row)); values == nil {
				text = append(text, null...)
			} else {
				text = append(text, values.Str(slot)...)
			}
		}
		text = append(text, '\n')
	}
	return text
}

func (o *output) read(ctx context.Context, lines *bufio.Scanner, delimiter string, columns int) {
	defer close(o.batches)
	o.err = parse(lines, delimiter, columns, func(rows *vector.Batch) error {
		select {
		case o.batches <- rows:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func textBatch(columns int) *vector.Batch {
	return vector.NewBatch(slices.Repeat([]types.DataType{types.String}, columns)...)
}

func parse(lines *bufio.Scanner, delimiter string, columns int, emit func(*vector.Batch) error) error {
	lines.Buffer(nil, maxLine)
	rows := textBatch(columns)
	for lines.Scan() {
		fields := strings.Split(lines.Text(), delimiter)
		for i, column := range rows.Columns {
			if i < len(fields) && fields[i] != null {
				column.AppendString(fields[i])
			} else {
				column.AppendValue(nil)
			}
		}
		if rows.N++; rows.N == batchRows {
			if err := emit(rows); err != nil {
				return err
			}
			rows = textBatch(columns)
		}
	}
	if err := lines.Err(); err != nil || rows.N == 0 {
		return err
	}
	return emit(rows)
}

// tail keeps the end of what a script prints on standard error.
type tail struct{ text []byte }

func (t *tail) Write(more []byte) (int, error) {
	t.text = append(t.text, more...)
	t.text = t.text[max(0, len(t.text)-2048):]
	return len(more), nil
}
