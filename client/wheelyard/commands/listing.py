"""`list`: what the yard has for this environment. It starts no build."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from .. import settings
from ..cell import Cell
from ..gpu_warnings import runs_here
from ..health.torch_fit import require_fit
from ..installed import find_installed, missing_whole
from ..messages import NoPreview, Refused
from ..settings import Settings
from ..target import Target, installed_target

_WORK = {"running": "building", "queued": "queued", "failed": "failed", "blocked": "unavailable"}


@dataclass(frozen=True)
class Row:
    package: str
    version: str | None
    install: str  # the requirement to install
    state: str  # ready, building, queued, on request, failed or unavailable
    gpus: tuple[str, ...] = ()
    seconds_left: float | None = None
    installed: bool = False
    note: str = ""


def list_packages(as_json: bool) -> int:
    current, target = settings.require().refreshed(), installed_target()
    require_fit(current.yard, target)
    rows = sorted(_rows(current, target), key=lambda row: row.package)
    if as_json:
        print(json.dumps({"torch": target.flavour, "packages": [asdict(row) for row in rows]}, indent=2))
        return 0
    machine = f"torch {target.flavour}, {target.python}, {target.arch}"
    if not rows:
        print(f"{current.url} has no package yet for {machine}.")
        return 0
    print(f"{current.url} has these for {machine}:\n")
    table = [("PACKAGE", "STATE", "GPUS", "NOTE")]
    table += [(row.install, row.state, " ".join(row.gpus), row.note) for row in rows]
    widths = [max(map(len, column)) for column in zip(*table)]
    for line in table:
        print("  ".join(text.ljust(width) for text, width in zip(line, widths)).rstrip())
    print("\nTo get one, run `python -m wheelyard install 'PACKAGE'`, which leaves torch as it is.")
    return 0


def _rows(current: Settings, target: Target) -> Iterator[Row]:
    yard = current.yard
    cells = yard.cells("*", target)
    for cell in cells:
        with contextlib.suppress(Refused):  # only the single answer has the estimate and the requirement
            cell = yard.cell(cell.id)
        row = _row(cell)
        if row.state == "on request" and cell.seconds_left is None:
            try:
                yard.request(cell.package, cell.version, target, dry_run=True)
            except NoPreview:
                pass
            except Refused as refusal:
                row = replace(row, state="unavailable", note=str(refusal))
        yield row
    for name in current.packages - {cell.package for cell in cells if not cell.fork}:
        try:
            yield _row(yard.request(name, "", target, dry_run=True))
        except NoPreview:
            yield Row(name, None, name, "on request")
        except Refused as refusal:
            state = "on request" if "ask for an exact" in str(refusal) else "unavailable"
            yield Row(name, None, name, state, note="" if state == "on request" else str(refusal))


def _row(cell: Cell) -> Row:
    installed = find_installed(cell.package)
    has_wheel = installed is not None and installed.is_wheel_of(cell)
    is_installed = has_wheel and not missing_whole(cell)
    notes = [
        "installed" if is_installed else "",
        f"only its part {cell.package} is installed" if has_wheel and not is_installed else "",
        "" if runs_here(cell) else "not for this machine's GPU",
        "" if cell.wheel else cell.trouble.partition("\n")[0] or cell.estimate,
        cell.caution,
    ]
    state = "ready" if cell.wheel else _WORK.get(cell.work_state, "on request")
    note = "; ".join(filter(None, notes))
    return Row(
        cell.package, cell.version, cell.requirement, state, cell.gpus, cell.seconds_left, is_installed, note
    )
