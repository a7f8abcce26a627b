"""Rewrites a compiler's arguments. Pure, so that it is tested without a compiler."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Any

import places
import targets

# The scheduler decides how many cores a build gets.
THREAD_OPTIONS = {"--threads", "-t"}
HOST_COMPILER_OPTIONS = {"-ccbin", "--compiler-bindir"}
# These make one file for one GPU, so a list of targets would be an error.
SINGLE_TARGET_MODES = {"-ptx", "--ptx", "-cubin", "--cubin", "-optix-ir", "--optix-ir", "-E", "--preprocess"}
NOT_LINKING = {"-c", "-E", "-S", "-M", "-MM", "-fsyntax-only"}
# ccache refuses the long forms.
SHORT_FORMS = {"--generate-dependencies-with-compile": "-MD", "--dependency-output": "-MF"}
# A wheel runs on other machines than the one that built it.
THIS_CPU = re.compile(r"-m(arch|tune|cpu)=native[, ]|[, ]?-m(arch|tune|cpu)=native")
# Not those that name a mistake, such as nvcc's cross-execution-space-call.
WERROR = (
    r"-Werror(=(all|extra|pedantic|all-warnings|reorder|sign-compare|(deprecated|unused)[\w-]*))?(?![\w=-])"
)
WARNINGS_AS_ERRORS = re.compile(rf"-?{WERROR}[, ]|[, ]?-?{WERROR}")
PASS_ON_OPTIONS = {"-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options"}
PYTHON_FOLDERS = [
    (re.compile(rf"{places.PYTHON}/lib/python3\.\d+t?/site-packages"), places.SITE),
    (re.compile(rf"{places.PYTHON}/include/python3\.\d+t?"), places.PYTHON_HEADERS),
]
STANDARD = re.compile(r"((?:--?std=)?(?:c|gnu)\+\+)(\w+)")  # nvcc also takes `--std c++14`
STANDARDS = ["98", "03", "0x", "11", "1y", "14", "1z", "17", "2a", "20"]


def without(options: Collection[str], arguments: list[str]) -> list[str]:
    """Drops options that take a value, whether it follows an `=` or is the next argument."""
    kept = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in options:
            next(remaining, None)
        elif argument.partition("=")[0] not in options:
            kept.append(argument)
    return kept


def without_matches(pattern: re.Pattern[str], arguments: list[str]) -> list[str]:
    """Also looks inside the lists that nvcc hands to the host compiler."""
    kept: list[str] = []
    for argument in arguments:
        rest = pattern.sub("", argument)
        if rest == argument or rest.rstrip("=") not in {"", *PASS_ON_OPTIONS}:
            kept.append(rest)
        elif not rest and kept and kept[-1] in PASS_ON_OPTIONS:
            kept.pop()
    return kept


def without_this_cpu(arguments: list[str]) -> list[str]:
    return without_matches(THIS_CPU, arguments)


def without_werror(arguments: list[str]) -> list[str]:
    joined: list[str] = []
    for argument in arguments:  # nvcc's own takes a value
        if joined[-1:] in (["-Werror"], ["--Werror"]) and re.fullmatch(r"[a-z][a-z,-]+", argument):
            argument = f"{joined.pop()}={argument}"
        kinds = re.fullmatch(r"(--?Werror=)([a-z][a-z,-]+)", argument)
        joined += [kinds[1] + kind for kind in kinds[2].split(",")] if kinds else [argument]
    return without_matches(WARNINGS_AS_ERRORS, joined)


def raised(argument: str, standard: str) -> str:
    match = STANDARD.fullmatch(argument)
    is_lower = match and match[2] in STANDARDS[: STANDARDS.index(standard)]
    return match[1] + standard if match and is_lower else argument


def portable(arguments: list[str], standard: str) -> list[str]:
    """One spelling of each path for every Python, no tuning for this CPU, and at least `standard`."""
    arguments = without_this_cpu(arguments)
    for pattern, name in PYTHON_FOLDERS:
        arguments = [pattern.sub(name, argument) for argument in arguments]
    return [raised(argument, standard) for argument in arguments] if standard else arguments


def takes_targets(arguments: list[str]) -> bool:
    return SINGLE_TARGET_MODES.isdisjoint(arguments) and "-dlto" not in arguments


def with_targets(arguments: list[str], chosen: Iterable[targets.Target]) -> list[str]:
    return [*without(targets.OPTIONS, arguments), *(target.flag() for target in chosen)]


def is_native(arguments: list[str]) -> bool:
    return "native" in targets.values_of(targets.ARCH, arguments)


def for_first_gpu(arguments: list[str], rules: dict[str, Any]) -> list[str]:
    """For a call that keeps its own targets."""
    if not is_native(arguments):
        return arguments
    return [*without(targets.ARCH, arguments), f"-arch=sm_{rules['gpus'][0]['code']}"]


def listing_all_headers(arguments: list[str], spare_file: str) -> list[str]:
    """ccache takes a file's headers from its dependency file, and -MMD would leave some out."""
    arguments = ["-MD" if argument == "-MMD" else argument for argument in arguments]
    return arguments if "-MD" in arguments else [*arguments, "-MD", "-MF", spare_file]


def for_host_compiler(arguments: list[str], rules: dict[str, Any], is_cxx: bool) -> list[str]:
    arguments = portable(arguments, rules["standard"] if is_cxx else "")
    if is_cxx and rules["standard"] and not any(map(STANDARD.fullmatch, arguments)):
        arguments = [f"-std=gnu++{rules['standard']}", *arguments]
    if NOT_LINKING.isdisjoint(arguments) and "-o" in arguments:
        return [*rules["link_first"], *arguments, *rules["include"], *rules["link_last"]]
    return [*arguments, *rules["include"]] if not NOT_LINKING.isdisjoint(arguments) else arguments


def for_nvcc(arguments: list[str], rules: dict[str, Any]) -> list[str]:
    """All but its GPU targets."""
    rewritten = without(THREAD_OPTIONS | HOST_COMPILER_OPTIONS, arguments)
    rewritten = [SHORT_FORMS.get(argument, argument) for argument in rewritten]
    rewritten = portable(rewritten, rules["standard"])
    if rules["standard"] and not any(argument.lstrip("-").startswith("std") for argument in rewritten):
        rewritten.append(f"-std=c++{rules['standard']}")
    if NOT_LINKING.isdisjoint(arguments):  # nvcc links with the real g++, and CMake copies its folders
        rewritten = [
            *rules["link_first"],
            *rewritten,
            *(flag for flag in rules["link_last"] if flag[:2] == "-L"),
        ]
    return [*rules["nvcc_options"], *rewritten, *rules["include"]]
