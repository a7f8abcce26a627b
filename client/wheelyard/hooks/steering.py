"""Steers one run of pip's resolver: for the yard's packages, the channel is the only source.

pip still chooses among the channel's wheels, downloads and installs. Its objects are untyped here.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from ..cell import Cell
from ..gpu_warnings import ask_and_warn
from ..installed import all_installed, find_installed
from ..messages import Stop, say
from ..names import build_tag_of, fork_pin, normal_name
from ..settings import Settings, is_user_site
from ..target import Target, installed_target, target_from_metadata
from . import handover
from .channel import Channel

# What this file and channel.py need of pip, the same from 23.0 on. It is checked before anything is patched.
PIP_PARTS = (
    ("resolution.resolvelib.resolver", "Resolver", ("resolve", "factory")),
    ("resolution.resolvelib.factory", "Factory", ("_finder", "_installed_dists", "get_wheel_cache_entry")),
    (
        "index.package_finder",
        "PackageFinder",
        ("find_best_candidate", "process_project_url", "make_link_evaluator", "make_candidate_evaluator"),
    ),
    ("models.link", "Link", ("is_yanked", "is_hash_allowed")),
)
# Naming one of these in a command decides which torch it installs.
_TORCH_FAMILY = {"torch", "torchvision", "torchaudio"}


class _Overlay:
    """Stands in for an object, with some of its attributes replaced."""

    def __init__(self, original: Any, **replaced: Any) -> None:
        self.__dict__.update(replaced, _original=original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


class _Filtered(dict[str, Any]):
    """pip's table of installed distributions, less those that `hides` names when they are looked up."""

    def __init__(self, installed: dict[str, Any], hides: Callable[[str], bool]) -> None:
        super().__init__(installed)
        self._hides = hides

    def __getitem__(self, name: str) -> Any:
        if name in self and self._hides(name):
            del self[name]
        return super().__getitem__(name)


class Steering:
    def __init__(
        self, settings: Settings, factory: Any, roots: list[Any], pips_resolve: Callable[[list[Any]], Any]
    ) -> None:
        self._settings, self._yard = settings, settings.yard
        self._names = settings.packages - {"torch"}
        self._factory, self._finder = factory, factory._finder
        self._pips_cache_entry = factory.get_wheel_cache_entry
        self._roots, self._pips_resolve = roots, pips_resolve
        self._build_torch = handover.build_torch()
        self._chosen: set[str] = set()
        self._forks: dict[str, str] = {}  # the version that was last looked for, or empty for a plain one
        self._is_known_fork: dict[tuple[str, str], bool] = {}
        self._replaced: set[str] = set()

    def resolve(self) -> Any:
        factory, installed = self._factory, self._factory._installed_dists
        factory._finder = _Overlay(
            self._finder, find_best_candidate=self._best_candidate, find_all_candidates=self._all_candidates
        )
        factory._installed_dists = _Filtered(installed, self._must_replace)
        factory.get_wheel_cache_entry = self._cache_entry
        session, address = self._finder._link_collector.session, urlsplit(self._yard.url)
        if self._yard.is_loopback:
            session.proxies[f"{address.scheme}://{self._yard.host}"] = ""
        if login := self._yard.login:
            session.auth.passwords[address.netloc] = (login.user, login.password)
        try:
            result = self._pips_resolve(self._roots)
        except importlib.import_module("pip._internal.exceptions").DistributionNotFound:
            if self._chosen and self._channel.last_refusal:
                raise self._channel.last_refusal from None
            raise
        finally:
            factory._finder, factory._installed_dists = self._finder, installed
            del factory.get_wheel_cache_entry
            handover.set_build_torch(self._build_torch)
        for name in self._replaced & set(result.requirements):
            result.requirements[name].should_reinstall = True
        if "torch" in result.requirements:
            self._check_new_torch(result.requirements, set(installed))
        if not handover.outage():
            for name in sorted(self._chosen & set(result.requirements)):
                self._warn_of_gpu_failures(name, result.requirements[name])
        return result

    def _warn_of_gpu_failures(self, name: str, requirement: Any) -> None:
        link = requirement.link

        def is_taken(cell: Cell) -> bool:
            if link.is_wheel:
                return bool(cell.wheel == link.filename)
            # Its setup.py may guess, and pip hides what a setup.py prints.
            return bool(cell.version == requirement.metadata["Version"].partition("+")[0])

        ask_and_warn(self._settings, self._target, name, is_taken)

    @cached_property
    def _target(self) -> Target:
        """For the torch that this command leaves installed."""
        family = [root for root in self._roots if normal_name(root.name or "") in _TORCH_FAMILY - self._names]
        named = any(not root.constraint for root in family)
        torch = self._pips_resolve(family).requirements.get("torch") if named else None
        return _target_of(torch) if torch else installed_target()

    @cached_property
    def _channel(self) -> Channel:
        return Channel(self._yard, self._target, self._finder)

    def _best_candidate(self, project_name: str, specifier: Any = None, hashes: Any = None) -> Any:
        name = normal_name(project_name)
        if name == "torch" and self._build_torch:
            # A setup.py may work out its dependencies from the torch that it imports.
            pinned = self._finder.find_best_candidate(name, specifier & f"=={self._build_torch}", hashes)
            if pinned.best_candidate:
                return pinned
        fork = self._fork_for(name, specifier)
        if not (fork or name in self._names) or self._is_left_to_pip(name):
            return self._finder.find_best_candidate(project_name, specifier, hashes)
        self._chosen.add(name)
        self._forks[name] = fork
        return self._channel.best(name, specifier & f"=={fork}" if fork else specifier, hashes, fork)

    def _fork_for(self, name: str, specifier: Any) -> str:
        """The fork that is pinned, or else the installed one that is being replaced. Empty for neither."""
        if pin := fork_pin(str(specifier or "")):
            return pin if self._is_fork_of_yard(name, pin) else ""
        installed = find_installed(name) if name in self._replaced else None
        if installed and installed.fork and specifier.contains(installed.version, prereleases=True):
            return installed.version
        return ""

    def _is_fork_of_yard(self, name: str, version: str) -> bool:
        """Other indexes have local versions too, and those stay pip's business."""
        if name in self._names or name in _TORCH_FAMILY or handover.outage():
            return name in self._names
        if (name, version) not in self._is_known_fork:
            target, is_known = None, False
            with contextlib.suppress(Stop):
                target = installed_target()  # `_target` may be what pip is resolving now
            with contextlib.suppress(Stop):
                is_known = self._yard.has_fork(name, version, target)
            self._is_known_fork[name, version] = is_known
        return self._is_known_fork[name, version]

    def _all_candidates(self, project_name: str) -> Any:
        """pip lists these versions when it finds none that will do."""
        name = normal_name(project_name)
        if name not in self._chosen:
            return self._finder.find_all_candidates(name)
        return self._channel.offers(name, self._forks.get(name, ""))

    def _is_left_to_pip(self, name: str) -> bool:
        if "binary" not in self._finder.format_control.get_allowed_formats(name):
            return True  # --no-binary: its setup.py runs, and guess.py takes over there
        python = self._finder.target_python
        if not (python.platforms or python.abis) and python.py_version_info[:2] == sys.version_info[:2]:
            return False
        if not any("/whl/torch-" in url for url in (*self._finder.find_links, *self._finder.index_urls)):
            raise Stop(
                f"this command is for another machine or Python, whose torch decides which {name} fits. "
                f"Add --find-links {self._yard.url}/whl/torch-FLAVOUR/ --only-binary :all:"
            )
        return True

    def _must_replace(self, name: str) -> bool:
        """Left in place, a wheel for an earlier torch would make pip move torch back."""
        installed = find_installed(name)
        if not (installed and installed.variant):
            return False
        fork = installed.version if installed.fork else ""
        is_own = self._is_fork_of_yard(name, fork) if fork else name in self._names
        if not (is_own and installed.is_for_other_torch(self._target)):
            return False
        offers = self._channel.offers(name, fork)
        if any(build_tag_of(one.link.filename) == installed.build_tag for one in offers):
            return False
        self._replaced.add(name)
        return True

    def _cache_entry(self, link: Any, name: str | None) -> Any:
        """pip asks this just before it prepares a file. Its cache of built wheels knows nothing of torch."""
        handover.set_build_torch(self._build_torch)
        package = normal_name(name or link.filename.rpartition("-")[0])
        if link.is_wheel or package not in self._names:
            return self._pips_cache_entry(link, name)
        isolation = self._factory.preparer.build_isolation
        if isolation == "venv" or (isolation in (True, "virtual") and is_user_site(self._settings.folder)):
            raise Stop(
                f"the setup.py of {package} would run where its guess cannot be sent to the yard. "
                "Add --no-build-isolation."
            )
        self._chosen.add(package)
        handover.set_target(self._target)
        handover.set_build_torch(self._target.torch)
        return None

    def _check_new_torch(self, to_install: dict[str, Any], installed: set[str]) -> None:
        chosen = sorted(self._chosen & set(to_install))
        if chosen and (actual := _target_of(to_install["torch"])).flavour != self._target.flavour:
            raise Stop(
                f"this command would install torch {actual.flavour} beside a wheel of {chosen[0]} for torch "
                f"{self._target.flavour}. Name the torch that you want in the command, or add --no-deps."
            )
        own = self._names | {one.name for one in all_installed() if one.fork}
        if kept := sorted((own & installed) - set(to_install)):
            say(f"once torch has changed, run `python -m wheelyard sync` for {', '.join(kept)}.")


def _target_of(torch_requirement: Any) -> Target:
    metadata = torch_requirement.metadata
    return target_from_metadata(metadata["Version"], metadata.get_all("Requires-Dist") or [])
