package exec

import (
	"context"
	"sync"

	"github.com/kilnsql/kiln/internal/vector"
)

// maxHeldBytes is how far a worker may run ahead of the morsel that is being passed on.
const maxHeldBytes = 16 << 20

// RunOrdered pushes the rows of op into one consumer in their order, one call at a time.
// Workers still run op in parallel, and hold back the rows of morsels whose turn has not come.
func (q *Query) RunOrdered(ctx context.Context, op Operator, to Consumer) error {
	return q.Run(ctx, op, inTurns(func(int) (Consumer, error) { return timedInOrder{to, q.profile}, nil }))
}

// inTurns lets the consumers of sink run one at a time, in the order of their morsels.
func inTurns(sink Sink) Sink {
	order := &turns{passed: make(chan struct{})}
	return func(worker int) (Consumer, error) {
		to, err := sink(worker)
		return &orderedConsumer{turns: order, to: to}, err
	}
}

// turns says which morsel may pass on its rows.
type turns struct {
	mu              sync.Mutex
	pipeline, index int
	// passed is closed, and replaced, when the turn moves on.
	passed chan struct{}
}

// check reports whether it is m's turn, and returns a channel that closes at the next change.
func (t *turns) check(m Morsel) (bool, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.Pipeline != t.pipeline {
		t.pipeline, t.index = m.Pipeline, 0
	}
	return m.Index == t.index, t.passed
}

// wait returns when it is m's turn.
func (t *turns) wait(ctx context.Context, m Morsel) error {
	for mine, passed := t.check(m); !mine; mine, passed = t.check(m) {
		select {
		case <-passed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (t *turns) pass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.index++
	close(t.passed)
	t.passed = make(chan struct{})
}

type orderedConsumer struct {
	turns *turns
	to    Consumer

	ctx       context.Context
	morsel    Morsel
	hasTurn   bool
	held      []*vector.Batch
	heldBytes int64
}

func (c *orderedConsumer) Begin(ctx context.Context, m Morsel) {
	c.ctx, c.morsel, c.hasTurn = ctx, m, false
}

func (c *orderedConsumer) Push(b *vector.Batch) error {
	if !c.hasTurn {
		if mine, _ := c.turns.check(c.morsel); !mine && c.heldBytes < maxHeldBytes {
			held := b.Clone()
			c.held, c.heldBytes = append(c.held, held), c.heldBytes+held.Size()+1024
			return nil
		}
		if err := c.takeTurn(); err != nil {
			return err
		}
	}
	return c.to.Push(b)
}

func (c *orderedConsumer) End() error {
	if !c.hasTurn {
		if err := c.takeTurn(); err != nil {
			return err
		}
	}
	if err := c.to.End(); err != nil {
		return err
	}
	c.turns.pass()
	return nil
}

// takeTurn waits for the morsel's turn, and passes on what was held back.
func (c *orderedConsumer) takeTurn() error {
	if err := c.turns.wait(c.ctx, c.morsel); err != nil {
		return err
	}
	held := c.held
	c.hasTurn, c.held, c.heldBytes = true, nil, 0
	c.to.Begin(c.ctx, c.morsel)
	for _, b := range held {
		if err := c.to.Push(b); err != nil {
			return err
		}
	}
	return nil
}
