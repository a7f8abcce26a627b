"""Where uv's settings are. With a uv.toml beside it, uv reads only a few from pyproject.toml."""

from __future__ import annotations

from typing import Any

from ..messages import BadInput
from ..names import normal_name
from ..yard import Yard
from .layout import Project, is_ours
from .toml_file import Table, TomlFile, list_at, put, table_at

VARIABLES = "extra-build-variables"


class UvSettings:
    def __init__(self, project: Project) -> None:
        self._files = [TomlFile(project.file)]
        if (project.folder / "uv.toml").exists():
            self._files.append(TomlFile(project.folder / "uv.toml"))

    def _place(self, key: str) -> tuple[Table, tuple[str, ...]]:
        if len(self._files) == 1 or key in ("sources", "index", "constraint-dependencies"):
            return self._files[0].data, ("tool", "uv")
        return self._files[1].data, ()

    def holder(self, key: str) -> Table:
        data, path = self._place(key)
        return table_at(data, *path)

    def table(self, key: str) -> Table:
        return table_at(self.holder(key), key)

    def array(self, key: str, kind: type) -> list[Any]:
        return list_at(self.holder(key), key, kind)

    def put(self, key: str, value: Any) -> None:
        data, path = self._place(key)
        put(data, (*path, key), value)

    def _spelling(self, key: str, package: str) -> str:
        return next((one for one in self.table(key) if normal_name(one) == package), package)

    def entry(self, key: str, package: str, empty: Any) -> Any:
        """A package's entry in a table, however the project spells the name."""
        value = self.table(key).get(self._spelling(key, package), empty)
        if not isinstance(value, type(empty)):
            raise BadInput(f"uv cannot read the entry for {package} in the project's `{key}`. Mend it first.")
        return value

    def put_entry(self, key: str, package: str, value: Any) -> None:
        data, path = self._place(key)
        put(data, (*path, key, self._spelling(key, package)), value)

    def variable(self, package: str, name: str) -> str:
        return str(self.entry(VARIABLES, package, {}).get(name, ""))

    def set_variable(self, package: str, name: str, value: str) -> None:
        variables = dict(self.entry(VARIABLES, package, {}))
        put(variables, (name,), value)
        self.put_entry(VARIABLES, package, variables)

    def drop_old_indexes(self, yard: Yard | None) -> None:
        """Those that name one torch, from uv.toml."""
        for file in self._files[1:]:
            put(
                file.data,
                ("index",),
                [one for one in list_at(file.data, "index", dict) if not is_ours(one, yard)],
            )

    def save(self) -> bool:
        """Returns whether anything had changed."""
        return True in [file.save() for file in self._files]
