"""Finds and changes C++ code, never in a comment or a literal. Every line keeps its number. Pure."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Iterator

from repairs.tree import CXX, Tree

TOKEN = re.compile(
    r"""(?P<comment>//(?:\\\r?\n|[^\n])*|/\*.*?\*/)
    |(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"
    |"(?:\\\r\n|\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'
    |(?P<word>\d(?:'?\w)*|\w+)""",
    re.DOTALL | re.VERBOSE,
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]', re.MULTILINE)
# These often configure the headers that follow.
OPENING = re.compile(r"(?:\s*#[ \t]*(?:define|undef|pragma)\b(?:\\\r?\n|[^\n])*\n)*")
BYTE_ORDER_MARK = "\xef\xbb\xbf"

Span = tuple[int, int]
Edit = tuple[int, int, str]


@functools.cache
def code_of(text: str) -> str:
    """The text at its own length, with spaces for comments and `$` for all in a literal but its quotes."""

    def blank(token: re.Match[str]) -> str:
        if token["word"]:
            return token[0]
        if token["comment"]:
            return " " * len(token[0])
        return '"' + "$" * (len(token[0]) - 2) + '"'

    return TOKEN.sub(blank, text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    for start, end, new in sorted(edits, reverse=True):
        lost = text.count("\n", start, end) - new.count("\n")
        text = text[:start] + new + " \\\n" * lost + text[end:]
    return text


def substitute(text: str, pattern: str, replacement: str) -> str:
    """As `re.sub`, with groups written \\1 to \\9."""

    def filled(found: re.Match[str]) -> str:
        return re.sub(r"\\(\d)", lambda group: text[slice(*found.span(int(group[1])))], replacement)

    return edited(text, [(*found.span(), filled(found)) for found in re.finditer(pattern, code_of(text))])


def arguments(code: str, start: int) -> Iterator[Span]:
    """Those of the call whose opening parenthesis ends at `start`."""
    depth = 0
    for mark in re.compile(r"[(){}\[\],]").finditer(code, start):
        if depth == 0 and mark[0] in ",)":
            yield start, mark.start()
            start = mark.end()
        depth += (mark[0] in "({[") - (mark[0] in ")}]")
        if depth < 0:
            return


def includes(text: str) -> list[re.Match[str]]:
    code = code_of(text)
    return [found for found in INCLUDE.finditer(text) if "#" in code[found.start() : found.start(1)]]


def with_opening(text: str, lines: list[str], condition: str = "defined(__cplusplus)") -> str:
    """Adds lines ahead of the file's first #include. NVRTC, which has no such headers, never sees them."""
    skipped = len(BYTE_ORDER_MARK) if text.startswith(BYTE_ORDER_MARK) else 0
    opening = OPENING.match(code_of(text), skipped)
    assert opening
    before, after = text[: opening.end()], text[opening.end() :]
    added = [f"#if {condition} && !defined(__CUDACC_RTC__)", *lines, "#endif"]
    return before + "\n".join(added) + f"\n#line {before.count(chr(10)) + 1}\n" + after


def with_headers(text: str, headers: Iterable[str]) -> str:
    """A file may be compiled without torch's or CUDA's headers, and then has no use for them."""
    lines = []
    for header in sorted(set(headers) - {found[1] for found in includes(text)}):
        needs_nvcc = header.startswith(("thrust/", "cub/")) or header.endswith(".cuh")
        condition = "defined(__CUDACC__) && " * needs_nvcc + f"__has_include(<{header}>)"
        lines += [f"#if {condition}", f"#include <{header}>", "#endif"]
    return with_opening(text, lines) if lines else text


def fragments(tree: Tree) -> set[str]:
    """The files that are included between braces, where no header or namespace can be added."""
    inner = set()
    for text in tree.matching(CXX).values():
        for found in includes(text):
            before = code_of(text)[: found.start()]
            if before.count("{") > before.count("}"):
                inner.add(os.path.basename(found[1]))
    return {name for name in tree.texts if os.path.basename(name) in inner}


def defines(tree: Tree, name: str, but_as: str = "") -> bool:
    """Whether the source has a macro or a function of that name, other than an alias for `but_as`."""
    alias = rf"(?![ \t]+{re.escape(but_as)}\s|\([^)]*\)[\s\\]*{re.escape(but_as)}\(\s*__VA_ARGS__\s*\))"
    macro = rf"#[ \t]*define[ \t]+{name}\b{alias if but_as else ''}"
    function = rf"[\w>][\s*&]+{name}\s*\([^;{{}}()]*\)\s*\{{"
    texts = (text for text in tree.matching(CXX).values() if name in text)
    return any(re.search(f"{macro}|{function}", code_of(text)) for text in texts)
