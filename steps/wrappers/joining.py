"""Whether files mean the same when they are compiled as one unit, as far as the preprocessor shows."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import flags
import places
import store
import targets
from call import DEPENDENCY_OPTIONS, SUFFIXES
from context import rules
from unit import Unit, digest_of, is_own

Lines = dict[bytes, Counter[bytes]]
# __FILE__ spells a header's path as its first user did.
OWN_PATH = re.compile(rb'"%s/[^"]*"' % places.TREE.encode())


def own_lines(unit: Unit) -> Lines:
    """What is left of each of the package's files."""
    found: Lines = {}
    for part in (part for part in unit.parts if is_own(part.file)):
        # The preprocessor breaks a line wherever it expands a system header's macro.
        found.setdefault(os.path.normpath(part.file), Counter()).update(OWN_PATH.sub(b"", part.text).split())
    return found


def difference(alone: Lines, joined: Lines, is_only_user: dict[bytes, bool]) -> bytes | None:
    """A file that joining has changed. Other users of a header may add to what is left of it."""
    for file, words in alone.items():
        together = joined.get(file, Counter())
        if words - together or (is_only_user[file] and together - words):
            return file
    return None


def preprocess(command: str, source: str) -> Unit | None:
    """Of `source`, with the flags that `command` has for another."""
    compiler, *arguments = flags.without(DEPENDENCY_OPTIONS | targets.OPTIONS | {"-o"}, shlex.split(command))
    dropped = {"-c", "-MD", "-MMD", *flags.SHORT_FORMS}
    arguments = flags.without({"--dependency-output"}, arguments)
    arguments = [word for word in arguments if word not in dropped and not word.endswith(SUFFIXES)]
    if compiler.endswith("nvcc"):
        arguments.append("-arch=compute_" + rules()["gpus"][-1]["code"])
    # The counter runs on from file to file, and only keeps names apart.
    done = subprocess.run([compiler, *arguments, "-w", "-D__COUNTER__=0", "-E", source], capture_output=True)
    return Unit.parse(done.stdout) if done.returncode == 0 else None


def obstacle(command: str, unit_file: str, files: list[str]) -> str | None:
    """The name of a file that joining would change, if any. `command` compiles the unit."""
    unit = preprocess(command, unit_file)
    if unit is None:
        return files[0]
    joined = own_lines(unit)
    # Each Python has other folders and the same answer. A macro may change only what a file is alone.
    macros = [word for word in shlex.split(command) if "Py_" not in word and "/" not in word]
    texts = (b" ".join(words.elements()) for words in joined.values())
    key = digest_of(["joins", rules()["toolchain_id"], unit.own_files_digest(), *macros, *texts])
    if store.has(key):
        return None

    def lines_alone(file: str) -> Lines | None:
        alone = preprocess(command, file)
        return own_lines(alone) if alone else None

    with ThreadPoolExecutor(rules()["jobs"]) as pool:
        each = list(pool.map(lines_alone, files))
    users = Counter(file for lines in each for file in lines or ())
    for file, lines in zip(files, each):
        if lines is None:
            return file
        if changed := difference(lines, joined, {name: users[name] == 1 for name in lines}):
            return changed.decode(errors="replace")
    store.keep(key)
    return None
