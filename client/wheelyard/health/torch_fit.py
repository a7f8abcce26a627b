"""Whether the yard's wheels can load with the installed torch at all."""

from __future__ import annotations

import contextlib

from .. import settings
from ..messages import Refused, Stop
from ..target import Target, installed_target
from ..yard import Yard

ABI_NAMES = {True: "C++11 ABI", False: "pre-C++11 ABI"}
ABI_REMEDY = (
    "To use the yard, install torch from PyTorch's own wheels, in a new environment. "
    "To keep this torch, compile the extensions yourself, with WHEELYARD_DISABLE=1."
)


def abi_mismatch(yard: Yard, target: Target) -> str | None:
    """Such a torch has the name of one of PyTorch's builds, but was compiled differently."""
    with contextlib.suppress(Refused):
        for build in yard.torch_builds(target.python, target.arch):
            theirs, ours = build.target.cxx11abi, target.cxx11abi
            if build.target.flavour == target.flavour and ours is not None and theirs is (not ours):
                return (
                    f"this torch {target.flavour} has the {ABI_NAMES[ours]}, and the yard's wheels for it "
                    f"have the {ABI_NAMES[not ours]}, so none of them would load. "
                    "A torch from conda is often built so."
                )
    return None


def require_same_abi() -> None:
    """Passes where there is no torch yet."""
    mismatch = None
    with contextlib.suppress(Stop):
        mismatch = abi_mismatch(settings.require().yard, installed_target())
    if mismatch:
        raise Stop(f"pip is set up, but {mismatch} {ABI_REMEDY}")
