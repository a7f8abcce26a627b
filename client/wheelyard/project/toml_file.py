"""A TOML file that is read as plain values, and saved with its comments and layout kept."""

from __future__ import annotations

import atexit
import codecs
import contextlib
import copy
import difflib
import functools
import importlib
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..messages import BadInput, Stop
from .programs import find_uv

Table = dict[str, Any]

_TOMLKIT = "tomlkit>=0.13,<1"
_TIE = "#wheelyard-above:"
# These tables have one line for each package.
_BY_PACKAGE = ("sources", "dependencies", "extra-build-dependencies", "extra-build-variables")


@functools.cache
def _tomlkit() -> Any:
    """The client has no dependencies, so this one is fetched for the run if it is not here."""
    if importlib.util.find_spec("tomlkit") is None:
        folder = tempfile.mkdtemp(prefix="wheelyard-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        uv = find_uv()
        installers = [[uv, "pip", "install", "--python", sys.executable]] if uv else []
        if importlib.util.find_spec("pip"):
            installers.append([sys.executable, "-m", "pip", "install"])
        words = "There is neither uv nor pip here."
        for installer in installers:
            command = [*installer, "--quiet", "--only-binary=:all:", "--target", folder, _TOMLKIT]
            done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
            if done.returncode == 0:
                break
            words = done.stderr.strip()
        else:
            raise Stop(
                "cannot fetch tomlkit, which edits the project's files, from your package index. "
                f"Install it beside the client, and run this again.\n{words}"
            )
        sys.path.append(folder)
    return importlib.import_module("tomlkit")


def _loads(text: str) -> Table:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib.loads(text)
    return dict(_tomlkit().parse(text).unwrap())


class TomlFile:
    """Change `data`, then call `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._bytes = path.read_bytes()
            self._text = self._bytes.decode("utf-8-sig")
            self._saved = _loads(self._text)
        except OSError as error:
            raise Stop(f"cannot read {path} ({error.strerror}).") from error
        except ValueError as error:
            raise BadInput(f"{path} is not valid TOML ({error}). Mend it, and run this again.") from error
        self.data = copy.deepcopy(self._saved)

    def save(self) -> bool:
        """Returns whether anything had changed."""
        if self.data == self._saved:
            return False
        is_crlf = self._text.count("\r\n") == self._text.count("\n") > 0
        text = self._text.replace("\r\n", "\n") if is_crlf else self._text
        document = _tomlkit().parse(_tie_comments(text if text.endswith("\n") or not text else f"{text}\n"))
        try:
            _update(document, self._saved, self.data, "", is_inline=False)
            text = _untie_comments(document.as_string())
            is_sound = _loads(text) == self.data
        except (ValueError, _tomlkit().exceptions.TOMLKitError):
            is_sound = False
        if not is_sound:
            raise BadInput(
                f"cannot edit {self.path} as it is laid out. Give your tool's table a header of its own, "
                "such as [tool.uv], and run this again."
            )
        self._text = text.replace("\n", "\r\n") if is_crlf else text
        mark = codecs.BOM_UTF8 if self._bytes.startswith(codecs.BOM_UTF8) else b""
        _write(self.path, mark + self._text.encode())
        self._saved = copy.deepcopy(self.data)
        return True


def _tie_comments(text: str) -> str:
    """To tomlkit, the comment above a header ends the table before, and new lines would come between them.

    So during the edit, that comment and the empty lines above it travel in a comment on the header's line.
    """
    above_header = r"(?m)^((?:[ \t\r]*\n)*(?:[ \t]*#.*\n)*)([ \t]*\[.*\](?:[ \t]*#[^\r\n]*)?)(?=[ \t\r]*$)"
    return re.sub(above_header, lambda match: f"{match[2]}{_TIE}{match[1].encode().hex()};", text)


def _untie_comments(text: str) -> str:
    tied = rf"(?m)^(.*){_TIE}([0-9a-f]*);"
    return re.sub(tied, lambda match: bytes.fromhex(match[2]).decode() + match[1], text)


def _write(path: Path, content: bytes) -> None:
    real = path.resolve()
    partial = real.with_name(f".{real.name}.wheelyard")
    try:
        partial.write_bytes(content)
        if real.exists():
            shutil.copymode(real, partial)
        partial.replace(real)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise Stop(f"cannot write {path} ({error.strerror}).") from error


@contextlib.contextmanager
def restoring(*paths: Path, always: bool = False) -> Iterator[None]:
    """Puts the files back as they were if the block fails, or in any case."""
    before = {path: path.read_bytes() if path.exists() else None for path in paths}
    has_failed = True
    try:
        yield
        has_failed = False
    finally:
        for path, content in before.items() if has_failed or always else ():
            if content is None:
                path.unlink(missing_ok=True)
            elif not path.exists() or path.read_bytes() != content:
                _write(path, content)


def table_at(data: Table, *keys: str) -> Table:
    """Empty, and not part of `data`, if there is none."""
    for key in keys:
        data = data.get(key, {})
        if not isinstance(data, dict):
            raise BadInput(f"`{'.'.join(keys)}` in the project's files must be a table. Mend it first.")
    return data


def list_at(data: Table, key: str, kind: type | tuple[type, ...]) -> list[Any]:
    """A copy. Empty if there is none."""
    value = data.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
        items = "tables" if kind is dict else "strings"
        raise BadInput(f"`{key}` in the project's files must be a list of {items}. Mend it first.")
    return list(value)


def put(data: Table, keys: tuple[str, ...], value: Any) -> None:
    """An empty value removes the key, and each table that this leaves empty."""
    key, rest = keys[0], keys[1:]
    if rest:
        inner = table_at(data, key)
        was_empty = not inner
        put(inner, rest, value)
        if was_empty and not inner:
            return
        value = inner
    if value:
        data[key] = value
    elif rest or data.get(key):
        del data[key]


def _update(node: Any, old: Any, new: Any, name: str, is_inline: bool) -> None:
    """Makes the fewest changes that turn `node`, a table or list that holds `old`, into `new`."""
    items = _tomlkit().items
    is_inline = is_inline or isinstance(node, (items.InlineTable, items.Array))

    def change(key: Any, before: Any, after: Any) -> None:
        inner = key if isinstance(key, str) else name
        if type(before) is not type(after) or not isinstance(after, (dict, list)):
            node[key] = _item(after, inner, is_inline or name in _BY_PACKAGE)
        else:
            _update(node[key], before, after, inner, is_inline)

    if isinstance(new, dict):
        for key, value in new.items():
            if key not in old:
                node[key] = _item(value, key, is_inline or name in _BY_PACKAGE)
            elif old[key] != value:
                change(key, old[key], value)
        for key in old.keys() - new.keys():
            del node[key]
        return
    matcher = difflib.SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)], autojunk=False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        paired = min(end - start, new_end - new_start)
        for index in reversed(range(start + paired, end)):
            del node[index]
        for offset in range(new_end - new_start):
            index, value = start + offset, new[new_start + offset]
            if offset >= paired:
                node.insert(index, _element(value, name, is_inline))
            elif old[index] != value:
                change(index, old[index], value)


def _element(value: Any, name: str, is_inline: bool) -> Any:
    item = _item(value, name, is_inline)
    if isinstance(item, _tomlkit().items.Table):
        item.trivia.indent = "\n"  # an empty line above its header
    return item


def _item(value: Any, name: str, is_inline: bool) -> Any:
    tomlkit = _tomlkit()
    if isinstance(value, dict):
        table = tomlkit.inline_table() if is_inline else tomlkit.table()
        # A table's own values must come before the tables in it.
        for key in sorted(value, key=lambda key: isinstance(value[key], dict)):
            table[key] = _item(value[key], key, is_inline or name in _BY_PACKAGE)
        return table
    if isinstance(value, list):
        has_headers = not is_inline and value and all(isinstance(one, dict) for one in value)
        array = tomlkit.aot() if has_headers else tomlkit.array().multiline(not is_inline and len(value) > 2)
        for one in value:
            array.append(_element(one, name, not has_headers))
        return array
    return value
