"""Empty wheels that stand in for real ones while pip plans, so that planning builds and downloads nothing.

None is ever installed: a plan that holds one is made again once the real wheel exists.
"""

from __future__ import annotations

import logging
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from .pip_parts import pip_module

_PIPS_LOGGERS = ("operations.prepare", "resolution.resolvelib.candidates", "resolution.resolvelib.resolver")


class Placeholders(logging.Filter):
    """As a filter, it keeps pip's remarks on them from the user."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder / "wheelyard-placeholders"
        self._folder.mkdir()
        self._made: dict[tuple[str, str, str], Any] = {}
        self._names: set[str] = set()
        for name in _PIPS_LOGGERS:
            logging.getLogger(f"pip._internal.{name}").addFilter(self)

    def link(self, name: str, version: str, requires: str = "") -> Any:
        self._names.add(name)
        if (name, version, requires) not in self._made:
            stem = f"{name.replace('-', '_')}-{version}"
            file = Path(tempfile.mkdtemp(dir=self._folder), f"{stem}-py3-none-any.whl")
            headers = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            with zipfile.ZipFile(file, "w") as wheel:
                wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
                wheel.writestr(
                    f"{stem}.dist-info/METADATA", headers + (requires and f"Requires-Dist: {requires}\n")
                )
            self._made[name, version, requires] = pip_module("models.link").Link(file.as_uri())
        return self._made[name, version, requires]

    def candidate(self, name: str, version: str, requires: str = "") -> Any:
        link = self.link(name, version, requires)
        return pip_module("models.candidate").InstallationCandidate(name, version, link)

    def begin_plan(self) -> None:
        self._names.clear()

    def filter(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if "does not provide the extra" in text or "same version as the provided wheel" in text:
            return text.split()[0] not in self._names
        return self._folder.name not in text
