"""Gives a scratch environment what a wheel needs. Torch, and whatever torch pins, stay as they are."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Mapping, Sequence

from ..installers import choose_installer
from ..messages import Stop
from ..names import fork_label, fork_pin, normal_name
from .scratch import Scratch
from .sources import Candidate, Source

_INSTALLER_SECONDS = 1800.0
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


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
            ranges = ",".join(_range(one) for one in wanted if _name(one) == name and not _is_for_extra(one))
            if chosen := _choose(ranges, [other for other in others if other.package == name], candidate):
                unpacked.add(name)
                scratch.unpack(source.fetch(chosen, scratch.folder))
                wanted += _declared(scratch, name)
    # An address would have the installer run a build, so such a package has to be here already.
    by_address = [line for line in wanted if "@" in line.partition(";")[0]]
    _require_present(scratch, by_address, "it comes from an address of its own")
    wanted = [line for line in wanted if line not in by_address and _name(line) != "torch"]
    wanted = [line for line in wanted if not _is_for_extra(line)]
    if not wanted:
        return []
    forks = own - {other.package for other in others if not other.fork}
    of_forks = [line for line in wanted if _name(line) in forks]
    _require_present(scratch, of_forks, "the yard has only forks of it. Install the one that you mean")
    own |= source.packages()
    of_the_yard = [line for line in wanted if _name(line) in own]
    _require_present(scratch, of_the_yard, "the yard has no wheel of it for this environment")
    try:
        installer = _Installer(scratch, choose_installer(None), {"torch", *own})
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

    def __init__(self, scratch: Scratch, name: str, never_compiled: set[str]) -> None:
        self._scratch, self._is_pip = scratch, name == "pip"
        self._never_compiled = never_compiled
        self._formats = ["--only-binary=:all:"]

    def plan(self, wanted: list[str]) -> dict[str, str]:
        """The packages to add or replace, with their versions. Source releases count only if wheels fail."""
        try:
            return self._plan(wanted)
        except Stop:
            self._formats = [f"--only-binary={name}" for name in sorted(self._never_compiled)]
            # A cache of built wheels knows nothing of torch.
            self._formats += ["--prefer-binary", "--no-cache-dir"] if self._is_pip else ["--no-cache"]
            return self._plan(wanted)

    def _plan(self, wanted: list[str]) -> dict[str, str]:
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
        command += [*self._formats, *options, "--", *requirements]
        ended = self._scratch.run(command, _INSTALLER_SECONDS, TMPDIR=str(self._scratch.folder))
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


def _range(requirement: str) -> str:
    return re.sub(r"^[^=<>!~]*|[\s()]", "", re.split("[;@]", requirement)[0])


def _choose(ranges: str, versions: list[Candidate], dependent: Candidate) -> Candidate | None:
    """The highest version that seems to be in the ranges. The installer then confirms the choice.

    Anybody may have asked for a fork, so one is taken only by its pin, or for a fork with the same label.
    """
    pin = fork_pin(ranges)
    labels = [fork_label(pin)] if pin else ["", dependent.fork]
    clauses = re.findall(r"(?:^|,)=?([<>]=?|[=!~]=)([^,]+)", ranges)

    def rank(one: Candidate) -> tuple[bool, bool, list[int]]:
        return all(_holds(one.version, *clause) for clause in clauses), bool(one.fork), _numbers(one.version)

    return max((one for one in versions if one.fork in labels), key=rank, default=None)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version.partition("+")[0])]


def _holds(version: str, comparison: str, bound: str) -> bool:
    """By the numbers alone, so it may misjudge a pre-release."""
    own, other = _numbers(version), _numbers(bound)
    own += [0] * (len(other) - len(own))
    if comparison == "~=":
        return own >= other and own[: len(other) - 1] == other[:-1]
    if bound.endswith("*"):
        own = own[: len(other)]
    return bool(_COMPARISONS[comparison](own, other + [0] * (len(own) - len(other))))


def _require_present(scratch: Scratch, requirements: list[str], cause: str) -> None:
    for line in requirements:
        if ";" not in line and scratch.distribution(_name(line)) is None:
            raise Stop(f"the wheel needs {_name(line)}, which is not installed, and {cause}")


def _held_by_torch(scratch: Scratch) -> list[str]:
    pinned = [_name(line) for line in _declared(scratch, "torch") if "==" in line.partition(";")[0]]
    present = {name: scratch.distribution(name) for name in ["torch", *pinned]}
    return [f"{name}=={one.version}" for name, one in present.items() if one]
