"""Runs pip or uv against the channel, with torch held where it is."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .gpu_warnings import ask_and_warn
from .installed import Installed, find_installed
from .messages import Stop
from .names import Requirement, exact_version
from .settings import Settings
from .target import Target

# Steered even where `use` was not run and the yard comes from WHEELYARD_URL.
_STEERED_PIP = (
    "import runpy, sys; sys.path[0:1] = [] if sys.path[0] == '' else sys.path[0:1]; "
    "import wheelyard.startup; wheelyard.startup.arm(); runpy.run_module('pip', run_name='__main__')"
)


def choose_installer(asked: str | None) -> str:
    present = {"pip": importlib.util.find_spec("pip"), "uv": shutil.which("uv")}
    allowed = [asked] if asked else list(present)
    for name in allowed:
        if present[name]:
            return name
    raise Stop(f"found no {' and no '.join(allowed)}. `python -m ensurepip` installs pip.")


def run_installer(
    installer: str,
    settings: Settings,
    target: Target,
    requirements: Sequence[Requirement],
    replace: Sequence[str],
) -> None:
    """`replace` names installed packages to fetch again even at the same version."""
    with tempfile.TemporaryDirectory(prefix="wheelyard-") as folder:
        constraints = Path(folder, "constraints.txt")
        torch = find_installed("torch")
        constraints.write_text(f"torch=={torch.version}\n" if torch else "")
        hold_torch = ["--constraint", str(constraints)]
        if installer == "uv":
            before = _yard_wheels(settings)
            _run_uv(
                settings,
                target,
                [*hold_torch, *(f"--reinstall-package={name}" for name in replace)],
                requirements,
            )
            for name, installed in _yard_wheels(settings).items():
                if name not in before or before[name].release != installed.release:
                    ask_and_warn(settings, target, name, installed.is_wheel_of)
            return
        # Without --no-deps, pip would reinstall torch as well.
        if again := [one for one in requirements if one.name in replace]:
            _run_pip(["--force-reinstall", "--no-deps"], again)
        _run_pip(hold_torch, requirements)


def _yard_wheels(settings: Settings) -> dict[str, Installed]:
    found = map(find_installed, sorted(settings.packages))
    return {one.name: one for one in found if one}


def _run_pip(options: list[str], requirements: Sequence[Requirement]) -> None:
    command = [sys.executable, "-c", _STEERED_PIP, "install", *options, *map(str, requirements)]
    _run("pip", command, {"WHEELYARD_DISABLE": ""})


def _run_uv(
    settings: Settings, target: Target, options: list[str], requirements: Sequence[Requirement]
) -> None:
    yard = settings.yard
    command = [
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--index",
        f"wheelyard={yard.index(target)}",
    ]
    command += [f"--only-binary={name}" for name in sorted(settings.packages)]
    for one in requirements:
        # For an exact pin, uv takes a yanked wheel even when a sound one stands beside it.
        pin = exact_version(one.versions) if one.name in settings.packages else None
        command.append(f"{one.name}{one.extras}>={pin},<={pin}" if pin else str(one))
    direct = f"{os.environ.get('NO_PROXY') or os.environ.get('no_proxy', '')},{yard.host}".lstrip(",")
    variables = {"NO_PROXY": direct, "no_proxy": direct} if yard.is_loopback else {}
    if yard.login:  # not in the command, which every user can see
        variables.update(
            UV_INDEX_WHEELYARD_USERNAME=yard.login.user, UV_INDEX_WHEELYARD_PASSWORD=yard.login.password
        )
    _run("uv", [*command, *options], variables)


def _run(name: str, command: list[str], variables: dict[str, str]) -> None:
    if subprocess.run(command, env={**os.environ, **variables}).returncode != 0:
        raise Stop(f"{name} failed; its reason is above.")
