package iceberg

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kilnsql/kiln/internal/catalog"
	"github.com/kilnsql/kiln/internal/scan"
	"github.com/kilnsql/kiln/source/iceberg/internal/spec"
)

// eager makes upkeep due after a few commits.
const eager = "TBLPROPERTIES ('kiln.tidy.keep-snapshots' = '4', 'kiln.tidy.min-input-files' = '3', 'write.metadata.previous-versions-max' = '6')"

func (b bench) tidy() { b.check(b.session.Tidy(b.Context(), b.table())) }

// grow appends the ids in a range, one to a commit, as a stream would.
func (b bench) grow(from, to int) {
	for id := from; id < to; id++ {
		b.exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", id))
		b.tidy()
	}
}

func (b bench) filesOnDisk() (count int) {
	b.check(filepath.WalkDir(strings.TrimPrefix(b.table().Location, "file:"), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			count++
		}
		return err
	}))
	return count
}

func TestUpkeepBoundsFilesSnapshotsAndCopies(t *testing.T) {
	b := newBench(t, "", "CREATE TABLE t (id INT) USING iceberg "+eager)
	const commits, tiers = 90, 4
	copied, early := map[int64]int{}, scan.Table(nil)
	for id := range commits {
		b.grow(id, id+1)
		if s := b.table().Current(); s.Summary["operation"] == "replace" {
			copied[s.ID], _ = strconv.Atoi(s.Summary["added-records"])
		}
		if id == 1 {
			early, _ = b.table().Read(t.Context(), catalog.Read{})
		}
	}
	b.want("SELECT count(*), count(DISTINCT id) FROM t", "90 90")
	total := 0
	for _, rows := range copied {
		total += rows
	}
	last := b.table()
	now, err := last.list(t.Context(), last.Metadata, last.Current())
	if b.check(err); total > commits*tiers || len(now.data) > 3*tiers || len(now.manifests) > 3*tiers || len(last.Snapshots) > 10 {
		t.Errorf("%d rows were copied; there are %d files, %d manifests and %d snapshots", total, len(now.data), len(now.manifests), len(last.Snapshots))
	}
	if got := b.rowsIn(early); got != "0, 1" {
		t.Errorf("a query from before the expiry reads %q", got)
	}
	b.check(last.emptyTrash(t.Context(), time.Now().Add(time.Hour)))
	needed, err := last.allFiles(t.Context())
	if b.check(err); b.filesOnDisk() != len(needed) {
		t.Errorf("the table needs %d files, and has %d", len(needed), b.filesOnDisk())
	}
	for _, s := range last.Snapshots {
		b.query(fmt.Sprint("SELECT sum(id) FROM t VERSION AS OF ", s.ID))
	}
}

func TestUpkeepLeavesTheFilesOfOneWrite(t *testing.T) {
	b := newBench(t, "", "CREATE TABLE t USING iceberg "+eager+" AS SELECT /*+ REPARTITION(4) */ id FROM range(16)")
	b.tidy()
	b.want("SELECT count(*) FROM t.files", "4")
}

func TestRetentionThinsOutThePast(t *testing.T) {
	m, now := (&spec.Metadata{}).Clone(), time.Now().UnixMilli()
	const minute = 60_000
	for age := int64(7 * day); age >= 0; age -= minute {
		s := &spec.Snapshot{ID: now - age, Time: now - age, Parent: m.SnapshotID}
		m.Snapshots = append(m.Snapshots, s)
		m.SetCurrent(s.ID)
	}
	for _, c := range []struct {
		properties map[string]string
		min, max   int
	}{
		{nil, 50 + 23 + 4, 50 + 24 + 5},
		{map[string]string{maxAgeProperty: fmt.Sprint(100*minute - minute/2)}, 100, 100},
		{map[string]string{"history.expire.min-snapshots-to-keep": "9000"}, 9000, 9000},
	} {
		trial := m.Clone()
		trial.Properties = c.properties
		r, _ := tidyRetention(trial)
		if err := r.apply(trial); err != nil || len(trial.Snapshots) < c.min || len(trial.Snapshots) > c.max {
			t.Errorf("with %v, %d snapshots stay: %v", c.properties, len(trial.Snapshots), err)
		}
	}
}

// upsert sets the value of each id, and removes those whose value is negative.
func (b bench) upsert(values map[int]int) {
	var list []string
	for id, value := range values {
		list = append(list, fmt.Sprintf("(%d, %d)", id, value))
	}
	all := " FROM VALUES " + strings.Join(list, ", ") + " AS v(id, n)"
	keys, err := b.session.SQL(b.Context(), "SELECT id"+all)
	rows, other := b.session.SQL(b.Context(), "SELECT *"+all+" WHERE n >= 0")
	b.check(errors.Join(err, other))
	b.check(b.table().Upsert(b.Context(), catalog.Write{}, keys, rows))
}

func TestUpsertsAgreeWithAMapWhileUpkeepRacesThem(t *testing.T) {
	for seed, layout := range []string{"", "PARTITIONED BY (bucket(2, n))"} {
		random, model := rand.New(rand.NewPCG(uint64(seed), 1)), map[int]int{}
		b := newBench(t, "", "CREATE TABLE t USING iceberg "+layout+eager+" AS SELECT INT(id), 0 AS n FROM range(600)")
		for id := range 600 {
			model[id] = 0
		}
		change := func() {
			values := map[int]int{}
			for range 1 + random.IntN(3) {
				values[random.IntN(12)*55] = random.IntN(100) - 20
			}
			b.upsert(values)
			maps.Copy(model, values)
			maps.DeleteFunc(model, func(_, value int) bool { return value < 0 })
		}
		for step := range 50 {
			change()
			// Another writer comes between the plan of a compaction and its commit.
			raced := random.IntN(3) > 0
			b.check(b.table().Tidy(t.Context(), func(table scan.Table, _ bool) (catalog.Rows, error) {
				if !raced {
					if raced = true; random.IntN(2) == 0 {
						defer b.tidy()
					}
					change()
				}
				return b.scan(table)
			}))
			var rows []string
			for _, id := range slices.Sorted(maps.Keys(model)) {
				rows = append(rows, fmt.Sprint(id, " ", model[id]))
			}
			if b.query("SELECT * FROM t ORDER BY id") != strings.Join(rows, ", ") {
				t.Fatalf("the rows differ after step %d with the layout %q", step, layout)
			}
		}
		b.want("SELECT count(*) < 10, (SELECT count(*) < 25 FROM t.data_files) FROM t.delete_files", "true true")
	}
}

func TestAnUpsertOfNewKeysIsAnAppend(t *testing.T) {
	b := newBench(t, "", "CREATE TABLE t USING iceberg AS SELECT 1 AS id, 1 AS n")
	before := b.filesOnDisk()
	b.upsert(map[int]int{2: 2, 3: -1})
	b.want("SELECT DISTINCT operation FROM t.snapshots", "append")
	if added := b.filesOnDisk() - before; added != 4 {
		t.Errorf("it left %d files", added)
	}
}

// BenchmarkSmallAppend is one commit of a stream. Its time must not depend on -benchtime.
func BenchmarkSmallAppend(t *testing.B) {
	b := newBench(t, t.TempDir(), "CREATE TABLE t (id INT) USING iceberg")
	for id := 0; t.Loop(); id++ {
		b.grow(id, id+1)
	}
}

// BenchmarkUpsert changes 100 scattered rows in each commit. Its time should hardly depend on the table's size.
func BenchmarkUpsert(t *testing.B) {
	for _, size := range []int{100_000, 10_000_000} {
		t.Run(fmt.Sprint(size), func(t *testing.B) {
			b := newBench(t, t.TempDir(), fmt.Sprintf("CREATE TABLE t USING iceberg AS SELECT INT(id), 0 AS n FROM range(%d)", size))
			for t.Loop() {
				values := map[int]int{}
				for range 100 {
					values[rand.IntN(size)] = 1
				}
				b.upsert(values)
				b.tidy()
			}
		})
	}
}

func TestAStoredTrashListOpensUnlessItIsLater(t *testing.T) {
	for version, wantGone := range map[int]bool{1: true, 2: false} {
		b := newBench(t, "", "CREATE TABLE t (id INT) USING iceberg")
		folder := filepath.Join(strings.TrimPrefix(b.table().Location, "file:"), "metadata")
		old, list := filepath.Join(folder, "old.avro"), fmt.Sprintf(`{"version":%d,"files":["%s/metadata/old.avro"]}`, version, b.table().Location)
		b.check(errors.Join(os.WriteFile(old, nil, 0o666), os.Mkdir(filepath.Join(folder, "_trash"), 0o777),
			os.WriteFile(filepath.Join(folder, "_trash", "_1000-a.json"), []byte(list), 0o666)))
		err := b.table().emptyTrash(t.Context(), time.Now())
		if _, missing := os.Stat(old); (missing != nil) != wantGone || (err == nil) != wantGone {
			t.Errorf("version %d: emptying gives %v, and the file %v", version, err, missing)
		}
	}
}
