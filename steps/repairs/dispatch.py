"""`tensor.type()` as the type that one of torch's dispatch macros switches on. Pure."""

from __future__ import annotations

import re

from repairs import cxx
from repairs.tree import CXX, Files, Rewrite, Tree

SYMPTOM = r"DeprecatedTypeProperties.*ScalarType"
MACRO = re.compile(r"\b(AT_DISPATCH_(?!CASE)\w+)\s*\(")
TYPE = r"(?<!device\(\))(?:\.|->)\s*(type)\s*\(\s*\)"
# Where torch still has its own overload, that one wins over a template.
OVERLOAD = [
    "#ifndef WHEELYARD_SCALAR_TYPE",
    "#define WHEELYARD_SCALAR_TYPE",
    "namespace detail {",
    "template <typename T>",
    "auto scalar_type(const T& t) -> decltype(t.scalarType()) { return t.scalarType(); }",
    "}",
    "#endif",
]


def with_scalar_types(tree: Tree) -> Files:
    texts = {name: text for name, text in tree.matching(CXX).items() if "AT_DISPATCH_" in text}
    macros = {call[1] for text in texts.values() for call in MACRO.finditer(text)}
    own = {macro for macro in macros if cxx.defines(tree, macro)}
    files = {}
    for name, text in texts.items():
        code = cxx.code_of(text)
        calls = (call for call in MACRO.finditer(code) if call[1] not in own)
        spans = (span for call in calls for span in cxx.arguments(code, call.end()))
        found = (re.compile(TYPE + r"[\s\\]*\Z").search(code, *span) for span in spans)
        files[name] = cxx.edited(text, [(*each.span(1), "scalar_type") for each in found if each])
    return files


def with_overload(tree: Tree) -> Files:
    """For a type that gets there through a variable, or through a macro of the package's own."""
    passed_on = re.compile(TYPE + r"\s*[,;)]")
    fragments = cxx.fragments(tree)
    return {
        name: cxx.with_opening(text, OVERLOAD)
        for name, text in tree.matching(CXX).items()
        if re.search("(?i)dispatch", text) and name not in fragments and passed_on.search(cxx.code_of(text))
    }


REWRITES = [
    Rewrite(
        "rewrite:dispatch-type",
        SYMPTOM,
        ".type() became .scalar_type() in the dispatch macros of {files}",
        with_scalar_types,
        is_evident=True,
    ),
    Rewrite(
        "rewrite:dispatch-overload",
        SYMPTOM,
        "the dispatch macros in {files} were made to accept .type(), as in older torches",
        with_overload,
    ),
]
