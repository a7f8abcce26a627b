"""Simulates a cluster from the measured costs of one package's files.

Usage: python3 bench/shards.py FILES.tsv, or --save YARD.db PACKAGE to print such a table from a yard.
The deal follows scheduler/kubernetes/sharding.cpp. All that is not a file's cost is one of the options.
"""

from __future__ import annotations

import argparse
import csv
import heapq
import math
import sqlite3
from pathlib import Path

SHARD_SECONDS = 300  # the default of --shard-time


def finish_time(costs: list[float], cores: int) -> float:
    """Each file goes to the core that is free first."""
    free = [0.0] * cores
    for cost in costs:
        heapq.heapreplace(free, free[0] + cost)
    return max(free)


def dealt(costs: list[float], shards: int, cores: int) -> list[list[float]]:
    """Each shard's files, in the order in which the package's build comes to them."""
    loads = [0.0] * (shards * cores)
    owners = {}
    for file in sorted(range(len(costs)), key=lambda file: -costs[file]):
        core = loads.index(min(loads))
        loads[core] += costs[file]
        owners[file] = core % shards
    return [[cost for file, cost in enumerate(costs) if owners[file] == shard] for shard in range(shards)]


def time_to_wheel(
    costs: list[float], pods: int, start: float, options: argparse.Namespace, is_dealt: bool
) -> float:
    cores = options.cores
    if pods == 1:
        return start + finish_time(costs, cores) + float(options.finish)
    if is_dealt:
        compiling = max(finish_time(files, cores) for files in dealt(costs, pods, cores))
    else:  # the first to come takes a file
        compiling = finish_time(costs, pods * cores)
    lookups = finish_time([options.lookup] * len(costs), cores)
    # The final Job is taken to land on a node that a shard has warmed.
    return float(start + compiling + options.start + lookups + options.finish)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="?")
    parser.add_argument("--save", nargs=2, metavar=("YARD.db", "PACKAGE"))
    parser.add_argument("--cores", type=int, default=4, help="of each pod")
    for name, meaning in {
        "start": "seconds from a Job's creation to its first compiler",
        "toolchains": "seconds that a cold node takes to fetch them",
        "lookup": "CPU seconds to find one file in the shared cache",
        "finish": "seconds to link, repair, verify and hand in",
        "further": "CPU seconds of a further Python",
    }.items():
        parser.add_argument(f"--{name}", type=float, help=meaning)
    options = parser.parse_args()
    if options.save:
        query = "SELECT file, cpu_ms, peak_memory FROM file_costs WHERE prefix LIKE ? || '/%' ORDER BY file"
        print("file\tcpu_seconds\tpeak_mb")
        for file, milliseconds, memory in sqlite3.connect(options.save[0]).execute(query, options.save[1:]):
            print(f"{file}\t{milliseconds / 1000:.0f}\t{memory >> 20}")
        return
    if None in (
        options.files,
        options.start,
        options.toolchains,
        options.lookup,
        options.finish,
        options.further,
    ):
        parser.error("give a table of files, and each of the five figures")

    with options.files.open() as table:
        costs = [float(row["cpu_seconds"]) for row in csv.DictReader(table, delimiter="\t")]
    print(f"{len(costs)} files, {sum(costs) / 3600:.2f} CPU hours; the longest takes {max(costs):.0f} s")
    chosen = math.ceil(sum(costs) / (max(SHARD_SECONDS, *costs) * options.cores))
    print(f"The server would ask for {chosen} shards")
    print(f"Pods of {options.cores} cores | minutes: warm | cold | warm, and no costs on record")
    for pods in sorted({1, 8, chosen, 32}):
        cases = [(options.start, True), (options.start + options.toolchains, True), (options.start, False)]
        minutes = (time_to_wheel(costs, pods, start, options, is_dealt) / 60 for start, is_dealt in cases)
        print(pods, *(f"{each:.1f}" for each in minutes), sep=" | ")
    cold = sum(costs) + options.finish
    shared = 40 * (cold + len(costs) * options.lookup + 4 * options.further)
    print(
        f"40 flavours with 5 Pythons: {shared / 3600:.0f} CPU hours, against {200 * cold / 3600:.0f} all cold"
    )


if __name__ == "__main__":
    main()
