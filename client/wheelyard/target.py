"""The facts that choose a wheel: torch's flavour and C++ ABI, Python and the CPU. Never imports torch."""

from __future__ import annotations

import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .messages import WITHOUT_THE_YARD, Stop
from .names import Variant

# The constructor of c10::Error takes a std::string, whose mangled name differs between the two ABIs.
_ERROR_CONSTRUCTOR = re.compile(rb"_ZN3c105ErrorC[12]ENS_14SourceLocationE(Ss|NSt7__cxx11)")
_CUDA_RUNTIME_PIN = re.compile(
    r"(?:nvidia[-_]cuda[-_]runtime(?:[-_]cu\d+)?|cuda[-_]toolkit)\s*(?:\[[^]]*\])?[\s(]*==\s*(\d+\.\d+)"
)


def this_python() -> str:
    free_threaded = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    return f"cp{sys.version_info.major}{sys.version_info.minor}{free_threaded}"


@dataclass(frozen=True)
class Target:
    torch: str  # without its local part
    cuda: str | None  # "12.4"; None for a CPU build
    cxx11abi: bool | None = None  # None: not known, so the flavour's usual one
    python: str = this_python()
    arch: str = platform.machine()

    @property
    def flavour(self) -> str:
        return f"{self.torch}+cu{self.cuda.replace('.', '')}" if self.cuda else f"{self.torch}+cpu"

    def is_variant(self, variant: Variant | None) -> bool:
        if variant is None:
            return False
        return variant.flavour == self.flavour and self.cxx11abi in (None, variant.cxx11abi)

    def has_other_abi_than(self, variant: Variant | None) -> bool:
        """True for a torch that has an official build's name but was compiled differently, as conda's is."""
        return variant is not None and variant.flavour == self.flavour and not self.is_variant(variant)

    def facts(self) -> dict[str, str | bool]:
        """As the yard's API and its guess route name them."""
        facts: dict[str, str | bool] = {"flavour": self.flavour, "python": self.python, "arch": self.arch}
        if self.cxx11abi is not None:
            facts["cxx11abi"] = self.cxx11abi
        return facts


def torch_folder(search_path: Iterable[str] | None = None) -> Path:
    for entry in sys.path if search_path is None else search_path:
        if Path(entry, "torch", "version.py").is_file():
            return Path(entry, "torch")
    raise Stop(
        "torch is not installed here, and it decides which wheel fits. "
        "Install torch first, or name it in the same pip command."
    )


def has_torch() -> bool:
    return any(Path(entry, "torch", "version.py").is_file() for entry in sys.path)


def installed_target(search_path: Iterable[str] | None = None) -> Target:
    """Raises Stop if there is no torch, or one that no yard builds for."""
    folder = torch_folder(search_path)
    source = (folder / "version.py").read_text(encoding="utf-8")
    values = dict(re.findall(r"""^(\w+)\s*(?::[^=\n]+)?=\s*['"]([^'"\n]+)['"]""", source, re.MULTILINE))
    if "__version__" not in values:
        raise Stop(f"{folder / 'version.py'} states no version. Reinstall torch.")
    release, _, local = values["__version__"].partition("+")
    on_other_gpu = "hip" in values or ("cuda" not in values and local not in ("", "cpu"))
    if on_other_gpu or sys.platform != "linux":
        raise Stop(
            f"torch {values['__version__']} here is not a CUDA or CPU build for Linux, "
            f"and a yard has wheels for no other. {WITHOUT_THE_YARD}"
        )
    return Target(release, values.get("cuda"), _cxx11abi(folder / "lib" / "libc10.so"))


def _cxx11abi(libc10: Path) -> bool | None:
    match = _ERROR_CONSTRUCTOR.search(libc10.read_bytes()) if libc10.is_file() else None
    return match[1] != b"Ss" if match else None


def target_from_metadata(version: str, requires: Iterable[str]) -> Target:
    """For a torch that is about to be installed. The default build names its CUDA only in requirements."""
    release, _, local = version.partition("+")
    if local == "cpu":
        return Target(release, None)
    if named := re.fullmatch(r"cu(\d+)(\d)", local):
        return Target(release, f"{named[1]}.{named[2]}")
    for requirement in requires:
        pin = _CUDA_RUNTIME_PIN.match(requirement)
        machines = re.findall(r"""platform_machine\s*==\s*['"](\w+)""", requirement)
        if pin and not local and (not machines or platform.machine() in machines):
            return Target(release, pin[1])
    raise Stop(
        f"this command installs torch {version}, whose metadata does not say which CUDA it uses. "
        "Install torch first, then run the command again."
    )
