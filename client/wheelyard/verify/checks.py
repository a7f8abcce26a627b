"""The checks `gpu_load` and `gpu_test`, for a wheel that is installed in a scratch environment."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..health.gpus import runs_on
from .device_code import Container, Damaged, containers, own_binaries
from .machine import Machine, trouble_in, trouble_of
from .processes import Ended, json_lines
from .report import GPU_LOAD, GPU_TEST, Check, Result
from .scratch import Scratch
from .sources import Candidate

_NO_IMAGE = "CUDA_ERROR_NO_BINARY_FOR_GPU"
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
_STRAY_PACKAGE = re.compile(r"benchmarks?|build|docs|examples?|setup|tests?")


class Inconclusive(Exception):
    """This machine cannot judge the wheel, so each of the wheel's checks is skipped."""


class _Failure(Exception):
    """The check failed, unless plain torch turns out to fail as well."""


class Checks:
    def __init__(
        self, candidate: Candidate, files: Sequence[Path], scratch: Scratch, machine: Machine, timeout: float
    ) -> None:
        self._candidate, self._scratch, self._machine, self._timeout = candidate, scratch, machine, timeout
        self._binaries = own_binaries(files)
        self._top_level = _top_level_modules(files, scratch.site)
        self._has_kernels = False

    def run(self) -> list[Check]:
        """Raises Inconclusive."""
        try:
            load = self._load()
        except _Failure as failure:
            not_run = [Check(GPU_TEST, Result.SKIPPED, "it was not run, because gpu_load failed")]
            return [Check(GPU_LOAD, Result.FAILED, str(failure)), *not_run * bool(self._candidate.gpu_test)]
        if not self._candidate.gpu_test:
            return [load]
        try:
            return [load, self._test(self._candidate.gpu_test)]
        except _Failure as failure:
            return [load, Check(GPU_TEST, Result.FAILED, str(failure))]

    def _load(self) -> Check:
        try:
            code = [one for binary in self._binaries for one in containers(binary)]
        except Damaged as error:
            raise _Failure(str(error)) from error
        loaded = self._load_device_code(code) if code else None
        imported = self._import()
        self._has_kernels = loaded is not None
        if loaded is None:
            return Check(GPU_LOAD, Result.SKIPPED, f"{imported}, but the wheel has no device code")
        return Check(GPU_LOAD, Result.PASSED, f"{imported}, and {loaded}")

    def _load_device_code(self, code: list[Container]) -> str | None:
        """Says what was loaded. None if the code holds no kernel at all."""
        gpu, listing = self._machine.gpu, self._scratch.folder / "containers.json"
        listing.write_text(json.dumps([[str(one.binary), one.offset, one.size] for one in code]))
        # This process has no torch, because eager loading would load all of torch's kernels too.
        ended = self._scratch.run_program(
            "driver", str(listing), timeout=self._timeout, CUDA_MODULE_LOADING="EAGER"
        )
        answers = ended.findings()
        if ended.status is None:  # the driver may take very long to compile PTX
            raise Inconclusive(f"the device code was still loading after {self._timeout:g} seconds")
        if not ended.ok:
            self._refused(code[min(len(answers), len(code) - 1)], ended.reason(), trouble_of(ended))
        absent, counts = [], []
        for container, answer in zip(code, answers):
            if answer["error"] == _NO_IMAGE and not runs_on(container.gpus, gpu.capability):
                absent += [] if container.is_empty else [container]
            elif answer["error"]:
                self._refused(container, answer["error"], trouble_in(answer["error"]))
            else:
                counts.append(answer["kernels"])
        if all(count == 0 for count in counts):
            if absent:
                claimed = ", ".join(self._candidate.gpus)
                raise _Failure(f"the wheel claims {claimed}, but has no kernel for the {gpu}")
            return None
        kernels = "" if None in counts else f" with {_count(sum(counts), 'kernel')}"
        if not absent:
            return f"loaded {_count(len(counts), 'module')}{kernels}"
        where = ", ".join(sorted({one.binary.name for one in absent}))
        return (
            f"loaded {len(counts)} of {len(counts) + len(absent)} modules{kernels}; coverage is partial, "
            f"as the others have no code for this GPU (in {where})"
        )

    def _refused(self, container: Container, reason: str, trouble: str | None) -> NoReturn:
        what = (
            f"the driver refused the module at byte {container.offset} of {container.binary.name}: {reason}"
        )
        if not trouble and self._machine.driver_predates_torch:
            trouble = "the driver is older than this torch's CUDA, and may not know the code's format"
        raise Inconclusive(f"{trouble}; {what}") if trouble else _Failure(what)

    def _import(self) -> str:
        site, namesake = self._scratch.site, self._candidate.package.replace("-", "_")
        own = [name for name in self._top_level if name.lower() == namesake] or self._top_level
        modules = self._candidate.imports or [name for name in own if not _STRAY_PACKAGE.fullmatch(name)]
        libraries = [str(file) for pattern in self._candidate.preload for file in sorted(site.glob(pattern))]
        variables = {}
        if libraries:
            folders = [*map(str, site.glob("nvidia/*/lib")), os.environ.get("LD_LIBRARY_PATH", "")]
            variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        ended = self._scratch.run_program(
            "imports", json.dumps(modules), json.dumps(libraries), timeout=self._timeout, **variables
        )
        names = ", ".join(modules) or "torch"
        if not ended.ok:
            self._excuse(ended)
            raise _Failure(f"importing {names} failed: {ended.reason()}")
        return f"imported {names}"

    def _test(self, command: str) -> Check:
        journal = self._scratch.folder / "launches.jsonl"
        start = self._scratch.site / "_wheelyard_launches.pth"
        journal.touch()
        cupti = self._machine.cupti
        if cupti:
            module = self._scratch.add_program("launches")
            arguments = (cupti, str(journal), [str(one) for one in self._binaries if self._has_kernels])
            start.write_text(f"import {module}; {module}.start{arguments!a}\n")
        ended = self._scratch.run(["/bin/sh", "-c", command], self._timeout)
        if ended.ok:
            untraced = [] if cupti else [{"trouble": "this torch has no CUPTI"}]
            return self._judge_launches([*untraced, *json_lines(journal.read_text(encoding="utf-8"))])
        self._excuse(ended)
        if cupti:  # tracing must never be what fails a wheel
            start.unlink()
            again = self._scratch.run(["/bin/sh", "-c", command], self._timeout)
            if again.ok:
                raise Inconclusive(f"the test passed untraced, but failed while traced: {ended.reason()}")
            self._excuse(again)
            ended = again
        raise _Failure(ended.reason())

    def _judge_launches(self, notes: Sequence[dict[str, str]]) -> Check:
        launchers = [note["launcher"] for note in notes if "launcher" in note]
        troubles = [note["trouble"] for note in notes if "trouble" in note]
        if own := next(filter(None, launchers), None):
            return Check(GPU_TEST, Result.PASSED, f"the test passed, and {Path(own).name} launched a kernel")
        if launchers and not self._has_kernels:
            return Check(GPU_TEST, Result.PASSED, "the test passed, and launched a kernel")
        if troubles:
            cause = f"its use of the GPU could not be seen ({troubles[0]})"
        elif launchers:
            cause = "none of the kernels that it launched came from this wheel"
        else:
            cause = "it launched no kernel on the GPU"
        return Check(GPU_TEST, Result.SKIPPED, f"the test does not count, because {cause}")

    def _excuse(self, ended: Ended) -> None:
        """Raises Inconclusive if the process failed for a want of this machine's."""
        if trouble := trouble_of(ended):
            raise Inconclusive(f"{trouble}: {ended.reason()}")
        if ended.status is None and self._machine.is_too_slow_for(self._timeout):
            raise Inconclusive(f"{ended.reason()}, but plain torch is slow here too; raise --timeout")
        missing = _MISSING_MODULE.match(ended.reason())
        if missing and not missing[1].startswith(tuple(self._top_level)):
            raise Inconclusive(
                f"this machine lacks the module {missing[1]}, which the wheel does not declare"
            )


def _top_level_modules(files: Sequence[Path], site: Path) -> list[str]:
    """The wheel's packages and Python modules or, if it has none, its bare extension modules."""
    paths = [file.relative_to(site) for file in files if file.is_relative_to(site)]
    for suffix in (".py", ".so"):
        tops = [path.parts[0] if path.parent.parts else path.name.partition(".")[0] for path in paths]
        if names := {top for top, path in zip(tops, paths) if path.suffix == suffix and top.isidentifier()}:
            return sorted(names)
    return []


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
