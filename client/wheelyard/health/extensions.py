"""Judges each installed extension against the installed torch and the yard's channel."""

from __future__ import annotations

from dataclasses import dataclass

from ..cell import Cell
from ..installed import Installed, all_installed
from ..settings import Settings
from ..target import Target, torch_folder
from .linking import Linking


@dataclass(frozen=True)
class Extension:
    installed: Installed
    looked_after: bool  # by the yard
    fault: str | None  # why it should be replaced
    cell: Cell | None = None  # where the yard serves this very wheel


def examine_extensions(target: Target, settings: Settings | None, ask_yard: bool) -> list[Extension]:
    """Whatever came from a yard, is looked after by this one, or links torch."""
    installed = all_installed()
    linking = Linking(torch_folder(), installed)
    extensions = []
    for one in installed:
        looked_after = settings is not None and _looks_after(settings, one, target, ask_yard)
        if one.variant and settings and looked_after and ask_yard:
            extensions.append(_against_yard(one, target, settings))
        elif one.variant:
            extensions.append(Extension(one, looked_after, _wrong_torch(one, target)))
        elif looked_after or linking.links_torch(one.name):
            extensions.append(Extension(one, looked_after, linking.fault(one.name)))
    return extensions


def _looks_after(settings: Settings, installed: Installed, target: Target, ask_yard: bool) -> bool:
    if installed.fork:
        return not ask_yard or settings.yard.has_fork(installed.name, installed.version, target)
    return installed.name in settings.packages and not installed.is_own_build


def _wrong_torch(installed: Installed, target: Target) -> str | None:
    if installed.variant is None or not installed.is_for_other_torch(target):
        return None
    if target.has_other_abi_than(installed.variant):
        return "built for the other C++ ABI than this torch's"
    return f"built for torch {installed.variant.flavour}, not {target.flavour}"


def _against_yard(installed: Installed, target: Target, settings: Settings) -> Extension:
    listed = [
        yank
        for file, yank in settings.yard.files(installed.name, target, installed.fork).items()
        if installed.came_from(file)
    ]
    wrong_torch = _wrong_torch(installed, target)
    if wrong_torch and (not listed or target.has_other_abi_than(installed.variant)):
        return Extension(installed, True, wrong_torch)
    if listed and all(listed):
        return Extension(installed, True, f"yanked from the yard ({listed[0]})")
    for cell in settings.yard.cells(installed.name, target):
        if cell.version == installed.version and cell.wheel:
            if not installed.is_wheel_of(cell):
                return Extension(installed, True, "the yard has rebuilt it")
            return Extension(installed, True, None, cell)
    return Extension(installed, True, None)
