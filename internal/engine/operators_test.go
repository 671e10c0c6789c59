package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kilnsql/kiln/internal/catalyst/expr"
	"github.com/kilnsql/kiln/internal/catalyst/plan"
	"github.com/kilnsql/kiln/internal/engine"
	"github.com/kilnsql/kiln/internal/function"
	"github.com/kilnsql/kiln/internal/sparkerr"
	"github.com/kilnsql/kiln/internal/vector"
	"github.com/kilnsql/kiln/types"
)

// These tests compare joins and aggregates with plain loops, over keys that reach each kind of table.

func startSession(t *testing.T, options engine.Options) *engine.Session {
	t.Helper()
	e, err := engine.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if used := e.Memory().Used(); used != 0 {
			t.Errorf("%d bytes are still counted", used)
		}
	})
	return e.NewSession()
}

func sortedRows(ctx context.Context, s *engine.Session, sql string) (lines []string, _ error) {
	q, err := s.SQL(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows, err := q.Collect(ctx)
	for i := range rows.N {
		var values []any
		for _, column := range rows.Columns {
			values = append(values, column.Get(i))
		}
		lines = append(lines, fmt.Sprint(values))
	}
	slices.Sort(lines)
	return lines, err
}

func expectRows(t *testing.T, s *engine.Session, sql string, want [][]any) {
	t.Helper()
	var lines []string
	for _, row := range want {
		lines = append(lines, fmt.Sprint(row))
	}
	slices.Sort(lines)
	if got, err := sortedRows(t.Context(), s, sql); err != nil || !slices.Equal(got, lines) {
		t.Fatalf("%s\ngot  %v, %v\nwant %v", sql, got, err, lines)
	}
}

type keyKind struct {
	t    types.DataType
	make func(n int) any
}

var keyKinds = []keyKind{
	{types.Int, func(n int) any { return int32(n - 3) }},
	{types.BigInt, func(n int) any { return int64(n) * 1_000_000_007 }},
	{types.BigInt, func(n int) any { return int64(uint64(n) * 0x9e3779b97f4a7c15) }},
	{types.String, func(n int) any { return strings.Repeat("k", n%3) + fmt.Sprint(n) }},
	{types.Double, func(n int) any { return float64(n) / 2 }},
}

// keyedRow has an id, two keys and a value, of which all but the id may be NULL.
type keyedRow struct {
	id      int
	k, j, v any
}

func randomTable(t *testing.T, s *engine.Session, random *rand.Rand, name string, kind keyKind, domain int) []keyedRow {
	nullEvery := []int{4, 1 << 30}[random.IntN(2)]
	orNull := func(value any) any {
		if random.IntN(nullEvery) == 0 {
			return nil
		}
		return value
	}
	columns := []*expr.Attribute{
		expr.NewAttribute("id", types.Int, false), expr.NewAttribute("k", kind.t, true),
		expr.NewAttribute("j", types.Int, true), expr.NewAttribute("v", types.Int, true),
	}
	table, rows := plan.Empty(columns), make([]keyedRow, []int{0, 1, 9, 130}[random.IntN(4)])
	for id := range rows {
		rows[id] = keyedRow{id, orNull(kind.make(random.IntN(domain))), orNull(random.Int32N(2)), orNull(random.Int32N(9))}
		for i, value := range []any{int32(id), rows[id].k, rows[id].j, rows[id].v} {
			table.Rows.Columns[i].AppendValue(value)
		}
	}
	table.Rows.N = len(rows)
	if _, err := s.Prepare(t.Context(), &plan.CreateView{Name: []string{name}, Temporary: true, Query: table}); err != nil {
		t.Fatal(err)
	}
	return rows
}

func forRandomTables(t *testing.T, check func(s *engine.Session, random *rand.Rand, a, b []keyedRow)) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := startSession(t, engine.Options{Threads: 3, Conf: map[string]string{
			"kiln.execution.batchRows": []string{"1", "3", "2048"}[seed%3], "kiln.execution.spillThreshold": []string{"0", "0", "0", "1"}[seed%4],
		}})
		kind, domain := keyKinds[random.IntN(len(keyKinds))], []int{2, 20, 400}[random.IntN(3)]
		check(s, random, randomTable(t, s, random, "a", kind, domain), randomTable(t, s, random, "b", kind, domain))
	}
}

func equal(x, y any) bool { return x != nil && x == y }
func less(x, y any) bool  { return x != nil && y != nil && x.(int32) < y.(int32) }

var joinConditions = []struct {
	sql   string
	holds func(a, b keyedRow) bool
}{
	{"a.k = b.k", func(a, b keyedRow) bool { return equal(a.k, b.k) }},
	{"a.k <=> b.k", func(a, b keyedRow) bool { return a.k == b.k }},
	{"a.k = b.k AND a.j <=> b.j", func(a, b keyedRow) bool { return equal(a.k, b.k) && a.j == b.j }},
	{"a.k = b.k AND a.v < b.v", func(a, b keyedRow) bool { return equal(a.k, b.k) && less(a.v, b.v) }},
	{"a.k = b.k AND a.j = 1 AND b.v < 5", func(a, b keyedRow) bool { return equal(a.k, b.k) && a.j == int32(1) && less(b.v, int32(5)) }},
	{"a.v < b.j", func(a, b keyedRow) bool { return less(a.v, b.j) }},
}

func TestJoinsAgreeWithLoops(t *testing.T) {
	forRandomTables(t, func(s *engine.Session, random *rand.Rand, a, b []keyedRow) {
		cond := joinConditions[random.IntN(len(joinConditions))]
		var inner, leftOnly, rightOnly, semi, anti, marks [][]any
		for _, x := range a {
			before := len(inner)
			for _, y := range b {
				if cond.holds(x, y) {
					inner = append(inner, []any{x.id, y.id, y.k})
				}
			}
			if marks = append(marks, []any{x.id, len(inner) > before}); len(inner) > before {
				semi = append(semi, []any{x.id})
			} else {
				leftOnly, anti = append(leftOnly, []any{x.id, nil, nil}), append(anti, []any{x.id})
			}
		}
		for _, y := range b {
			if !slices.ContainsFunc(a, func(x keyedRow) bool { return cond.holds(x, y) }) {
				rightOnly = append(rightOnly, []any{nil, y.id, y.k})
			}
		}
		// With a large table in the plan, the planner chooses the build side by size.
		for _, left := range []string{"a", "(SELECT a.* FROM a, range(2000) r WHERE r.id = 0) a"} {
			from := func(how string) string { return " FROM " + left + " " + how + " JOIN b ON " + cond.sql }
			expectRows(t, s, "SELECT a.id, b.id, b.k"+from("INNER"), inner)
			expectRows(t, s, "SELECT a.id, b.id, b.k"+from("LEFT"), slices.Concat(inner, leftOnly))
			expectRows(t, s, "SELECT a.id, b.id, b.k"+from("RIGHT"), slices.Concat(inner, rightOnly))
			expectRows(t, s, "SELECT a.id, b.id, b.k"+from("FULL"), slices.Concat(inner, leftOnly, rightOnly))
			expectRows(t, s, "SELECT a.id"+from("SEMI"), semi)
			expectRows(t, s, "SELECT a.id"+from("ANTI"), anti)
			expectRows(t, s, "SELECT a.id, EXISTS (SELECT 1 FROM b WHERE "+cond.sql+") FROM "+left, marks)
		}
	})
}

func TestInSubqueriesAgreeWithLoops(t *testing.T) {
	forRandomTables(t, func(s *engine.Session, _ *rand.Rand, a, b []keyedRow) {
		for where, visible := range map[string]func(a, b keyedRow) bool{
			"true":      func(_, _ keyedRow) bool { return true },
			"a.j = b.j": func(a, b keyedRow) bool { return equal(a.j, b.j) },
		} {
			var marks, absent [][]any
			for _, x := range a {
				var mark any = false
				for _, y := range b {
					if visible(x, y) && equal(x.k, y.k) {
						mark = true
					} else if visible(x, y) && mark != true && (x.k == nil || y.k == nil) {
						mark = nil
					}
				}
				if marks = append(marks, []any{x.id, mark == true}); mark == false { // As a value, Spark's IN is never NULL.
					absent = append(absent, []any{x.id})
				}
			}
			expectRows(t, s, "SELECT id, k IN (SELECT k FROM b WHERE "+where+") FROM a", marks)
			expectRows(t, s, "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE "+where+")", absent)
		}
	})
}

func TestAggregatesAgreeWithLoops(t *testing.T) {
	forRandomTables(t, func(s *engine.Session, _ *rand.Rand, a, b []keyedRow) {
		for keys, keyOf := range map[string]func(keyedRow) [2]any{
			"k, 0": func(r keyedRow) [2]any { return [2]any{r.k, 0} },
			"k, j": func(r keyedRow) [2]any { return [2]any{r.k, r.j} },
		} {
			groups := map[[2]any][]keyedRow{}
			for _, row := range slices.Concat(a, b) {
				groups[keyOf(row)] = append(groups[keyOf(row)], row)
			}
			var plain, distinct, firsts [][]any
			for key, rows := range groups {
				values, small := map[any]bool{}, 0
				for _, row := range rows {
					if values[row.v] = true; less(row.v, int32(4)) {
						small++
					}
				}
				delete(values, nil)
				plain = append(plain, []any{key[0], key[1], len(rows), small})
				distinct = append(distinct, []any{key[0], key[1], len(rows), len(values)})
				firsts = append(firsts, []any{key[0], key[1], rows[0].id})
			}
			const from = " FROM (TABLE a UNION ALL TABLE b) GROUP BY ALL"
			expectRows(t, s, "SELECT "+keys+", count(*), count(*) FILTER (WHERE v < 4)"+from, plain)
			expectRows(t, s, "SELECT "+keys+", count(*), count(DISTINCT v)"+from, distinct)
			expectRows(t, s, "SELECT "+keys+", first(id)"+from, firsts)
		}
	})
}

func TestManyGroups(t *testing.T) {
	s := startSession(t, engine.Options{Threads: 3})
	for _, key := range []string{"id % 90000", "-(id % 90000)", "id % 90000 * 5000", "string(id % 90000)", "if(id % 90000 = 7, NULL, id % 90000)"} {
		expectRows(t, s, "SELECT count(*), min(n), max(n) FROM (SELECT count(*) n FROM range(270000) GROUP BY "+key+")", [][]any{{90000, 3, 3}})
	}
}

func TestPanicInATaskIsAnError(t *testing.T) {
	s := startSession(t, engine.Options{Threads: 3})
	s.Functions().Add(function.Def{Name: "broken", Overloads: []function.Overload{
		function.Unary(types.BigInt, types.BigInt, func(id int64) int64 { return 1 / (id - 400_000) }),
	}})
	if _, err := sortedRows(t.Context(), s, "SELECT max(broken(id)) FROM range(900000)"); !sparkerr.Is(err, "INTERNAL_ERROR") {
		t.Errorf("got %v", err)
	}
	expectRows(t, s, "SELECT broken(400001)", [][]any{{1}})
}

func TestRunningQueriesCanBeCancelled(t *testing.T) {
	s := startSession(t, engine.Options{Threads: 2})
	for _, sql := range []string{
		"SELECT cancel(id) FROM range(1000000000000000) WHERE cancel(id) < 0",
		"SELECT count(*) FROM range(3000000) a JOIN range(300000) b ON cancel(a.id + b.id) < 0",
		"SELECT count(*) FROM range(3000000) a ANTI JOIN range(300000) b ON cancel(a.id + b.id) < 0",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		s.Functions().Add(function.Def{Name: "cancel", Overloads: []function.Overload{
			function.Unary(types.BigInt, types.BigInt, func(id int64) int64 {
				cancel()
				return id
			}),
		}})
		q, err := s.SQL(ctx, sql)
		if err == nil {
			err = q.Run(ctx, func(*vector.Batch) error { return nil })
		}
		if err != context.Canceled { //nolint:errorlint // The cause must come back as it is.
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestAnalyzingTellsSerialWorkFromTheRest(t *testing.T) {
	s := startSession(t, engine.Options{Threads: 2})
	for parts, wantAllSerial := range map[int]bool{1: true, 8: false} {
		q, err := s.SQL(t.Context(), fmt.Sprintf("SELECT max(hash(id)) FROM range(0, 10000, 1, %d)", parts))
		if err != nil {
			t.Fatal(err)
		}
		text, err := q.Explain(t.Context(), "analyze")
		if err != nil || !strings.Contains(text, "critical path=") {
			t.Fatalf("got %q and %v", text, err)
		}
		if p := q.Profile().Parallelism(); (p.Serial == p.Work) != wantAllSerial || p.Serial > p.CriticalPath || p.CriticalPath > p.Work {
			t.Errorf("%d partitions: %s", parts, p)
		}
	}
}
