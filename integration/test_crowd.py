"""Many clients at once, of which some cancel or vanish. KILN_SECONDS sets how long."""

import os
import random
import subprocess
import sys
import threading
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from pyspark.errors.exceptions.connect import SparkConnectGrpcException

from harness import servers
from harness.client import connect

CLIENTS = 32
SECONDS = float(os.environ.get("KILN_SECONDS", 10))
MEBIBYTE = 2**20

# It dies in the middle of a result, without a word to the server.
VANISHING = """
import os, sys
from pyspark.sql.connect.session import SparkSession
rows = SparkSession(connection=sys.argv[1]).range(3_000_000).orderBy("id", ascending=False)
next(rows.selectExpr("repeat(id, 20)").toLocalIterator())
os._exit(0)
"""


def aggregate(spark, n, _):
    got = spark.sql(
        f"SELECT id % 7, count(*), sum(id) FROM range({n}) GROUP BY 1 ORDER BY 1"
    ).collect()
    return list(map(tuple, got)), [(k, len(range(k, n, 7)), sum(range(k, n, 7))) for k in range(7)]


def join(spark, n, _):
    thirds = spark.range(n).selectExpr("string(id * 3) AS key")
    return spark.range(n).selectExpr("string(id) AS key").join(thirds, "key").count(), len(
        range(0, n, 3)
    )


def window(spark, n, _):
    ranks = spark.range(n).selectExpr("id + rank() OVER (ORDER BY id DESC) AS total")
    return [row.total for row in ranks.distinct().collect()], [n]


def stream(spark, n, _):
    return spark.range(n).orderBy("id", ascending=False).toArrow()["id"].to_pylist(), list(
        range(n)
    )[::-1]


def own_view(spark, n, _):
    spark.range(n).createOrReplaceTempView("mine")
    return spark.table("mine").count(), n


def own_table(spark, n, client):
    spark.range(n).write.saveAsTable(f"of_{client}", mode="overwrite")
    return spark.sql(f"SELECT max(id) FROM of_{client}").first()[0], n - 1


def cancel(spark, n, _):
    done = threading.Event()

    def interrupt():
        while not done.wait(n / 1e6):
            spark.interruptAll()

    interrupter = threading.Thread(target=interrupt)
    interrupter.start()
    try:
        return spark.range(2**60).where("hash(id) = 1").count(), None
    except SparkConnectGrpcException as error:
        return error.getCondition(), "OPERATION_CANCELED"
    finally:
        done.set()
        interrupter.join()


class CrowdTest(unittest.TestCase):
    def client(self, remote, number, deadline):
        dice, done = random.Random(number), Counter()
        with connect(remote) as spark:
            while time.monotonic() < deadline:
                if number < 2:
                    subprocess.run([sys.executable, "-c", VANISHING, remote], check=True)
                    done["vanish"] += 1
                    continue
                job = dice.choice([aggregate, join, window, stream, own_view, own_table, cancel])
                self.assertEqual(*job(spark, dice.randrange(10, 200_000), number), job.__name__)
                done[job.__name__] += 1
            spark.release_session_on_close = number >= 2
        return done

    def test_answers_are_right_and_nothing_is_left(self):
        monitor = f"{servers.HOST}:{servers.free_port()}"
        flags = [f"--monitor={monitor}", "--session-timeout=15s", "--client-timeout=15s"]
        server = self.enterContext(servers.kiln(*flags))
        before, deadline = servers.metrics(monitor), time.monotonic() + SECONDS
        with ThreadPoolExecutor(CLIENTS) as pool:
            done = sum(
                pool.map(lambda n: self.client(server.remote, n, deadline), range(CLIENTS)),
                Counter(),
            )

        # An idle Go program collects its garbage only every two minutes.
        slack = {
            "kiln_sessions": 0,
            "kiln_operations": 0,
            "kiln_memory_used_bytes": 0,
            "go_goroutines": 2,
        }
        if SECONDS >= 300:
            slack["go_memstats_heap_alloc_bytes"] = 16 * MEBIBYTE
        deadline = time.monotonic() + 400
        while True:
            after = servers.metrics(monitor)
            left = {name: after[name] for name in slack if after[name] > before[name] + slack[name]}
            if not left or time.monotonic() > deadline:
                break
            time.sleep(1)
        self.assertEqual(left, {})
        print(dict(done), {name: (before[name], after[name]) for name in slack})
