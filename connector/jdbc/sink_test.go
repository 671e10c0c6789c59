package jdbc

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kilnsql/kiln/connector"
)

var (
	partition  = connector.TopicPartition{Topic: "items"}
	idSchema   = &connector.Schema{Type: connector.Int64}
	itemSchema = &connector.Schema{Type: connector.Struct, Fields: []connector.Field{
		{Name: "id", Schema: idSchema}, {Name: "name", Schema: &connector.Schema{Type: connector.String, Optional: true}},
	}}
)

// sinkTask plays the worker.
type sinkTask struct {
	*shop
	connector.Writer
	next     int64
	rejected []string
}

func (s *shop) sink(pairs ...string) *sinkTask {
	c, task := new(sinkConnector), &sinkTask{shop: s}
	s.equal(s.configure(c, pairs...), "")
	task.Writer = must(c.OpenSink(s.Context(), connector.SinkTask{
		Task: connector.Task{Env: s.env}, Partitions: []connector.TopicPartition{partition},
		AwaitRejected: func(context.Context) error { return nil },
		Reject: func(r connector.SinkRecord, cause error) error {
			task.rejected = append(task.rejected, fmt.Sprint(r.Offset, " ", cause))
			return nil
		},
	}))
	s.Cleanup(func() { task.Close() })
	task.next = must(task.Writer.(connector.Resumer).Resume(s.Context()))[partition]
	return task
}

func (k *sinkTask) write(records ...connector.Record) error {
	for _, record := range records {
		record.Topic = partition.Topic
		if err := k.Put(k.Context(), []connector.SinkRecord{{Record: record, Origin: partition, Offset: k.next}}); err != nil {
			return err
		}
		k.next++
	}
	return k.Flush(k.Context(), map[connector.TopicPartition]int64{partition: k.next})
}

func item(id int64, name any) connector.Record {
	return connector.Record{Key: connector.Data{Schema: idSchema, Value: id}, Value: connector.Data{Schema: itemSchema, Value: connector.Row{id, name}}}
}

func tombstone(id int64) connector.Record { return connector.Record{Key: item(id, nil).Key} }

func (s *shop) items() string {
	return s.text("SELECT group_concat(id || coalesce(name, '-'), ' ' ORDER BY id) FROM items")
}

func TestUpsertDeleteAndEvolve(t *testing.T) {
	s := newShop(t, "")
	task := s.sink("insert.mode=upsert", "pk.mode=record_key", "pk.fields=id", "delete.enabled=true", "auto.create=true", "auto.evolve=true")
	s.equal(task.write(tombstone(9), item(1, "a"), item(2, "b"), item(1, "'); DROP TABLE items; --"), tombstone(2), item(3, nil), tombstone(4), item(4, "d")), "<nil>")
	s.equal(s.items(), "1'); DROP TABLE items; -- 3- 4d")

	wider := &connector.Schema{Type: connector.Struct, Fields: slices.Concat(itemSchema.Fields, []connector.Field{
		{Name: `pri"ce`, Schema: connector.DecimalSchema(5, 2)}, {Name: "at", Schema: connector.TimestampSchema()},
		{Name: "day", Schema: connector.DateSchema()}, {Name: "raw", Schema: &connector.Schema{Type: connector.Bytes}},
	})}
	record, at := item(1, nil), time.UnixMilli(86_400_123)
	record.Value = connector.Data{Schema: wider, Value: connector.Row{int64(1), "A", connector.Decimal{Unscaled: big.NewInt(-125), Scale: 2}, at, at, []byte{0xfe}}}
	s.equal(task.write(record), "<nil>")
	s.equal(s.text("SELECT concat_ws('|', name, `pri\"ce`, at, day, hex(raw)) FROM items WHERE id = 1"), "A|-1.25|1970-01-02 00:00:00.123|1970-01-02|FE")
	s.equal(task.rejected, "[]")

	s.equal(s.sink("insert.mode=update", "pk.mode=record_value", "pk.fields=id").write(item(3, "c"), item(5, "e")), "<nil>")
	s.equal(s.items(), "1A 3c 4d")
}

func TestBadRecordsAreRejectedAlone(t *testing.T) {
	s := newShop(t, "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT NOT NULL)")
	task := s.sink()
	plain := connector.Record{Value: connector.Data{Value: "text"}}
	s.equal(task.write(item(1, "a"), item(2, nil), tombstone(1), plain, item(3, "\x00"), item(1, "again"), item(4, "d")), "<nil>")
	s.equal(s.items(), "1a 4d")
	slices.Sort(task.rejected)
	for i, want := range []string{"1 the table `items` refuses", "2 the record has no value", "3 the value must be a struct", "4 the field name has", "5 the table"} {
		s.contains(task.rejected[i], want)
	}
}

func TestSuccessorResumesAndFences(t *testing.T) {
	s := newShop(t, "")
	config := []string{"auto.create=true", "pk.mode=none"}
	frozen := s.sink(config...)
	s.equal(frozen.write(item(1, "a"), item(2, "b")), "<nil>")
	successor := s.sink(config...)
	s.equal(successor.next, "2")
	s.equal(connector.IsRetriable(frozen.write(item(3, "c"))), "true")
	frozen.Close()
	s.equal(successor.write(item(3, "c")), "<nil>")
	s.equal(s.items(), "1a 2b 3c")

	stopped := new(sinkConnector)
	s.configure(stopped, config...)
	s.equal(stopped.Rewind(t.Context(), s.env, map[connector.TopicPartition]int64{partition: -1}), "<nil>")
	s.equal(s.sink(config...).next, "0")
}

func TestSinkConfiguration(t *testing.T) {
	s := newShop(t, "")
	s.contains(s.sink().write(item(1, "a")), "set auto.create=true")
	s.equal(s.sink("auto.create=true", "pk.mode=kafka", "fields.whitelist=name", "table.name.format=main.k_${topic}", "offsets.table=").write(item(1, "a")), "<nil>")
	s.equal(s.text("SELECT group_concat(name || pk, ' ') FROM pragma_table_info('k_items')"), "__connect_topic1 __connect_partition2 __connect_offset3 name0")
	for config, want := range map[string]string{
		"delete.enabled=true": "needs pk.mode=record_key", "insert.mode=upsert": "must say where the key is", "pk.mode=kafka;pk.fields=a": "three columns",
	} {
		s.contains(s.configure(new(sinkConnector), strings.Split(config, ";")...), want)
	}
}

func TestStoredOffsetsOpenUnlessTheyAreLater(t *testing.T) {
	s := newShop(t, `CREATE TABLE kiln_connect_offsets (connector TEXT NOT NULL, topic TEXT NOT NULL, kafka_partition INTEGER NOT NULL,
		next_offset BIGINT, owner TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 1, PRIMARY KEY (connector, topic, kafka_partition))`)
	s.exec("INSERT INTO kiln_connect_offsets VALUES ('" + s.env.Name + "', 'items', 0, 42, 'gone', 1)")
	task := s.sink()
	s.equal(task.next, "42")
	s.exec("UPDATE kiln_connect_offsets SET version = 2")
	_, err := task.Writer.(connector.Resumer).Resume(s.Context())
	s.contains(err, "later")
}
