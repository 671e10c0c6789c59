"""Time JSON from a topic into an Iceberg table against Spark, and watch a long query."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql.connect.session import SparkSession
from pyspark.sql.streaming.query import StreamingQuery

from engines import mebibytes
from harness import iceberg, kafka, servers
from harness.client import connect

MIN_SPEED_RATIO = 3
MAX_MEMORY_RATIO = 0.25
PARTITIONS = 4
EVENT = """to_json(named_struct(
  'id', id, 'user', concat('user-', pmod(hash(id), 100000)),
  'kind', element_at(array('view', 'click', 'cart', 'buy'), int(pmod(hash(id, 1), 4)) + 1),
  'url', concat('https://shop.example/items/', pmod(hash(id, 2), 5000)),
  'amount', pmod(hash(id, 3), 100000) / 100, 'at', timestamp_millis(1700000000000 + id * 10)))"""
SCHEMA = "id BIGINT, user STRING, kind STRING, url STRING, amount DOUBLE, at TIMESTAMP"
CHECKSUM = "SELECT count(*), sum(hash(id, user, kind, url, amount, at)) FROM default.{}"


def events(spark: SparkSession, source: Mapping[str, str], per_batch: int) -> DataFrame:
    reader = spark.readStream.format("kafka").options(maxOffsetsPerTrigger=per_batch, **source)
    return reader.load().selectExpr(f"from_json(string(value), '{SCHEMA}') AS e").select("e.*")


def start(spark: SparkSession, rows: DataFrame, table: str, folder: Path) -> StreamingQuery:
    spark.sql(
        f"CREATE TABLE default.{table} ({', '.join(map(' '.join, rows.dtypes))}) USING iceberg"
    )
    writer = rows.writeStream.format("iceberg").trigger(availableNow=True)
    return writer.toTable(f"default.{table}", checkpointLocation=f"{folder}/_{table}")


def ingest(
    engine: AbstractContextManager[servers.Server],
    source: Mapping[str, str],
    folder: Path,
    args: argparse.Namespace,
) -> tuple[float, int, object]:
    """Return the best seconds, each into a new table, the peak memory, and a checksum."""
    with engine as server, connect(server.remote) as spark:
        spark.sql("CREATE DATABASE IF NOT EXISTS default")
        seconds = []
        for number in range(args.passes):
            began = time.perf_counter()
            rows = events(spark, source, args.per_batch)
            start(spark, rows, f"events{number}", folder).awaitTermination()
            seconds.append(time.perf_counter() - began)
        peak = servers.peak_memory(server.process.pid) or 0
        return min(seconds), peak, spark.sql(CHECKSUM.format("events0")).first()


def endure(source: Mapping[str, str], folder: Path, args: argparse.Namespace) -> None:
    """Print the mean time of a batch, and the median memory, in each fifth of a long run."""
    for name in ("events", "totals"):
        monitor = f"{servers.HOST}:{servers.free_port()}"
        engine = servers.kiln(f"--warehouse={folder}", f"--monitor={monitor}")
        with engine as server, connect(server.remote) as spark:
            spark.conf.set("spark.sql.streaming.numRecentProgressUpdates", args.batches // 5)
            rows = events(spark, source, args.records // args.batches)
            if name == "totals":
                rows.withWatermark("at", "10 minutes").createTempView("timed")
                rows = spark.sql(
                    "SELECT window.start, url, sum(amount) AS amount"
                    " FROM timed GROUP BY window(at, '1 minute'), url"
                )
            query = start(spark, rows, name, folder)
            for fifth in range(1, 6):
                reached, samples = args.batches * fifth // 5 - 1, []
                while (
                    query.isActive and (query.lastProgress or {"batchId": 0})["batchId"] < reached
                ):
                    time.sleep(0.1)
                    samples.append(servers.metrics(monitor))
                millis = statistics.mean(report.batchDuration for report in query.recentProgress)
                peak = mebibytes(servers.peak_memory(server.process.pid))
                live, resident = (
                    mebibytes(int(statistics.median(sample[metric] for sample in samples)))
                    for metric in ("go_gc_heap_live_bytes", "process_resident_memory_bytes")
                )
                print(
                    f"{name}, to batch {reached + 1}: {millis:.1f} ms each,"
                    f" {live} live, {resident} resident, peak so far {peak}"
                )
            query.awaitTermination()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=4_000_000)
    parser.add_argument("--per-batch", type=int, default=500_000)
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--batches", type=int, default=2000, help="0 leaves the long run out")
    parser.add_argument("--without-spark", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, kafka.broker(heap="512m") as broker:
        ours, theirs = Path(temporary, "kiln"), Path(temporary, "spark")
        broker.create("events", PARTITIONS)
        with servers.kiln() as server, connect(server.remote) as spark:
            rows = spark.range(args.records).selectExpr(
                f"int(id % {PARTITIONS}) AS partition", f"{EVENT} AS value"
            )
            rows.write.format("kafka").options(topic="events", **broker.options).save()
        source = {"subscribe": "events", "startingOffsets": "earliest"} | broker.options
        seconds, peak, checksum = ingest(servers.kiln(f"--warehouse={ours}"), source, ours, args)
        print(f"Kiln: {seconds:.2f} s, {mebibytes(peak)}")
        if args.batches:
            endure(source, ours, args)
        if args.without_spark:
            return
        theirs.mkdir()
        reference = servers.spark(flags=iceberg.spark_flags(theirs) + kafka.spark_flags())
        their_seconds, their_peak, their_checksum = ingest(reference, source, theirs, args)
    speed, memory = their_seconds / seconds, peak / their_peak
    print(f"Spark: {their_seconds:.2f} s, {mebibytes(their_peak)}")
    print(f"Kiln is {speed:.1f} times as fast, in {memory:.2f} of the memory.")
    if checksum != their_checksum:
        sys.exit(f"The tables differ: {checksum} and {their_checksum}")
    sys.exit(speed < MIN_SPEED_RATIO or memory > MAX_MEMORY_RATIO)


if __name__ == "__main__":
    main()
