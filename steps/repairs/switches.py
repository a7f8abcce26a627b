"""Finds a package's own switch for CUDA, in the variables that it reads and in its CMake options. Pure."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from cuda_sources import NOT_ITS_OWN
from repairs.cxx import BYTE_ORDER_MARK
from repairs.requirements import parse
from repairs.tree import CMAKE, Files, Tree
from step import Json

MOST_TRIED = 4
NAMES_CUDA = re.compile(r"CUDA|GPU|NVCC")
NAMES_CODE = re.compile(r"(^|_)(EXT|EXTENSIONS?|OPS|KERNELS?|NATIVE|CPP|COMPILE)(_|$)")
NEGATIVE = re.compile(r"(^|_)(NO|SKIP|DISABLE|WITHOUT|CPU)(_|$|CUDA|GPU)")
# These say where or how to compile, not whether.
SOMETHING_ELSE = re.compile(
    r"(^|_)(HOME|PATH|DIRS?|ROOT|ARCH\w*|CAPABILIT\w+|VERSION|VER|TAG|FLAGS|ARGS|OPTIONS|VISIBLE|THREADS|JOBS"
    r"|DEBUG|VERBOSE|TESTS?|TESTING|EXAMPLES?|BENCH\w*|FAST|PROFIL\w+|STATIC|COMPILER|STANDARD|CHECKS?|LIBS?"
    r"|INCLUDE|PTX|LINEINFO|SEPARABLE|HIP|ROCM|AMD|CUDACXX|CUDAARCHS|CUDAHOSTCXX|CUDAFLAGS|PYTORCH_NVCC)(_|$)"
)
# One that ends otherwise, as CUDA_F16 does, may change what the kernels compute, and is only named.
SAYS_WHETHER = re.compile(
    r"(?i)(CUDA|GPU|NVCC|CPU|EXT|EXTENSIONS?|OPS|KERNELS?|CPP|COMPILE|BUILD|SUPPORT|BACKEND|ENABLED?|ONLY)="
    r"|=(cuda|gpu|nvidia)"
)
YES, NO = ("1", "on", "true", "yes", "y"), ("0", "off", "false", "no", "n")
OPPOSITE = dict(zip(("0", "OFF", "FALSE", "NO"), ("1", "ON", "TRUE", "YES")))
READS_VARIABLE = re.compile(r"(?i)env|flag")
OPTION = re.compile(r'(?i)\b(?:\w*option)\s*\(\s*(\w+)\s+"[^"]*"\s*([^\s)]*)')
CACHED = re.compile(r'(?i)\bset\s*\(\s*(\w+)\s+"?([^\s"]*)"?\s+CACHE\s+(BOOL|STRING)\b')


class Switch(NamedTuple):
    kind: str  # "env" or "cmake"
    name: str
    value: str

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}={self.value}"

    def __str__(self) -> str:
        return "-D" * (self.kind == "cmake") + f"{self.name}={self.value}"


def of(repairs: list[str]) -> list[Switch]:
    found = (re.fullmatch(r"(env|cmake):(\w+)=(\w+)", each) for each in repairs)
    return [Switch(*each.groups()) for each in found if each]


def own_files(tree: Tree, kind: re.Pattern[str]) -> Files:
    def is_own(name: str) -> bool:
        folders = PurePosixPath(name.removeprefix(f"{tree.project}/")).parent.parts
        return not any(NOT_ITS_OWN.fullmatch(folder.lower()) for folder in folders)

    return {name: text for name, text in tree.matching(kind).items() if is_own(name)}


def texts_in(node: ast.AST) -> list[str]:
    return [
        each.value
        for each in ast.walk(node)
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    ]


def variable_read_by(node: ast.AST) -> str:
    name: ast.AST
    if isinstance(node, ast.Call) and node.args and READS_VARIABLE.search(ast.unparse(node.func)):
        name = node.args[0]
    elif isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("environ"):
        name = node.slice if isinstance(node.ctx, ast.Load) else node
    elif isinstance(node, ast.Compare) and "environ" in ast.unparse(node.comparators[0]):
        name = node.left
    else:
        return ""
    text = name.value if isinstance(name, ast.Constant) else None
    return text if isinstance(text, str) and re.fullmatch(r"[A-Z][A-Z0-9_]*", text) else ""


def compared_with(script: ast.Module, read: ast.AST) -> list[str]:
    """The texts that the script compares a variable's value with, at once or under another name."""
    assignments = (each for each in ast.walk(script) if isinstance(each, ast.Assign))
    names = {ast.unparse(each.targets[0]) for each in assignments if read in ast.walk(each.value)}
    return [
        text
        for each in ast.walk(script)
        if isinstance(each, ast.Compare)
        and any(
            part is read or (isinstance(part, ast.Name) and part.id in names) for part in ast.walk(each.left)
        )
        for text in texts_in(each.comparators[0])
    ]


def value_for(name: str, default: str, choices: list[str], yes: str) -> str | None:
    """The value that would turn CUDA on, unless it is the default."""
    if cuda := [choice for choice in choices if choice.lower() in ("cuda", "gpu", "nvidia")]:
        return None if default.lower() == cuda[0].lower() else cuda[0]
    if SOMETHING_ELSE.search(name) or not (
        NAMES_CUDA.search(name) or NAMES_CODE.search(name) or "CPU" in name
    ):
        return None
    if NEGATIVE.search(name):
        no = {value: key for key, value in OPPOSITE.items()}.get(default.upper(), "0")
        return no if default.lower() in YES else None
    if default.lower() not in ("", "auto", *NO) and not default.startswith("$"):
        return None
    return next((choice for choice in choices if choice.lower() in YES), OPPOSITE.get(default.upper(), yes))


def variables(tree: Tree) -> Iterator[Switch]:
    scripts = own_files(tree, re.compile(r"(^|/)\w*(setup|build)\w*(/\w+)?\.py$"))
    for script in map(parse, scripts.values()):
        for node in ast.walk(script):
            if name := variable_read_by(node):
                given = (
                    [*node.args[1:], *(each.value for each in node.keywords)]
                    if isinstance(node, ast.Call)
                    else []
                )
                default = str(given[0].value or "") if given and isinstance(given[0], ast.Constant) else ""
                if value := value_for(name, default, compared_with(script, node), "1"):
                    yield Switch("env", name, value)
    settings = tree.texts.get(tree.at("pyproject.toml"), "")
    for name, default in re.findall(r'\benv\s*=\s*"(\w+)"(?:\s*,\s*default\s*=\s*"?(\w*))?', settings):
        if value := value_for(name, default, [], "ON"):
            yield Switch("env", name, value)


def options(tree: Tree) -> Iterator[Switch]:
    code = re.sub(r"(?m)^\s*#.*", "", "\n".join(own_files(tree, CMAKE).values()))
    declared = {found[1]: found[2] for pattern in (CACHED, OPTION) for found in pattern.finditer(code)}
    # An option needs no declaration: `if(WITH_CUDA)` is enough, if nothing sets it.
    for name in re.findall(
        r"\b(?i:if)\s*\(\s*(?:NOT\s+)?(\w*(?:USE|WITH|ENABLE|BUILD)_(?:CUDA|GPU))\b", code
    ):
        if not re.search(rf"\b(?i:set)\s*\(\s*{name}\b", code):
            declared.setdefault(name, "")
    for name, default in declared.items():
        choices = re.findall(rf'\b{name}\}}?"?\s+(?:STREQUAL|MATCHES)\s+"?(\w+)', code)
        choices += (
            " ".join(re.findall(rf"\b{name}\s+PROPERTY\s+STRINGS([^)]*)", code)).replace('"', " ").split()
        )
        if not name.startswith("CMAKE_") and (value := value_for(name, default, choices, "ON")):
            yield Switch("cmake", name, value)
    for name in re.findall(r"\$?ENV\{(\w+)\}", code):
        if value := value_for(name, "", [], "1"):
            yield Switch("env", name, value)


def is_the_operators(switch: Switch, request: Json) -> bool:
    return bool(
        re.search(rf"(\b|-D){switch.name}\b", json.dumps([request["env"], request["config_settings"]]))
    )


def find(tree: Tree) -> list[Switch]:
    """The likeliest first. A variable goes before an option, since setup.py may act on it too."""
    found = {(each.kind, each.name): each for each in [*variables(tree), *options(tree)]}
    return sorted(found.values(), key=lambda each: not NAMES_CUDA.search(str(each).upper()))


def to_try(found: list[Switch]) -> list[Switch]:
    return [each for each in found if SAYS_WHETHER.search(each.id)][:MOST_TRIED]


def arguments(tree: Tree) -> list[str]:
    """Switches on setup.py's command line, which are only named."""
    texts = texts_in(parse(tree.texts.get(tree.at("setup.py"), "")))
    return sorted(
        {text for text in texts if re.fullmatch(r"--((with|use|enable|force)[-_])?cuda([-_]ext)?", text)}
    )


def after(current: list[Switch], found: list[Switch]) -> list[Switch]:
    """Each alone, then all together, then none, which the builder has tried."""
    found = to_try(found)
    order = [[], *([each] for each in found), *[found] * (len(found) > 1)]
    return order[(order.index(current) + 1) % len(order)] if current in order else []


def after_default(switch: Switch, text: str) -> str:
    """Works however CMake is started. A -D on its command line still wins."""
    kind = "BOOL" if switch.value.lower() in (*YES, *NO) else "STRING"
    return f'set({switch.name} {switch.value} CACHE {kind} "")\n' + text.removeprefix(BYTE_ORDER_MARK)


def with_default(tree: Tree, switch: Switch) -> Files:
    files = own_files(tree, CMAKE)
    return {name: after_default(switch, text) for name, text in files.items() if switch.name in text}
