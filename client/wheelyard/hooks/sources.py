"""Decides what becomes of each source that pip is about to build.

An index's source release may guess at the yard. A commit that others can fetch gets the yard's build of that
commit. Everything else is compiled here.
"""

from __future__ import annotations

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..cell import Cell
from ..checkout import Edited
from ..installed import find_installed
from ..messages import Stop, say
from ..names import normal_name
from ..settings import Settings, is_user_site
from ..target import Target
from . import handover
from .commit_wheels import CommitWheels, CompiledHere
from .guess import may_guess
from .pip_parts import pip_module, replaced, requirement_from
from .placeholders import Placeholders
from .steering import NoTorchYet, Steering
from .stub_toolkit import GET_A_TOOLKIT, has_nvcc

_BUILD_FILES = ("setup.py", "pyproject.toml", "CMakeLists.txt")
_BUILDS_WITH_TORCH = re.compile(
    rb"\bcpp_extension\b|^\s*(import|from) torch\b|find_package\(\s*Torch"
    rb"""|^\s*requires\s*=\s*\[[^]]*["']torch\b""",
    re.MULTILINE,
)
_COMPILES_CUDA = re.compile(rb"\.cu\b|\bnvcc\b|\b(project|enable_language)\([^)]*\bCUDA\b")


class Sources:
    def __init__(
        self,
        settings: Settings,
        factory: Any,
        placeholders: Placeholders,
        folder: Path,
        check: Callable[[Cell], None],
        torch_pin: str,
    ) -> None:
        """`check` may refuse a wheel of the yard's before it is awaited. `torch_pin` may be empty."""
        self._torch_pin = torch_pin
        self._settings, self._yard = settings, settings.yard
        self._factory, self._finder = factory, factory._finder
        self._placeholders, self._folder = placeholders, folder
        self._commits = CommitWheels(self._yard, self._finder, check)
        self._pips_prepare = pip_module("operations.prepare")._get_prepared_distribution
        self._pips_clone = pip_module("operations.prepare").unpack_vcs_link
        self._clones: dict[str, str] = {}
        self._pips_cache_entry = factory.get_wheel_cache_entry
        self._made_for: dict[Any, tuple[str, Target | None]] = {}  # by link: what holds for one torch only
        self._taken: dict[str, str] = {}  # by name: the yard's wheel of a commit, or empty if it is compiled

    @contextlib.contextmanager
    def in_force(self, steering: Steering | None) -> Iterator[None]:
        """Without `steering`, the run only finds out which torches the requirements allow."""
        for link, (name, target) in list(self._made_for.items()):
            if steering is None or target is None or target != steering.target:
                self._factory._link_candidate_cache.pop(link, None)
                del self._made_for[link]
            else:
                steering.chosen.add(name)

        def prepare(requirement: Any, *rest: Any, **named: Any) -> Any:
            def as_pip_does() -> Any:
                return self._pips_prepare(requirement, *rest, **named)

            if not requirement.editable and requirement.link.is_wheel:
                return as_pip_does()
            build_torch = handover.build_torch()
            try:
                return self._prepare(requirement, steering, as_pip_does)
            finally:
                handover.set_build_torch(build_torch)

        # pip remembers which ranges a link's version met, and a placeholder's version was not the real one.
        is_satisfied_by = pip_module("resolution.resolvelib.provider").PipProvider.is_satisfied_by
        getattr(is_satisfied_by, "cache_clear", lambda: None)()
        module = pip_module("operations.prepare")
        with replaced(module, _get_prepared_distribution=prepare, unpack_vcs_link=self._clone):  # noqa: SIM117 - Python 3.9
            with replaced(self._factory, get_wheel_cache_entry=self._cache_entry):
                yield

    def has_stand_ins(self) -> bool:
        return any(target is None for _, target in self._made_for.values())

    def supersedes(self, name: str) -> bool:
        """pip takes an installed package for the same thing as a repository that has its version."""
        installed = find_installed(name) if name in self._taken else None
        if installed is None:
            return False
        wheel = self._taken[name]
        return not (installed.came_from(wheel) if wheel else installed.is_own_build)

    def _clone(self, link: Any, location: str, *rest: Any, **named: Any) -> None:
        """A further run of the resolver gets the first one's commit, and does not fetch it again."""
        if earlier := self._clones.get(link.url):
            shutil.copytree(earlier, location, symlinks=True, dirs_exist_ok=True)
        else:
            self._pips_clone(link, location, *rest, **named)
            self._clones[link.url] = location

    def _cache_entry(self, link: Any, name: str | None) -> Any:
        """pip's cache of built wheels knows nothing of torch."""
        entry = self._pips_cache_entry(link, name)
        is_ours = entry and normal_name(entry.link.filename.partition("-")[0]) in self._settings.packages
        return None if is_ours else entry

    def _prepare(self, requirement: Any, steering: Steering | None, as_pip_does: Callable[[], Any]) -> Any:
        link, folder = requirement.link, Path(requirement.unpacked_source_directory)
        is_archive = not (requirement.editable or link.is_vcs or link.is_existing_dir())
        name = normal_name(requirement.name or (link.filename.rpartition("-")[0] if is_archive else ""))
        is_ours = name in self._settings.packages
        if is_archive and self._is_release(requirement, name):
            handover.add_release(folder)
            if is_ours and steering is None:
                return self._stand_in(requirement, name, as_pip_does)
            if is_ours and steering:
                self._require_entry(name)
                self._hand_over(steering.target)
                steering.chosen.add(name)
                self._made_for[link] = name, steering.target
            return as_pip_does()
        if not (is_ours or may_guess(folder) or _mentions(folder, _BUILDS_WITH_TORCH, _COMPILES_CUDA)):
            return as_pip_does()

        try:
            commit = self._commits.commit_of(requirement, folder, is_archive)
            if steering is None:
                return self._stand_in(requirement, name, as_pip_does)
            cell = self._commits.wheel_of(commit, name, steering)
        except (Edited, CompiledHere) as reason:
            return self._compile(requirement, folder, str(reason), steering, as_pip_does)
        steering.chosen.add(cell.package)
        self._made_for[link] = cell.package, steering.target
        self._taken[cell.package] = cell.wheel or ""
        say(f"taking the yard's build of commit {commit.hash[:9]}, {cell.title}.")
        file = self._yard.save_wheel(cell, Path(tempfile.mkdtemp(dir=self._folder)))
        _use_wheel(requirement, cell.package, pip_module("models.link").Link(file.as_uri()))
        return as_pip_does()

    def _stand_in(self, requirement: Any, name: str, as_pip_does: Callable[[], Any]) -> Any:
        name = name or f"source{len(self._made_for)}"
        self._made_for[requirement.link] = name, None
        _use_wheel(requirement, name, self._placeholders.link(name, "0", "torch"))
        return as_pip_does()

    def _is_release(self, requirement: Any, name: str) -> bool:
        """An archive that came from an index, or has the hash of one that is there."""
        if requirement.original_link is None and not requirement.link.is_file:
            return True
        folder = Path(requirement.unpacked_source_directory)
        if not (name and (name in self._settings.packages or may_guess(folder))):
            return False
        digest = hashlib.sha256(Path(requirement.local_file_path).read_bytes()).hexdigest()
        hashes = pip_module("utils.hashes").Hashes({"sha256": [digest]})
        links = (one.link for one in self._finder.find_all_candidates(name))
        return any(not link.is_file and link.is_hash_allowed(hashes) for link in links)

    def _compile(
        self,
        requirement: Any,
        folder: Path,
        reason: str,
        steering: Steering | None,
        as_pip_does: Callable[[], Any],
    ) -> Any:
        link, errors = requirement.link, pip_module("exceptions")
        title = requirement.name or (str(folder) if link.is_existing_dir() else link.show_url)
        if not requirement.editable:
            say(f"{title} is {'read' if handover.is_dry_run() else 'compiled'} here, because {reason}.")
        if may_guess(folder) or normal_name(title) in self._settings.packages:
            self._require_entry(title)
        handover.set_build_torch(self._torch_pin or handover.build_torch())
        with contextlib.suppress(Stop, NoTorchYet):  # its own requirements may be what chooses torch
            if steering:
                self._hand_over(steering.target)
        try:
            distribution = as_pip_does()
        except (errors.InstallationSubprocessError, errors.MetadataGenerationFailed) as error:
            if has_nvcc() or may_guess(folder) or not _mentions(folder, _COMPILES_CUDA):
                raise
            raise Stop(
                f"{title} has to be compiled here, and this machine has no CUDA toolkit, which is the likely "
                f"cause of the error above. {GET_A_TOOLKIT}"
            ) from error
        self._taken[distribution.canonical_name] = ""
        return distribution

    def _require_entry(self, name: str) -> None:
        """Where guess.py cannot run, a setup.py would fetch its maintainers' wheel."""
        if self._settings.folder is None:
            raise Stop(
                f"the setup.py of {name} would fetch a wheel where the client cannot see it. "
                f"Run `python -m wheelyard use {self._settings.url}` first."
            )
        isolation = self._factory.preparer.build_isolation
        if isolation == "venv" or (isolation in (True, "virtual") and is_user_site(self._settings.folder)):
            raise Stop(
                f"the setup.py of {name} would fetch a wheel where the client cannot see it. "
                "Add --no-build-isolation."
            )

    @staticmethod
    def _hand_over(target: Target) -> None:
        handover.set_target(target)
        handover.set_build_torch(target.torch)


def _mentions(folder: Path, *patterns: re.Pattern[bytes]) -> bool:
    texts = [file.read_bytes() for file in map(folder.joinpath, _BUILD_FILES) if file.is_file()]
    return any(pattern.search(text) for pattern in patterns for text in texts)


def _use_wheel(requirement: Any, name: str, link: Any) -> None:
    """The requirement keeps its origin, so `pip freeze` still shows the repository and the commit."""
    requirement.link, requirement.local_file_path = link, link.file_path
    requirement.req = requirement.req or requirement_from(name).req
