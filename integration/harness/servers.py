"""Start and stop `kiln serve` and real Spark Connect servers, on free loopback ports."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"
REPOSITORY = Path(__file__).resolve().parents[2]
KILN = Path(os.environ.get("KILN_BIN", REPOSITORY / "bin" / "kiln")).resolve()
PEERS = Path(sys.executable).parent
START_SECONDS = 180
STOP_SECONDS = 30


@dataclass
class Server:
    """A running Spark Connect server."""

    process: subprocess.Popen[bytes]
    port: int

    @property
    def remote(self) -> str:
        return f"sc://{HOST}:{self.port}"


def kiln(*flags: str, folder: Path | None = None) -> AbstractContextManager[Server]:
    """Run `kiln serve` from $KILN_BIN, or from where `make build` puts it."""
    command = [str(KILN), "serve", *flags]
    return serve(lambda port: [*command, f"--listen={HOST}:{port}"], cwd=folder)


def spark(
    cores: int = 2, heap: str = "4g", partitions: int = 4, flags: Sequence[str] = ()
) -> AbstractContextManager[Server]:
    """Run Apache Spark in local mode."""
    return serve(
        lambda port: [
            str(PEERS / "spark-submit"),
            f"--master=local[{cores}]",
            f"--driver-memory={heap}",
            "--conf=spark.ui.enabled=false",
            "--conf=spark.python.authenticate.socketTimeout=180s",
            f"--conf=spark.sql.shuffle.partitions={partitions}",
            f"--conf=spark.connect.grpc.binding.address={HOST}",
            f"--conf=spark.connect.grpc.binding.port={port}",
            *flags,
            "--class=org.apache.spark.sql.connect.service.SparkConnectServer",
        ]
    )


def environment() -> dict[str, str]:
    """Return variables with which Spark's scripts find their jars and stay on loopback."""
    path = f"{PEERS}{os.pathsep}{os.environ['PATH']}"
    return os.environ | {"PATH": path, "SPARK_LOCAL_IP": HOST}


def peak_memory(pid: int) -> int | None:
    """Return the most bytes that a live process has had resident, where /proc tells."""
    status = Path(f"/proc/{pid}/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 if found else None


def metrics(monitor: str) -> dict[str, float]:
    """Return what `kiln serve --monitor` reports at an address."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{monitor}/metrics") as response:
        lines = response.read().decode().splitlines()
    return {line.split()[0]: float(line.split()[-1]) for line in lines if line[0] != "#"}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serve(
    command: Callable[[int], list[str]], stop: int = signal.SIGTERM, cwd: Path | None = None
) -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command(port), cwd=cwd or folder, env=environment(), stdout=output, stderr=output
            )
        try:
            await_listener(process, port)
            yield Server(process, port)
        finally:
            if process.poll():
                print(f"The server ended early:\n{log.read_text()[-8000:]}", file=sys.stderr)
            process.send_signal(stop)
            try:
                process.wait(STOP_SECONDS)
            finally:
                process.kill()


def await_listener(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"nothing listens on port {port} after running {process.args!r}")
