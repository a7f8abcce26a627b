"""Chooses the repairs for the next try, from what this one printed. Pure."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import last_words
import places
from repairs import dispatch, includes, own_cub, requirements, scripts, spellings, switches
from repairs.tree import CMAKE, Files, Rewrite, Tree
from step import Json

# In the order in which they are applied.
REWRITES = [*scripts.REWRITES, *own_cub.REWRITES, *spellings.REWRITES, *dispatch.REWRITES, *includes.REWRITES]
NO_FILE = re.compile(
    r"""(?:No such file or directory: |file (?:not found|does not exist):? \(?)['"]?([^'"\s)]+)"""
)
PROSE = re.compile(
    r"(?i)((\w+[-_])?read_?me|licen[sc]e|copying|change(s|_?log)|history|news|authors|notice|description)"
    r"([-_]\w+)?(\.(md|rst|txt|markdown))?"
)
NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
NO_INPUT = re.compile(r"ninja: error: '([^']+)', needed by")
OLD_SETUPTOOLS = re.compile(
    r"(No module named|cannot import name '\w+' from|module) '(setuptools|distutils)[.']"
    r"|unexpected keyword argument 'dry_run'|Invalid dash-separated"
)
DOWNLOADS_PYBIND11 = re.compile(r"(?i)\b(FetchContent_Declare\s*\(|CPMAddPackage\s*\(\s*NAME)\s*pybind11\b")


class Proposal(NamedTuple):
    repairs: list[str]
    reason: str


def rewritten(tree: Tree, repairs: Collection[str]) -> Iterator[tuple[Rewrite, Files]]:
    for rewrite in (each for each in REWRITES if each.id in repairs):
        files = tree.only_changed(rewrite.change(tree))
        tree = tree.with_files(files)
        yield rewrite, files


def rewrites_for(errors: str, tree: Tree, applied: list[str]) -> list[str]:
    """Those with a symptom and something to change, and with them all that the source evidently needs."""
    called_for = {each.id for each in REWRITES if re.search(each.symptom, errors, re.MULTILINE)}
    evident = {each.id for each in REWRITES if each.is_evident}
    if called_for <= set(applied):
        return []
    useful = [each.id for each, files in rewritten(tree, {*applied, *called_for, *evident}) if files]
    return useful if called_for.intersection(useful) - set(applied) else []


def prose_for(errors: str, tree: Tree) -> Iterator[str]:
    """A file that only feeds a description. A project's own may be a folder above the source."""
    for name in NO_FILE.findall(errors):
        path = os.path.relpath(os.path.join(places.TREE, tree.project, name), places.TREE)
        if is_prose(path) and path not in tree.others:
            yield f"placeholder:{path}"


def is_prose(path: str) -> bool:
    return bool(PROSE.fullmatch(os.path.basename(path))) and not path.startswith(("../../", "/"))


def headers_for(errors: str, tree: Tree) -> Iterator[str]:
    for header in NO_HEADER.findall(errors):
        own = [name for name in tree.names() if f"/{name}".endswith(f"/{header}")]
        if len(own) == 1:
            yield "include-path:" + os.path.normpath(own[0].removesuffix(header))
        elif header.startswith("numpy/"):
            yield "provide:numpy"
        elif header.startswith("pybind11/"):
            yield from ("requires:pybind11", "provide:pybind11")


def settings_for(errors: str, log: str, tree: Tree, request: Json) -> Iterator[str]:
    downloads = any(map(DOWNLOADS_PYBIND11.search, tree.matching(CMAKE).values()))
    if (downloads and "pybind11-populate" in errors) or re.search(r'provided by\s+"pybind11"', errors):
        yield from ("requires:pybind11", "provide:pybind11")
    if re.search(r"\[-Werror[=\]]|treated as errors?|error #\d+-D", errors):
        yield "flags:no-werror"
    if "Unsupported gpu architecture" in log and "CMake Error" in errors:
        yield "flags:dropped-gpus"
    needs_new = any(re.match(r"setuptools\s*[>=~]=?\s*[7-9]\d", text) for text in request["build_requires"])
    if OLD_SETUPTOOLS.search(errors) and not needs_new:
        yield "requires:setuptools<70"


def after_failure(log: str, tree: Tree, request: Json, installed: Collection[str]) -> Proposal | None:
    """`installed` are the modules of the build's Python."""
    errors, applied = "\n".join(last_words.errors(log)), request["repairs"]
    wanted = [
        *requirements.needed(errors, tree, request, installed),
        *rewrites_for(errors, tree, applied),
        *prose_for(errors, tree),
        *headers_for(errors, tree),
        *settings_for(errors, log, tree, request),
    ]
    if new := [each for each in dict.fromkeys(wanted) if each not in applied]:
        return Proposal([*applied, *new], last_words.of(log)[:160])
    # A switch that got as far as nvcc is the right one, and its failure is the one to report.
    if switches.of(applied) and not re.search(r"(?m)^wheelyard: ran: \S*nvcc ", log):
        return next_switch(tree, request, "that switch broke the build")
    return None


def next_switch(tree: Tree, request: Json, reason: str) -> Proposal | None:
    if not may_switch(request):
        return None
    found = [each for each in switches.find(tree) if not switches.is_the_operators(each, request)]
    current = switches.of(request["repairs"])
    others = [each for each in request["repairs"] if not switches.of([each])]
    chosen = switches.after(current, found)
    return Proposal([*others, *(each.id for each in chosen)], reason) if chosen != current else None


def may_switch(request: Json) -> bool:
    return request["has_cuda"] and request["device_code"] is not False and not request["only_metadata"]


def about_switches(tree: Tree, request: Json) -> str:
    """For the refusal of a wheel without device code."""
    found = [each for each in switches.find(tree) if not switches.is_the_operators(each, request)]
    tried = switches.to_try(found)
    untried = [*(str(each) for each in found if each not in tried), *switches.arguments(tree)]
    parts = [f"trying {', '.join(map(str, tried))} gave it no kernels"] * bool(tried)
    return "; ".join(parts + [f"its build also knows {', '.join(untried[:8])}"] * bool(untried))


def hint_for(log: str, tree: Tree, request: Json) -> str:
    errors = "\n".join(last_words.errors(log))
    missing = [name for name in NO_HEADER.findall(errors) if f'"{name}"' in log]
    missing += NO_INPUT.findall(errors)
    missing += [name for name in NO_FILE.findall(errors) if name.endswith((".txt", ".py", ".cu", ".cpp"))]
    for name in map(os.path.basename, missing if "PKG-INFO" in tree.others else ()):
        if not any(os.path.basename(each) == name for each in tree.names()):
            return f"this release has no {name}; if that is the package's own, build from its git repository"
    if tried := ", ".join(map(str, switches.of(request["repairs"]))) if may_switch(request) else "":
        return f"if the wheel is right without {tried}, which wheelyard set, set `device_code: false`"
    return ""
