package table

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kilnsql/kiln/connector"
	"github.com/kilnsql/kiln/internal/catalog"
	"github.com/kilnsql/kiln/internal/engine"
	"github.com/kilnsql/kiln/internal/lineage"

	_ "github.com/kilnsql/kiln/source/jdbc/sqlite"
)

// bench is a warehouse, a connector's configuration, and one partition of the topic shop.Orders.
type bench struct {
	*testing.T
	env      connector.Env
	config   map[string]string
	session  *engine.Session
	log      []connector.SinkRecord
	rejected []string
	// intolerance is nil, or stops a task at a bad record.
	intolerance error
}

var origin = connector.TopicPartition{Topic: "shop.Orders"}

func newBench(t *testing.T, config ...string) *bench {
	b := &bench{T: t, env: connector.Env{Name: "sink", Log: slog.Default(), Brokers: []string{"broker:9092"}, Warehouse: t.TempDir()}, config: map[string]string{}}
	for _, line := range config {
		key, value, _ := strings.Cut(line, "=")
		b.config[key] = value
	}
	e, err := engine.New(engine.Options{Warehouse: b.env.Warehouse})
	b.check(err)
	t.Cleanup(func() { e.Close() })
	b.session = e.NewSession()
	return b
}

func (b *bench) check(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) sink() *sink {
	s := &sink{}
	if problems := connector.Configure(s.Keys(), b.config); problems != nil {
		b.Fatal(problems)
	}
	return s
}

// task is a writer, and the offset that it reads next.
type task struct {
	*writer
	at int64
}

func (b *bench) open() *task {
	opened, err := b.sink().OpenSink(b.Context(), connector.SinkTask{
		Task: connector.Task{Env: b.env}, Partitions: []connector.TopicPartition{origin},
		AwaitRejected: func(context.Context) error { return nil },
		Reject: func(record connector.SinkRecord, cause error) error {
			b.rejected = append(b.rejected, fmt.Sprint(record.Offset, ": ", cause))
			return b.intolerance
		},
	})
	b.check(err)
	b.Cleanup(func() { opened.Close() })
	resumed, err := opened.(*writer).Resume(b.Context())
	b.check(err)
	return &task{opened.(*writer), resumed[origin]}
}

func (b *bench) produce(key, value connector.Data) {
	b.log = append(b.log, connector.SinkRecord{Record: connector.Record{Topic: origin.Topic, Key: key, Value: value}, Origin: origin, Offset: int64(len(b.log))})
}

// deliver commits the rest of the log.
func (b *bench) deliver(to *task) error {
	if err := to.Put(b.Context(), b.log[to.at:]); err != nil {
		return err
	}
	to.at = int64(len(b.log))
	return to.Flush(b.Context(), offsets{origin: to.at})
}

// send delivers values without keys through a new task.
func (b *bench) send(values ...connector.Data) {
	b.Helper()
	for _, value := range values {
		b.produce(connector.Data{}, value)
	}
	b.check(b.deliver(b.open()))
}

func (b *bench) query(sql string) string {
	b.Helper()
	query, err := b.session.SQL(b.Context(), sql)
	b.check(err)
	rows, err := query.Collect(b.Context())
	b.check(err)
	lines := make([]string, rows.N)
	for row := range lines {
		lines[row] = fmt.Sprint(rows.Columns[0].Get(row))
	}
	return strings.Join(lines, " ")
}

func (b *bench) want(table, rows string) {
	b.Helper()
	if got := b.query("SELECT string(struct(*)) AS line FROM " + table + " ORDER BY line"); got != rows {
		b.Errorf("%s has %s, want %s; rejected: %q", table, got, rows, b.rejected)
	}
}

func (b *bench) wantColumns(columns string) {
	b.Helper()
	if got := b.query("SELECT typeof(struct(*)) FROM shop_orders LIMIT 1"); got != "struct<"+columns+">" {
		b.Errorf("the columns are %s, want %s", got, columns)
	}
}

func (b *bench) wantRejected(parts ...string) {
	b.Helper()
	for i, part := range parts {
		if len(b.rejected) != len(parts) || !strings.Contains(b.rejected[i], part) {
			b.Fatalf("rejected %q, want %q", b.rejected, parts)
		}
	}
}

// object is JSON without a schema, from names and values in turn.
func object(pairs ...any) connector.Data {
	entries := connector.Entries{}
	for i := 0; i < len(pairs); i += 2 {
		switch value := pairs[i+1].(type) {
		case int:
			entries = append(entries, connector.Entry{Key: pairs[i], Value: int64(value)})
		case connector.Data:
			entries = append(entries, connector.Entry{Key: pairs[i], Value: value.Value})
		default:
			entries = append(entries, connector.Entry{Key: pairs[i], Value: value})
		}
	}
	return connector.Data{Value: entries}
}

type field struct {
	name   string
	schema *connector.Schema
	value  any
}

func of(t connector.Type) *connector.Schema { return &connector.Schema{Type: t} }

func typed(fields ...field) connector.Data {
	schema, row := of(connector.Struct), connector.Row{}
	for _, f := range fields {
		schema.Fields, row = append(schema.Fields, connector.Field{Name: f.name, Schema: f.schema}), append(row, f.value)
	}
	return connector.Data{Schema: schema, Value: row}
}

func TestEveryTypeHasAColumn(t *testing.T) {
	b, at := newBench(t), time.Date(1969, 2, 3, 4, 5, 6, 7e6, time.UTC)
	b.query("SET TIME ZONE 'UTC'")
	debezium := func(t connector.Type, name string) *connector.Schema {
		return &connector.Schema{Type: t, Name: "io.debezium." + name}
	}
	variable := typed(field{"scale", of(connector.Int32), int32(1)}, field{"value", of(connector.Bytes), []byte{0xff, 0x01}})
	variable.Schema.Name = variableDecimal
	inner := typed(field{"x", of(connector.Float32), float32(1.5)})
	for _, c := range []struct {
		schema       *connector.Schema
		value        any
		column, text string
	}{
		{of(connector.Int8), int8(-1), "int", "-1"},
		{of(connector.Boolean), true, "boolean", "true"},
		{of(connector.Bytes), []byte("ab"), "binary", "ab"},
		{of(connector.Float64), nil, "double", "<nil>"},
		{connector.DecimalSchema(9, 2), connector.Decimal{Unscaled: big.NewInt(-105), Scale: 2}, "decimal(9,2)", "-1.05"},
		{connector.DecimalSchema(0, 1), connector.Decimal{Unscaled: new(big.Int).Lsh(big.NewInt(1), 70), Scale: 1}, "decimal(38,1)", "118059162071741130342.4"},
		{connector.DateSchema(), at.Truncate(24 * time.Hour), "date", "1969-02-03"},
		{connector.TimeSchema(), time.UnixMilli(3_723_004), "string", "01:02:03.004"},
		{connector.TimestampSchema(), at, "timestamp", "1969-02-03 04:05:06.007"},
		{debezium(connector.Int32, "time.Date"), int32(-1), "date", "1969-12-31"},
		{debezium(connector.Int64, "time.MicroTimestamp"), int64(-1), "timestamp_ntz", "1969-12-31 23:59:59.999999"},
		{debezium(connector.String, "time.ZonedTimestamp"), "2020-01-01T02:00:00+02:00", "timestamp", "2020-01-01 00:00:00"},
		{variable.Schema, variable.Value, "string", "-25.5"},
		{&connector.Schema{Type: connector.Array, Element: inner.Schema}, []any{inner.Value, nil}, "array<struct<x:float>>", "[{1.5}, null]"},
		{&connector.Schema{Type: connector.Map, Key: of(connector.Int32), Element: of(connector.String)}, connector.Entries{{Key: int32(1), Value: "a"}}, "map<int,string>", "{1 -> a}"},
	} {
		name := fmt.Sprint("c", len(b.log))
		b.send(typed(field{"n", of(connector.Int64), int64(len(b.log))}, field{name, c.schema, c.value}))
		from := fmt.Sprintf("(%s) FROM shop_orders WHERE n = %d", name, len(b.log)-1)
		if column, text := b.query("SELECT typeof"+from), b.query("SELECT string"+from); column != c.column || text != c.text {
			t.Errorf("%v became the %s %s, want the %s %s", c.value, column, text, c.column, c.text)
		}
	}
}

func TestColumnsAreAddedAndWidened(t *testing.T) {
	b := newBench(t)
	cents := func(n int64) connector.Decimal { return connector.Decimal{Unscaled: big.NewInt(n), Scale: 2} }
	b.send(typed(field{"id", of(connector.Int32), int32(1)}, field{"price", connector.DecimalSchema(4, 2), cents(1)}))
	b.send(typed(field{"ID", of(connector.Int64), int64(1 << 40)}, field{"price", connector.DecimalSchema(9, 2), cents(1234567)}))
	b.wantColumns("id:bigint,price:decimal(9,2)")
	b.send(object("id", 3, "n", 1, "tags", []any{}, "none", nil), object("id", "4", "n", 1.5, "tags", []any{object("a", 1).Value}))
	b.send(object("id", 5.0, "tags", []any{object("b", "x").Value}), object("id", 6.5, "junk", 1), object("price", 0.001), connector.Data{Value: "text"},
		object("id", 1, "Id", 2), connector.Data{})
	b.wantColumns("id:bigint,price:decimal(9,2),n:double,tags:array<struct<a:bigint,b:string>>")
	b.want("shop_orders", "{1, 0.01, null, null} {1099511627776, 12345.67, null, null} {3, null, 1.0, []} {4, null, 1.5, [{1, null}]} {5, null, null, [{null, x}]}")
	b.wantRejected(`5: the record does not fit the table shop_orders: in "id": 6.5 is no BIGINT`, "0.001 is no DECIMAL(9,2)", "no fields", "two fields")
}

func TestATableOfTheUsersKeepsItsColumns(t *testing.T) {
	b := newBench(t, "iceberg.tables.evolve-schema-enabled=false", "iceberg.tables.auto-create-enabled=false")
	b.produce(connector.Data{}, object("id", 1, "at", "2020-01-02T03:04:05", "raw", object("a", []any{int64(1), "<"}), "other", 1))
	if err := b.deliver(b.open()); err == nil || connector.IsRetriable(err) {
		t.Errorf("without its table, the task gives %v", err)
	}
	b.query("CREATE TABLE shop_orders (id INT NOT NULL, at TIMESTAMP_NTZ, raw STRING) USING iceberg")
	b.send(object("id", 2, "at", 1000), object("at", 1), object("id", 1<<31))
	b.want("shop_orders", `{1, 2020-01-02 03:04:05, {"a":[1,"<"]}} {2, 1970-01-01 00:00:01, null}`)
	b.wantRejected("cannot be NULL", "2147483648 is no INT")
	b.config["iceberg.tables.evolve-schema-enabled"] = "true"
	b.send(object("id", 3, "mixed", []any{int64(1), "a"}))
	b.wantColumns("id:int,at:timestamp_ntz,raw:string,mixed:array<string>")
}

func TestATaskStopsJustBeforeABadRecord(t *testing.T) {
	for _, bad := range []connector.Data{object("id", "x", "to", "a"), object("id", 2, "to", "?")} {
		b := newBench(t, "iceberg.tables.dynamic-enabled=true", "iceberg.tables.route-field=to")
		b.intolerance = errors.New("stop")
		for _, value := range []connector.Data{object("id", 0, "to", "a"), object("id", 1, "to", "b"), bad, object("id", 3, "to", "b")} {
			b.produce(connector.Data{}, value)
		}
		if err := b.deliver(b.open()); !errors.Is(err, b.intolerance) {
			t.Errorf("the task gives %v", err)
		}
		b.want("(TABLE a UNION ALL TABLE b)", "{0, a} {1, b}")
		b.intolerance = nil
		b.send()
		b.want("(TABLE a UNION ALL TABLE b)", "{0, a} {1, b} {3, b}")
	}
}

func TestUpsertsTombstonesAndEnvelopes(t *testing.T) {
	b := newBench(t, "iceberg.tables.upsert-mode-enabled=true", "iceberg.tables.default-partition-by=truncate(name, 1)")
	row := func(id int, name string) connector.Data { return object("id", id, "name", name) }
	event := func(id int, op string, before, after any) {
		b.produce(object("id", id), object("before", before, "after", after, "source", object("db", "shop"), "op", op))
	}
	b.produce(object("id", 9), connector.Data{})
	for id := range 5 {
		b.produce(object("id", id), row(id, "a"))
	}
	b.produce(object("id", 0), row(0, "b"))
	b.send()
	b.want("shop_orders", "{0, b} {1, a} {2, a} {3, a} {4, a}")
	b.produce(object("id", 1), connector.Data{})
	event(2, "u", nil, row(2, "c"))
	event(3, "d", row(3, "a"), nil)
	event(5, "u", row(4, "a"), row(5, "moved"))
	event(6, "c", nil, row(6, "a"))
	event(6, "d", nil, nil)
	event(0, "t", nil, nil)
	event(0, "u", nil, row(0, unavailable))
	b.send(object("name", "no key"))
	b.want("shop_orders", "{0, b} {2, c} {5, moved}")
	b.wantRejected(`operation "t"`, "REPLICA IDENTITY", `key column "id"`)

	b.config["iceberg.table.shop_orders.id-columns"], b.config["iceberg.tables.cdc-field"] = "id", "gone"
	b.produce(connector.Data{Value: "0"}, connector.Data{})
	b.send(object("id", 2, "gone", "D"))
	b.want("shop_orders", "{5, moved}")
}

func TestRoutes(t *testing.T) {
	b := newBench(t, "iceberg.tables.dynamic-enabled=true", "iceberg.tables.route-field=to.name")
	to := func(name any) connector.Data { return object("to", object("name", name)) }
	b.send(to("Ods.A"), to("b"), to(nil), to("../c"))
	b.send(to("b"))
	b.want("ods.a", "{{Ods.A}}")
	b.want("b", "{{b}} {{b}}")
	b.wantRejected("no name of a table", "no name of a table")

	b = newBench(t, "table.name.format=ods.raw_${topic}", "iceberg.catalog.type=jdbc", "iceberg.catalog.uri=jdbc:sqlite:"+t.TempDir()+"/catalog", "iceberg.catalog.warehouse="+t.TempDir())
	for key, value := range b.sink().settings(b.env) {
		b.check(b.session.Set(key, value))
	}
	b.send(to("a"))
	if b.want("iceberg.ods.raw_shop_orders", "{{a}}"); b.open().at != 1 {
		t.Error("a task does not resume from the table")
	}
}

// Tasks are killed between the commits of one flush, and go on after others have taken their place.
func TestEachTableHasEachRecordOnce(t *testing.T) {
	b := newBench(t, "iceberg.tables=a,b", "iceberg.tables.route-field=n", "iceberg.table.a.route-regex=.*", "iceberg.table.b.route-regex=.*[05]")
	random, tasks := rand.New(rand.NewPCG(1, 2)), []*task{b.open(), b.open()}
	for range 25 {
		for range 1 + random.IntN(4) {
			b.produce(connector.Data{}, object("n", len(b.log)))
		}
		i := random.IntN(len(tasks))
		if random.IntN(3) > 0 {
			err := b.deliver(tasks[i])
			if err == nil {
				continue
			} else if !errors.Is(err, catalog.ErrFenced) || !connector.IsRetriable(err) {
				t.Fatal(err)
			}
		} else if tasks[i].Put(t.Context(), b.log[tasks[i].at:]) == nil {
			var commits []*commit
			for _, name := range slices.Sorted(maps.Keys(tasks[i].targets)) {
				if c, _ := tasks[i].targets[name].prepare(t.Context(), offsets{origin: int64(len(b.log))}); c != nil {
					commits = append(commits, c)
				}
			}
			if commits != nil {
				b.check(commits[random.IntN(len(commits))].run(t.Context()))
			}
		}
		tasks[i] = b.open()
	}
	b.query("CALL system.rollback_to_snapshot('b', " + b.query("SELECT parent_id FROM b.snapshots ORDER BY committed_at DESC LIMIT 1 OFFSET 3") + ")")
	b.send()
	for table, count := range map[string]int{"a": len(b.log), "b": (len(b.log) + 4) / 5} {
		b.want("(SELECT count(*), count(DISTINCT n) FROM "+table+")", fmt.Sprintf("{%d, %[1]d}", count))
	}
	if err := b.open().Put(t.Context(), b.log[:1]); err == nil || !strings.Contains(err.Error(), "created again") {
		t.Errorf("a topic that starts anew gives %v", err)
	}
}

func TestAnOperatorMovesTheOffsets(t *testing.T) {
	for _, config := range [][]string{nil, {"iceberg.tables.dynamic-enabled=true", "iceberg.tables.route-field=to"}} {
		b := newBench(t, config...)
		b.send(object("n", 0, "to", "shop_orders"), object("n", 1, "to", "shop_orders"))
		for _, offset := range []int64{1, -1} {
			b.check(b.sink().Rewind(t.Context(), b.env, offsets{origin: offset}))
			b.send()
		}
		b.want("(SELECT n FROM shop_orders)", "{0} {0} {1} {1} {1}")
	}
}

func TestLineageLeadsFromTheTopic(t *testing.T) {
	b := newBench(t)
	b.send(object("id", 1))
	graph, err := b.open().engine.Lineage().Graph(t.Context())
	b.check(err)
	if got := fmt.Sprint(graph.Reach(lineage.Column{Dataset: lineage.Table("default", "shop_orders"), Name: "id"}, lineage.Upstream)); !strings.Contains(got, "kafka://broker:9092/shop.Orders") {
		t.Errorf("the column comes from %s", got)
	}
}

func TestValidation(t *testing.T) {
	for config, key := range map[string]string{
		"iceberg.tables=a table.name.format=b":          "iceberg.tables",
		"iceberg.tables=a,A":                            "iceberg.tables",
		"table.name.format=${topic}.t":                  "table.name.format",
		"iceberg.tables.dynamic-enabled=true":           "iceberg.tables.route-field",
		"iceberg.tables=a iceberg.tables.route-field=f": "iceberg.table.a.route-regex",
		"iceberg.tables.default-partition-by=day(a":     "iceberg.tables.default-partition-by",
		"iceberg.table.a.partition-by=bucket(a)":        "iceberg.table.a.partition-by",
		"iceberg.table.a.commit-branch=audit":           "iceberg.table.a.commit-branch",
		"iceberg.tables.default-id-columns=id":          "iceberg.tables.default-id-columns",
	} {
		b := newBench(t, strings.Fields(config)...)
		if problems := b.sink().Validate(t.Context(), b.env); len(problems) != 1 || problems[0].Key != key {
			t.Errorf("%s gives %v, want a problem with %s", config, problems, key)
		}
	}
	if problems := newBench(t).sink().Validate(t.Context(), connector.Env{}); len(problems) != 1 {
		t.Errorf("a worker without a warehouse gives %v", problems)
	}
}

func TestAStoredOffsetOpens(t *testing.T) {
	b := newBench(t)
	b.query("CREATE TABLE shop_orders USING iceberg AS SELECT 1 AS n")
	b.query("ALTER TABLE shop_orders SET TBLPROPERTIES ('kiln.mark.connect/sink/shop.Orders/0' = '42')")
	if at := b.open().at; at != 42 {
		t.Errorf("the task resumes at %d", at)
	}
}
