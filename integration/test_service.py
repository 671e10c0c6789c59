"""`kiln serve` as a service: TLS and a token, monitoring, and stopping."""

import os
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from unittest import mock

from harness import servers
from harness.client import connect

# PySpark can deadlock with its own threads as Python shuts down, so the script leaves at once.
QUERY = """
import os, sys
from pyspark.sql.connect.session import SparkSession
spark = SparkSession(connection=sys.argv[1])
spark.client.set_retry_policies([])
try:
    print(spark.sql("SELECT 6 * 7").first()[0], flush=True)
except Exception as error:
    print(error, file=sys.stderr, flush=True)
os._exit(0)
"""


class ServiceTest(unittest.TestCase):
    def test_tls_and_a_token_guard_queries_and_metrics(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        certificate, key, monitor = folder / "cert.pem", folder / "key.pem", servers.free_port()
        request = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=kiln -addext subjectAltName=IP:127.0.0.1"
        )
        openssl = [servers.PEERS / "openssl", *request.split()]
        subprocess.run(
            [*openssl, "-out", certificate, "-keyout", key], check=True, capture_output=True
        )
        flags = [
            f"--tls-cert={certificate}",
            f"--tls-key={key}",
            f"--monitor={servers.HOST}:{monitor}",
        ]
        with mock.patch.dict(os.environ, SPARK_CONNECT_AUTHENTICATE_TOKEN="open-sesame"):
            server = self.enterContext(servers.kiln(*flags))

        def query(token):
            command = [sys.executable, "-c", QUERY, f"{server.remote}/;use_ssl=true;token={token}"]
            trusting = os.environ | {"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(certificate)}
            return subprocess.run(command, env=trusting, capture_output=True, text=True, timeout=60)

        def get(path, token=""):
            https = urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=certificate)
            )
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
            opener.addheaders = [("Authorization", f"Bearer {token}")]
            with opener.open(f"https://{servers.HOST}:{monitor}{path}") as response:
                return response.read().decode()

        self.assertEqual(query("open-sesame").stdout, "42\n")
        self.assertIn("The token is missing or wrong", query("guess").stderr)
        self.assertEqual(get("/healthz"), "ok\n")
        self.assertRaisesRegex(urllib.error.HTTPError, "401", get, "/metrics")
        self.assertIn(
            'kiln_operation_seconds_count{outcome="ok"} 2', get("/metrics", "open-sesame")
        )

    def test_sigterm_lets_a_result_finish_and_removes_temporary_tables(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        # The timeout may be reached: PySpark drops a release if any other session has closed.
        server = self.enterContext(
            servers.kiln(f"--conf=spark.local.dir={folder}", "--stop-timeout=30s")
        )
        spark = self.enterContext(connect(server.remote))
        spark.range(3).write.saveAsTable("passing")
        rows = spark.range(300_000).selectExpr("id", "repeat('x', 200)").toLocalIterator()
        next(rows)
        server.process.terminate()
        time.sleep(0.3)
        self.assertEqual(sum(1 for _ in rows), 299_999)
        self.assertEqual(server.process.wait(60), 0)
        self.assertEqual(list(Path(folder).iterdir()), [])
        spark.release_session_on_close = False

    def test_sigterm_cancels_a_write_that_takes_too_long(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        server = self.enterContext(servers.kiln("--stop-timeout=100ms"))
        spark = self.enterContext(connect(server.remote))
        endless = spark.range(2**60).where("id % 1000000 = 0").write
        writer = threading.Thread(
            target=self.assertRaises, args=(Exception, endless.json, str(folder / "out"))
        )
        writer.start()
        while not list(Path(folder).iterdir()):
            time.sleep(0.05)
        server.process.terminate()
        self.assertEqual(server.process.wait(60), 0)
        writer.join()
        self.assertEqual(list(Path(folder).iterdir()), [])
        spark.release_session_on_close = False
