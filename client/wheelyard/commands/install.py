"""`install PACKAGE...`: asks for everything that is missing at once, waits, then installs."""

from __future__ import annotations

from dataclasses import replace

from .. import settings
from ..cell import Cell
from ..installed import find_installed
from ..installers import choose_installer, run_installer
from ..messages import BadInput, Refused
from ..names import Requirement, Variant, build_tag_of, exact_version, fork_pin
from ..target import Target, installed_target
from ..waiting import wait_for_wheel
from ..yard import Yard


def install(packages: list[str], installer: str | None) -> int:
    requirements = [Requirement.parse(text) for text in packages]
    if any(requirement.name == "torch" for requirement in requirements):
        raise BadInput("this command never moves torch. Install torch first, with pip or uv.")
    current, target, installer = (
        settings.require().refreshed(),
        installed_target(),
        choose_installer(installer),
    )
    yard = current.yard
    own = [one for one in requirements if one.name in current.packages or _is_fork(one, yard, target)]
    cells = [_request(one, yard, target, installer) for one in own]
    ready = [wait_for_wheel(yard, cell) for cell in cells if cell]
    versions = {cell.package: f"=={cell.version}" for cell in ready}
    pinned = [replace(one, versions=versions.get(one.name, one.versions)) for one in requirements]
    plain = {one.name for one in own if not fork_pin(one.versions)}
    stale = []
    for installed in filter(None, map(find_installed, sorted({*current.packages, *versions}))):
        # To an installer, a fork that is there satisfies the plain name.
        is_in_the_way = installed.fork and installed.name in plain
        # Steered pip sees for itself what is installed for another torch.
        if is_in_the_way or (installer == "uv" and installed.is_for_other_torch(target)):
            stale.append(installed.name)
    run_installer(installer, current, target, pinned, stale, ready)
    return 0


def _is_fork(wanted: Requirement, yard: Yard, target: Target) -> bool:
    pin = fork_pin(wanted.versions)
    return pin is not None and yard.has_fork(wanted.name, pin, target)


def _request(wanted: Requirement, yard: Yard, target: Target, installer: str) -> Cell | None:
    """None leaves the choice of version to the installer."""
    if pin := fork_pin(wanted.versions) or exact_version(wanted.versions):
        return yard.request(wanted.name, pin, target)
    built = [
        Variant.parse(build_tag_of(cell.wheel))
        for cell in yard.cells(wanted.name, target)
        if cell.wheel and not cell.fork
    ]
    # Steered pip asks for a build itself if no built version is in the range; uv cannot.
    if any(map(target.is_variant, built)) and (installer == "pip" or not wanted.versions):
        return None
    try:
        return yard.request(wanted.name, wanted.versions, target)
    except Refused:
        if installer == "pip":
            return None
        raise
