"""Gives a scratch environment what a wheel needs. Torch, and whatever torch pins, stay as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from ..installers import choose_installer
from ..messages import Stop
from ..names import exact_version, normal_name
from .scratch import Scratch
from .sources import Candidate, Source

_INSTALLER_SECONDS = 1800.0


def provide_dependencies(
    scratch: Scratch,
    candidate: Candidate,
    others: Sequence[Candidate],
    source: Source,
) -> list[str]:
    """Returns the requirements that no installer was there to confirm. Raises Stop if one cannot be met."""
    own = {other.package for other in others}
    wanted = [*_declared(scratch, candidate.package), *candidate.verify_requires]
    unpacked = {candidate.package}
    for line in wanted:  # the list grows as the yard's other wheels come in
        name = _name(line)
        if name in own - unpacked and not _is_for_extra(line):
            unpacked.add(name)
            chosen = _choose(line, [other for other in others if other.package == name])
            scratch.unpack(source.fetch(chosen, scratch.folder))
            wanted += _declared(scratch, name)
    # An address would have the installer run a build, so such a package has to be here already.
    by_address = [line for line in wanted if "@" in line.partition(";")[0]]
    _require_present(scratch, by_address, "it comes from an address of its own")
    wanted = [line for line in wanted if line not in by_address and _name(line) != "torch"]
    wanted = [line for line in wanted if not _is_for_extra(line)]
    if not wanted:
        return []
    own |= source.packages()
    of_the_yard = [line for line in wanted if _name(line) in own]
    _require_present(scratch, of_the_yard, "the yard has no wheel of it for this environment")
    try:
        installer = _Installer(scratch, choose_installer(None))
    except Stop:
        _require_present(scratch, wanted, "there is neither pip nor uv to install it")
        return [line for line in wanted if normal_name(line) != _name(line)]
    missing = installer.plan(wanted)
    if held := sorted(set(missing) & {"torch", *own}):
        raise Stop(f"the wheel needs {held[0]} {missing[held[0]]}, which is never taken from a package index")
    if missing:
        installer.install(missing)
    return []


class _Installer:
    """Only plans in the scratch environment, because an uninstall there would follow the links."""

    def __init__(self, scratch: Scratch, name: str) -> None:
        self._scratch, self._is_pip = scratch, name == "pip"

    def plan(self, wanted: list[str]) -> dict[str, str]:
        """The packages to add or replace, with their versions."""
        constraints, report = self._scratch.folder / "constraints.txt", self._scratch.folder / "plan.json"
        constraints.write_text("\n".join(_held_by_torch(self._scratch)))
        options = ["--dry-run", "--constraint", str(constraints)]
        if not self._is_pip:
            self._scratch.own_metadata()
            found = re.findall(r"^ \+ ([\w.-]+)==(\S+)", self._run(options, wanted), re.MULTILINE)
        else:
            self._run([*options, "--report", str(report)], wanted)
            planned = [one["metadata"] for one in json.loads(report.read_bytes())["install"]]
            found = [(one["name"], one["version"]) for one in planned]
        return {normal_name(name): version for name, version in found}

    def install(self, versions: Mapping[str, str]) -> None:
        target = self._scratch.folder / "dependencies"
        pins = [f"{name}=={version}" for name, version in versions.items()]
        self._run(["--no-deps", "--target", str(target)], pins)
        self._scratch.adopt(target)

    def _run(self, options: list[str], requirements: list[str]) -> str:
        python = str(self._scratch.python)
        if self._is_pip:
            command = [python, "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
            command += ["--retries=1", "--no-compile", "--no-user"]
        else:
            command = ["uv", "pip", "install", "--python", python, "--color=never", "--link-mode=copy"]
        command += ["--only-binary=:all:", *options, "--", *requirements]
        ended = self._scratch.run(command, _INSTALLER_SECONDS)
        if not ended.ok:
            reason = ended.reason() if self._is_pip or ended.status is None else ended.output
            raise Stop(f"the wheel's dependencies could not be installed: {reason}")
        return ended.output


def _name(requirement: str) -> str:
    return normal_name(re.split(r"[^\w.-]", requirement.strip())[0])


def _is_for_extra(requirement: str) -> bool:
    return bool(re.search(r";.*\bextra\s*==", requirement))


def _declared(scratch: Scratch, name: str) -> list[str]:
    distribution = scratch.distribution(name)
    return list(distribution.requires or []) if distribution else []


def _choose(requirement: str, versions: list[Candidate]) -> Candidate:
    """The pinned version, or else the highest. The installer then confirms the choice."""
    pin = exact_version(re.sub(r"^[^=<>!~]*|[\s()]", "", requirement.partition(";")[0]))
    return max(versions, key=lambda one: (one.version == pin, [*map(int, re.findall(r"\d+", one.version))]))


def _require_present(scratch: Scratch, requirements: list[str], cause: str) -> None:
    for line in requirements:
        if ";" not in line and scratch.distribution(_name(line)) is None:
            raise Stop(f"the wheel needs {_name(line)}, which is not installed, and {cause}")


def _held_by_torch(scratch: Scratch) -> list[str]:
    pinned = [_name(line) for line in _declared(scratch, "torch") if "==" in line.partition(";")[0]]
    present = {name: scratch.distribution(name) for name in ["torch", *pinned]}
    return [f"{name}=={one.version}" for name, one in present.items() if one]
