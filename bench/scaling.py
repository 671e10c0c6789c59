"""Show how Kiln's time grows with TPC-H's data and falls with threads, and which work is serial."""

import argparse
import re
from collections import Counter

from engines import Workload, run_kiln
from harness import servers, tpch
from harness.client import connect
from suites import tpc

UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "µs": 1e-6}


def total(scale: float, threads: int, passes: int) -> float:
    result = run_kiln(Workload(tpc("tpch", scale), passes, threads))
    if result.errors:
        raise RuntimeError(result.errors)
    seconds = sum(result.seconds.values())
    print(f"Scale factor {scale:g}, {threads} threads: {seconds:.2f} s", flush=True)
    return seconds


def parallelism(plan: str) -> dict[str, float]:
    """Read the seconds in the last section of EXPLAIN ANALYZE."""
    figures = plan.partition("== Parallelism ==")[2].strip().split(", ")
    return {
        name: sum(float(n) * UNITS[unit] for n, unit in re.findall(r"([\d.]+)([a-zµ]+)", duration))
        for name, _, duration in (figure.partition("=") for figure in figures)
    }


def print_shares(label: str, seconds: dict[str, float]) -> None:
    work, path = seconds["work"], seconds["critical path"]
    print(
        f"{label:<6}{work:>7.2f} s of work, {seconds['serial'] / work:>5.1%} serial,"
        f" {path / work:>5.1%} on the critical path"
    )


def profile(scale: float) -> None:
    totals: Counter[str] = Counter()
    with servers.kiln("--threads=2") as server, connect(server.remote) as spark:
        tpch.create_views(spark, scale)
        for name in tpch.queries():
            query = tpch.Query.load(name)
            query.select = f"EXPLAIN ANALYZE {query.select}"
            seconds = parallelism(query.frame(spark).collect()[0][0])
            print_shares(f"Q{name}", seconds)
            totals.update(seconds)
    print_shares("total", dict(totals))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=10)
    parser.add_argument("--passes", type=int, default=3, help="0 leaves only the profile")
    args = parser.parse_args()
    if args.passes:
        tenth, both = total(args.scale / 10, 2, args.passes), total(args.scale, 2, args.passes)
        alone = total(args.scale, 1, args.passes)
        print(f"Ten times the data takes {both / tenth:.1f} times as long.")
        print(f"Two threads are {alone / both:.2f} times as fast as one.")
    profile(args.scale)


if __name__ == "__main__":
    main()
