package exec

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kilnsql/kiln/internal/catalyst/tree"
	"github.com/kilnsql/kiln/internal/memory"
	"github.com/kilnsql/kiln/internal/vector"
)

// Profile has the rows that each operator gave, and the time that workers spent in it alone.
type Profile struct {
	meters map[Operator]*meter
	// current belongs to the operator whose Run is executing. Runs nest on one goroutine.
	current *meter
	clocks  []clock

	parallelism Parallelism
	// stageEnd is when the last stage ended, and inOrder the serial time of the one that runs.
	stageEnd, inOrder time.Duration
}

type meter struct{ rows, nanos, spilled atomic.Int64 }

func newProfile(workers int) *Profile {
	return &Profile{meters: map[Operator]*meter{}, current: new(meter), clocks: make([]clock, workers), stageEnd: time.Since(epoch)}
}

func (p *Profile) meter(op Operator) *meter {
	if p.meters[op] == nil {
		p.meters[op] = new(meter)
	}
	return p.meters[op]
}

// fold forgets an operator, and charges its time to another.
func (p *Profile) fold(op Operator, into *meter) {
	into.nanos.Add(p.meters[op].nanos.Load())
	delete(p.meters, op)
}

// Format draws a physical plan, with the figures of p unless that is nil.
func Format(root Operator, p *Profile) string {
	return tree.Format(root, func(op Operator) string {
		if p == nil {
			return op.String()
		}
		rows, spent := p.Of(op)
		figures := fmt.Sprintf("rows=%d, time=%s", rows, spent.Round(time.Microsecond))
		if bytes := p.Spilled(op); bytes > 0 {
			figures += ", spilled=" + memory.Format(bytes)
		}
		return fmt.Sprintf("%s (%s)", op, figures)
	}, Operator.Inputs)
}

// clock charges one worker's time to the operator that it is in.
type clock struct {
	charged *meter
	since   time.Duration
	// work and longest are about the worker's tasks in the stage that runs.
	work, longest time.Duration
	_             [32]byte // keeps the clocks of workers on separate cache lines
}

var epoch = time.Now()

func (c *clock) startTask(m *meter) (start time.Duration) {
	c.charged, c.since = m, time.Since(epoch)
	return c.since
}

func (c *clock) endTask(start time.Duration) {
	c.switchTo(nil)
	c.work, c.longest = c.work+c.since-start, max(c.longest, c.since-start)
}

func (c *clock) switchTo(m *meter) (previous *meter) {
	now := time.Since(epoch)
	if previous = c.charged; previous != nil {
		previous.nanos.Add(int64(now - c.since))
	}
	c.charged, c.since = m, now
	return previous
}

// metered sits between two operators.
type metered struct {
	Consumer
	producer, consumer *meter
	clock              *clock
}

func (m *metered) Push(b *vector.Batch) error {
	m.producer.rows.Add(int64(b.Len()))
	defer m.clock.switchTo(m.clock.switchTo(m.consumer))
	return m.Consumer.Push(b)
}

func (m *metered) Fail(cause error) error { return fail(m.Consumer, cause) }

func (m *metered) End() error {
	defer m.clock.switchTo(m.clock.switchTo(m.consumer))
	return m.Consumer.End()
}

// Spilled returns the bytes that an operator wrote to disk for lack of memory.
func (p *Profile) Spilled(op Operator) int64 {
	if m := p.meters[op]; m != nil {
		return m.spilled.Load()
	}
	return 0
}

// Of returns the rows that an operator gave and the time spent in it.
func (p *Profile) Of(op Operator) (rows int64, spent time.Duration) {
	if m := p.meters[op]; m != nil {
		return m.rows.Load(), time.Duration(m.nanos.Load())
	}
	return 0, 0
}
