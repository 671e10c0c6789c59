package exec

import (
	"fmt"
	"time"

	"github.com/kilnsql/kiln/internal/vector"
)

// Parallelism says how much a run would gain by more workers.
type Parallelism struct {
	// Work is the time of all tasks, and that between the stages.
	Work time.Duration
	// Serial is the work that cannot be shared: that between the stages, the stages of one task, and
	// the steps that take rows in their order.
	Serial time.Duration
	// CriticalPath adds the longest task of each other stage. No number of workers is faster.
	CriticalPath time.Duration
}

func (p Parallelism) String() string {
	return fmt.Sprintf("work=%s, serial=%s, critical path=%s",
		p.Work.Round(time.Microsecond), p.Serial.Round(time.Microsecond), p.CriticalPath.Round(time.Microsecond))
}

// Parallelism returns the figures of the stages that have ended.
func (p *Profile) Parallelism() Parallelism { return p.parallelism }

func (p *Profile) startStage() {
	idle := time.Since(epoch) - p.stageEnd
	p.add(idle, idle, idle)
}

func (p *Profile) endStage(tasks int) {
	var work, longest time.Duration
	for i := range p.clocks {
		c := &p.clocks[i]
		work, longest = work+c.work, max(longest, c.longest)
		c.work, c.longest = 0, 0
	}
	serial := p.inOrder
	if tasks == 1 {
		serial = work
	}
	p.add(work, serial, min(work, serial+longest))
	p.stageEnd, p.inOrder = time.Since(epoch), 0
}

func (p *Profile) add(work, serial, critical time.Duration) {
	p.parallelism.Work += work
	p.parallelism.Serial += serial
	p.parallelism.CriticalPath += critical
}

// timedInOrder counts the time of a consumer that only one worker at a time may call.
type timedInOrder struct {
	Consumer
	profile *Profile
}

func (t timedInOrder) Push(b *vector.Batch) error {
	start := time.Since(epoch)
	err := t.Consumer.Push(b)
	t.profile.inOrder += time.Since(epoch) - start
	return err
}
