"""Stands in for gcc, g++ and nvcc: compiler.py TOOL ARGUMENT..."""

import os
import shlex
import sys

import flags
import places
from context import rules


def expand_option_files(arguments: list[str]) -> list[str]:
    """CMake hands nvcc its flags in files, where they could be neither rewritten nor hashed."""
    expanded: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in ("--options-file", "-optf"):
            with open(next(remaining)) as file:
                expanded += shlex.split(file.read())
        else:
            expanded.append(argument)
    return expanded


def with_flags_of_variables(arguments: list[str]) -> list[str]:
    """nvcc would add these by itself, where no cache could see them."""
    before, after = (shlex.split(os.environ.pop(f"NVCC_{end}_FLAGS", "")) for end in ("PREPEND", "APPEND"))
    return [*before, *arguments, *after]


def wrap(tool: str, arguments: list[str]) -> None:
    if tool == "nvcc":
        arguments = flags.for_nvcc(expand_option_files(with_flags_of_variables(arguments)), rules())
    else:
        arguments = flags.for_host_compiler(arguments, rules(), is_cxx=tool == "g++")
    command = [rules()["programs"][tool], *arguments]
    # The empty stand-ins for joined files would count as cache hits.
    if rules()["launcher"] and "-c" in arguments and f"{places.UNITY}/empty.cpp" not in arguments:
        command = [*rules()["launcher"], *flags.listing_all_headers(command, f"{places.TMP}/{os.getpid()}.d")]
    os.execv(command[0], command)


if __name__ == "__main__":
    wrap(sys.argv[1], sys.argv[2:])
