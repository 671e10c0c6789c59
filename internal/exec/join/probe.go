package join

import (
	"math"
	"slices"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/eval"
	"github.com/kilnsql/kiln/internal/exec"
	"github.com/kilnsql/kiln/internal/kernel"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// prober joins one worker's batches with the table.
type prober struct {
	*run
	emit             exec.Emit
	keyProgram       *eval.Program
	residual, member *pairTest
	out              *assembler

	batch     *vector.Batch
	keys      []*vector.Vector
	plainKeys []vector.Vector
	space     scratch
	words     []uint64
	// Each open row has candidates left, from the build row in chains on.
	open, chains []int32
	pairs, mixed pairs
	// matched has, for each row, whether it has found a match; a NULL is an unknown one.
	matched *vector.Vector
	flags   []bool
	places  []int32
}

// pairs lists probe rows, in ascending order, each with a build row.
type pairs struct{ probe, build []int32 }

func (p *pairs) clear() { p.probe, p.build = p.probe[:0], p.build[:0] }

func (p *pairs) add(probe, build int32) {
	p.probe, p.build = append(p.probe, probe), append(p.build, build)
}

func (p *pairs) keep(places []int32) {
	for i, place := range places {
		p.probe[i], p.build[i] = p.probe[place], p.build[place]
	}
	p.probe, p.build = p.probe[:len(places)], p.build[:len(places)]
}

// pairTest is a condition on columns of both sides.
type pairTest struct {
	columns *assembler
	program *eval.Program
}

func (r *run) newPairTest(worker int, cond expr.Expr) (*pairTest, error) {
	if cond == nil {
		return nil, nil
	}
	read := expr.References(cond)
	columns := slices.DeleteFunc(slices.Concat(r.probeColumns, r.stored.payload), func(a *expr.Attribute) bool { return !read[a.ID] })
	program, err := r.q.Compile(worker, columns, cond)
	return &pairTest{r.newAssembler(columns), program}, err
}

func (r *run) newProber(worker int, emit exec.Emit) (_ exec.PushFunc, err error) {
	p := &prober{
		run: r, emit: emit, out: r.newAssembler(r.Columns), matched: vector.New(types.Boolean),
		keys: make([]*vector.Vector, len(r.Keys)), plainKeys: make([]vector.Vector, len(r.Keys)),
	}
	if p.keyProgram, err = r.q.Compile(worker, r.probeColumns, r.probeKeys...); err != nil {
		return nil, err
	}
	if p.residual, err = r.newPairTest(worker, r.Residual); err != nil {
		return nil, err
	}
	p.member, err = r.newPairTest(worker, r.Member)
	return p.push, err
}

func (p *prober) push(b *vector.Batch) error {
	if err := p.lookUp(b); err != nil {
		return err
	}
	p.matched.Reset(types.Boolean)
	clear(vector.Alloc[bool](p.matched, b.Len()))
	if p.earlier != nil {
		p.earlier.recall(b, p.matched)
		defer p.earlier.remember(b, p.matched)
	}
	if p.Type.OutputsRight() || p.BuildsLeft {
		return p.findAll()
	}
	if err := p.findAny(); err != nil || p.earlier.hasMore() {
		return err
	}
	return p.emitProbeRows()
}

// lookUp opens the rows of b whose keys may be in the table.
func (p *prober) lookUp(b *vector.Batch) error {
	keys, err := p.keyProgram.Eval(b)
	if err != nil {
		return err
	}
	n := b.Len()
	for i, key := range keys {
		p.keys[i] = vector.Plain(&p.plainKeys[i], key, n)
	}
	p.batch, p.words, p.flags = b, p.table.words(p.keys, n, &p.space), kernel.Sized(p.flags, n)
	p.table.mayContain(p.flags, p.keys, p.words)
	p.open = kernel.Select(p.open, vector.Ascending(n), p.flags, true, nil)
	p.chains = kernel.Sized(p.chains, len(p.open))
	p.table.firstRows(p.chains, p.open, p.words)
	return nil
}

// follow adds up to most candidates for the k-th open row to the pairs, and reports whether it has no more.
func (p *prober) follow(k, most int) bool {
	t, row, at := p.table, p.open[k], p.chains[k]
	for at != none && most > 0 {
		if t.rowWords == nil || t.rowWords[at] == p.words[row] {
			p.pairs.add(row, at)
			most--
		}
		if t.next == nil {
			at = none
		} else {
			at = t.next[at] - 1
		}
	}
	p.chains[k] = at
	return at == none
}

// candidates fills the pairs from the k-th open row on, and returns the first that is not done.
func (p *prober) candidates(k int) int {
	t := p.table
	p.pairs.clear()
	if t.next == nil && t.rowWords == nil {
		p.pairs.probe, p.pairs.build = append(p.pairs.probe, p.open...), append(p.pairs.build, p.chains...)
		return len(p.open)
	}
	// The first row with a key marks the whole of its chain, unless a residual tells the rows apart.
	marksOnly := !p.Type.OutputsRight() && p.residual == nil && t.rowWords == nil
	for first := k; k < len(p.open); k++ {
		if marksOnly && k > first && t.marks.has(int(p.chains[k])) {
			continue
		}
		room := p.q.BatchRows - len(p.pairs.probe)
		if !p.follow(k, room) {
			break
		}
	}
	return k
}

// verify drops the pairs whose keys share only a hash, and those that fail the residual.
func (p *prober) verify() (err error) {
	if n := len(p.pairs.probe); p.table.digits == nil {
		p.flags = kernel.Sized(p.flags, n)
		clear(p.flags)
		for i, key := range p.keys {
			kernel.Differ(p.flags, key, p.pairs.probe, p.table.keys[i], p.pairs.build)
		}
		p.places = kernel.Select(p.places, vector.Ascending(n), p.flags, false, nil)
		p.pairs.keep(p.places)
	}
	if n := len(p.pairs.probe); p.residual != nil && n > 0 {
		both := p.residual.columns.assemble(n, p.batch, p.pairs.probe, p.pairs.build, nil)
		if p.places, err = p.residual.program.Select(p.places, vector.Ascending(n), both); err != nil {
			return err
		}
		p.pairs.keep(p.places)
	}
	return nil
}

// findAll visits every match of every row.
func (p *prober) findAll() error {
	settled := int32(0)
	for k, done := 0, false; !done; {
		k = p.candidates(k)
		if err := p.verify(); err != nil {
			return err
		}
		if p.buildFate != dropped {
			for _, row := range p.pairs.build {
				p.table.marks.add(int(row))
			}
		}
		out, unsettled := &p.pairs, int32(p.batch.Len())
		if done = k == len(p.open); !done {
			unsettled = p.open[k]
		}
		if p.probeFate == keptIfUnmatched {
			if err := p.mixInUnmatched(settled, unsettled); err != nil {
				return err
			}
			out, settled = &p.mixed, unsettled
		}
		if !p.Type.OutputsRight() {
			out.clear()
		}
		if err := p.emitPairs(out); err != nil {
			return err
		}
	}
	return nil
}

// mixInUnmatched fills mixed with the pairs and, in their places, the rows in [from, to) without a match.
func (p *prober) mixInUnmatched(from, to int32) error {
	matched := vector.Values[bool](p.matched)
	if p.mixed.clear(); p.earlier.hasMore() {
		from = math.MaxInt32 // A later block may match them.
	}
	padUpTo := func(end int32) {
		for ; from < end; from++ {
			if !matched[from] {
				p.mixed.add(from, none)
			}
		}
	}
	for i, row := range p.pairs.probe {
		if matched[row] && p.Type == plan.LeftSingle {
			return exec.ErrScalarRows
		}
		padUpTo(row)
		matched[row] = true
		p.mixed.add(row, p.pairs.build[i])
	}
	padUpTo(to)
	return nil
}

// emitPairs emits even no pairs, which is how a long search notices that the query was cancelled.
func (p *prober) emitPairs(out *pairs) error {
	for from := 0; ; from += p.q.BatchRows {
		to := min(len(out.probe), from+p.q.BatchRows)
		if err := p.emit(p.out.assemble(to-from, p.batch, out.probe[from:to], out.build[from:to], nil)); err != nil || to == len(out.probe) {
			return err
		}
	}
}
