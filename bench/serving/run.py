"""Compares wheelyard's serving with nginx, pypiserver and devpi. docs/performance.md gives the method.

One row, briefly: python3 bench/serving/run.py --work DIR --peers nginx --rounds 1 --seconds 1 --rows pages
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import servers
import stock
from servers import Server
from traffic import CLIENT_CORES, SERVER_CORES, Wrk, on_cores

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = 16
PUBLISHED_MIB = 50


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    target: str
    figures: dict[str, float]  # by server


class Benchmark:
    def __init__(self, options: argparse.Namespace, work: Path, running: list[Server]) -> None:
        self._options, self._work, self._servers = options, work, running

    def pages(self) -> Iterator[Row]:
        for files in (10, 200):

            def measure(server: Server, project: str = stock.PAGES[files], files: int = files) -> list[float]:
                if len(server.files(project)) != files:
                    raise SystemExit(f"{server.name} does not list {files} files of {project}")
                return self._rate(server, [server.page(project)])

            yield from self._rate_rows(f"A page of {files} files", "at least 1", measure)

    def guesses(self) -> Iterator[Row]:
        """The peers know no guesses, and answer each with their 404."""
        for work, torch, fresh in (
            ("hit", "2.11", False),
            ("miss", "2.8", False),
            ("hit never seen", "2.11", True),
        ):

            def measure(server: Server, torch: str = torch, fresh: bool = fresh) -> list[float]:
                refused = server.name != "wheelyard" or torch != "2.11"
                return self._rate(server, stock.guesses(self._options.wheels, torch), refused, fresh)

            yield from self._rate_rows(f"A guess: {work}", "" if fresh else "at least 1", measure)

    def downloads(self) -> Iterator[Row]:
        for clients in 1, CLIENTS:

            def measure(server: Server, clients: int = clients) -> list[float]:
                before, wrk = server.cpu_seconds(), Wrk(server.url, server.files("huge"), clients)
                time.sleep(self._options.seconds)
                tally = wrk.stop()
                return [
                    tally.bytes / 1e6 / tally.seconds,
                    (server.cpu_seconds() - before) * 1e12 / tally.bytes,
                ]

            rates, costs = self._medians(measure)
            work = f"A {stock.HUGE_MIB} MiB wheel, {clients} client{'s' * (clients > 1)}"
            yield Row(work, "MB/s", "at least 0.9", rates)
            yield Row(work, "CPU ms/GB", "", costs)

    def latency(self) -> Iterator[Row]:
        """The same import runs beside each server, on its cores."""

        def measure(server: Server) -> list[float]:
            version = f"1.{time.time_ns()}"
            wheel = stock.write_heavy_wheel(self._work, "fresh", version, PUBLISHED_MIB)
            downloads = Wrk(server.url, server.files("huge"), CLIENTS)
            pages = Wrk(server.url, [server.page("small")], 1)
            end = time.monotonic() + self._options.seconds
            self._run(on_cores(SERVER_CORES) + stock.import_command(self._options.program, [wheel]))
            if not any(version in file for file in self._servers[0].files("fresh")):
                raise SystemExit("wheelyard gave a stale page")
            time.sleep(max(0.0, end - time.monotonic()))
            tally = pages.stop()
            downloads.stop()
            wheel.unlink()
            return [
                tally.p99_ms if tally.requests else tally.seconds * 1000
            ]  # or its one request's wait so far

        work = f"A page during {CLIENTS} downloads and a publish"
        yield Row(work, "ms, 99th percentile", "at most 3", *self._medians(measure))

    def memory(self) -> Iterator[Row]:
        peaks = {server.name: server.peak_megabytes() for server in self._servers}
        yield Row("Peak memory in all of the above", "MB", "under 150 MB", peaks)

    def commands(self) -> Iterator[Row]:
        program, wheels = self._options.program, self._options.wheels
        for command in "serve", "plan", "status":
            words = [program, command, "--matrix", "cells.yaml", *["--offline"] * (command == "plan")]
            for cells, target in (wheels, "under 1 s"), (10 * wheels, "at most 10 times that"):
                (self._work / "cells.yaml").write_text(stock.matrix(cells))
                times = []
                for _ in range(self._options.rounds):
                    start = time.monotonic()
                    with contextlib.ExitStack() as stack:
                        if command == "serve":
                            stack.enter_context(servers.wheelyard(program, self._work, "cells.yaml"))
                        elif self._run(words).count(stock.FLAVOUR) < cells:
                            raise SystemExit(f"`{command}` did not list {cells} cells")
                        times.append(time.monotonic() - start)
                work = "Start-up to the first page" if command == "serve" else f"`{command}`"
                yield Row(f"{work}, {cells:,} cells", "s", target, {"wheelyard": statistics.median(times)})

    def _run(self, command: list[str]) -> str:
        return subprocess.check_output(command, cwd=self._work, text=True)

    def _rate(
        self, server: Server, paths: list[str], refused: bool = False, fresh: bool = False
    ) -> list[float]:
        before, wrk = server.cpu_seconds(), Wrk(server.url, paths, CLIENTS, never_alike=fresh)
        time.sleep(self._options.seconds)
        tally = wrk.stop(refused=refused)
        return [
            tally.requests / tally.seconds,
            (server.cpu_seconds() - before) * 1e6 / max(1, tally.requests),
        ]

    def _rate_rows(self, work: str, target: str, measure: Callable[[Server], list[float]]) -> list[Row]:
        rates, costs = self._medians(measure)
        return [Row(work, "requests/s", target, rates), Row(work, "CPU µs/request", "", costs)]

    def _medians(self, measure: Callable[[Server], list[float]]) -> list[dict[str, float]]:
        """For each figure that `measure` gives. wheelyard and nginx take turns; the others get one round."""
        rounds: dict[str, list[list[float]]] = {server.name: [] for server in self._servers}
        for number in range(self._options.rounds):
            for server in self._servers:
                if number == 0 or server.name in ("wheelyard", "nginx"):
                    rounds[server.name].append(measure(server))
                    _await_idle(server)
        return [
            {name: statistics.median(each[figure] for each in results) for name, results in rounds.items()}
            for figure in range(len(rounds["wheelyard"][0]))
        ]


def _await_idle(server: Server) -> None:
    """A server may work on for clients that have left, and would slow the next."""
    before = -1.0
    while (after := server.cpu_seconds()) - before > 0.015:
        before = after
        time.sleep(0.1)


def _line(row: Row, names: list[str]) -> str:
    def shown(value: float | None) -> str:
        return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    ours, theirs = row.figures["wheelyard"], row.figures.get("nginx")
    figures = [shown(row.figures.get(name)) for name in names]
    ratio = f"{ours / theirs:.2f}" if theirs and row.unit != "MB" else ""
    return f"| {' | '.join([row.work, row.unit, *figures, ratio, row.target])} |"


def _parse_options() -> argparse.Namespace:
    rows, peers = (
        ["pages", "guesses", "downloads", "latency", "memory", "commands"],
        ["nginx", "pypiserver", "devpi"],
    )
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--program", type=lambda text: Path(text).resolve(), default=ROOT / "build/release/wheelyard"
    )
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--wheels", type=int, default=10_000, help="a multiple of 5, from 210")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    parser.add_argument("--work", type=Path, help="keep the wheels here for the next run; about 3 GB")
    parser.add_argument("--output", type=Path, default=ROOT / "build/bench/serving.json")
    return parser.parse_args()


def main() -> None:
    options = _parse_options()
    os.environ["PATH"] += ":/usr/sbin"
    if missing := [tool for tool in ("wrk", "nginx", "pgrep", "taskset") if not shutil.which(tool)]:
        raise SystemExit(
            f"not found: {', '.join(missing)}. On Debian: apt-get install wrk nginx-light procps"
        )
    if not options.program.exists():
        raise SystemExit(f"{options.program} does not exist. Run scripts/setup, or give --program.")
    with contextlib.ExitStack() as stack:
        work = (options.work or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        stock.fill(options.program, work, options.wheels)
        running = [stack.enter_context(servers.wheelyard(options.program, work, "matrix.yaml"))]
        for peer in options.peers:
            start = servers.nginx(running[0], work) if peer == "nginx" else getattr(servers, peer)(work)
            running.append(stack.enter_context(start))
        os.sync()
        names, rows = [server.name for server in running], []
        print(f"Servers on cores {SERVER_CORES}, wrk on {CLIENT_CORES}; load {os.getloadavg()[0]:.1f}\n")
        print(
            f"| Work | Unit | {' | '.join(names)} | Ratio to nginx | Target |\n{'|---' * (len(names) + 4)}|"
        )
        for group in options.rows:
            for row in getattr(Benchmark(options, work, running), group)():
                rows.append(asdict(row))
                print(_line(row, names), flush=True)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps({"wheels": options.wheels, "rows": rows}, indent=2) + "\n")
    print(f"\nSaved in {options.output}")


if __name__ == "__main__":
    main()
