"""Runs the steps that `nvcc --dryrun` lists, so that GPU targets compile side by side and can be shared."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import device_code
import store
from call import Call, value_of
from calls import is_signal
from context import core, record, rules, takes, under_shell
from unit import Unit, digest_of

Command = list[str]
# The preprocessor for each pass, the host's front end, cicc and ptxas for each target, and then the rest.
USUAL_ORDER = re.compile(r"E+F((?:CP*)+)\.+")
KINDS = {"cudafe++": "F", "cicc": "C", "ptxas": "P"}
MAKE_ID = "--gen_module_id_file"
COMPRESSION = ["--compress-all", "--compress-mode=size"]
LARGEST_UNCOMPRESSED = 100_000


@dataclass
class Script:
    env: dict[str, str]
    preprocess: list[Command]
    front_end: Command
    targets: list[list[Command]]
    finish: list[Command]


def parse_script(listing: str) -> Script | None:
    """None if nvcc would do anything unusual."""
    env: dict[str, str] = {}
    commands: list[Command] = []
    for line in re.findall(r"^#\$ (?!-- Filter|rm )(.*)", listing, re.MULTILINE):
        if setting := re.fullmatch(r"(\w+)=(.*)", line):
            env[setting[1]] = setting[2].strip()
        else:
            tool, *arguments = shlex.split(line)
            commands.append([re.sub(r"\$(\w+)", lambda name: env.get(name[1], ""), tool), *arguments])
    kinds = "".join("E" if "-E" in each else KINDS.get(Path(each[0]).name, ".") for each in commands)
    order = USUAL_ORDER.fullmatch(kinds)
    if order is None or MAKE_ID not in commands[kinds.index("F")]:
        return None
    targets = [commands[target.start() : target.end()] for target in re.finditer("CP*", kinds)]
    front_end = [argument for argument in commands[kinds.index("F")] if argument != MAKE_ID]
    return Script(env, commands[: kinds.index("F")], front_end, targets, commands[order.end(1) :])


class Failed(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class NvccSteps:
    def __init__(self, call: Call, folder: Path) -> None:
        self.call, self.folder = call, folder
        self.printed: list[bytes] = []

    def run(self, command: Command) -> None:
        with core():
            done = subprocess.run(
                under_shell(command),
                env=os.environ | self.script.env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        self.printed.append(done.stdout)
        if done.returncode != 0:
            raise Failed(done.returncode)

    def preprocess(self) -> list[Unit]:
        dry_run = [*self.call.command(), "--dryrun", "--keep", "--keep-dir", str(self.folder)]
        script = parse_script(subprocess.run(dry_run, capture_output=True, text=True).stderr)
        if script is None:
            return []
        self.script = script
        try:
            for command in script.preprocess:
                self.run(command)
        except Failed:
            return []
        units = [Unit.parse(Path(value_of("-o", command)).read_bytes()) for command in script.preprocess]
        files = dict.fromkeys(file.replace(b" ", b"\\ ") for unit in units for file in unit.files)
        Path(self.call.depfile).write_bytes(
            os.fsencode(self.call.output) + b": " + b" \\\n ".join(files) + b"\n"
        )
        return units

    def compile(self, units: list[Unit], is_trial: bool) -> int:
        for command, unit in zip(self.script.preprocess, units):
            Path(value_of("-o", command)).write_bytes(unit.text())
        self.write_module_id()
        own_files = digest_of(unit.own_files_digest() for unit in units)
        self.may_share_ptx = takes("device_code") and all(device_code.is_all_written(unit) for unit in units)
        self.python = units[0].python_text()
        status = 0
        try:
            self.run(self.script.front_end)
            with ThreadPoolExecutor(len(self.script.targets)) as pool:
                shortcuts = set(
                    pool.map(lambda target: self.make_target(target, own_files), self.script.targets)
                )
            for command in self.script.finish:
                if Path(command[0]).name == "fatbinary" and self.may_compress():
                    self.run([*command, *COMPRESSION])
                    shortcuts.add("compressed")
                else:
                    self.run([*command, *rules()["tuning"]] if "-c" in command else command)
            for shortcut in shortcuts - {""}:
                record(shortcut, self.call.source)
        except Failed as failure:
            status = failure.status
        if not is_trial or status == 0 or is_signal(status):
            sys.stderr.buffer.write(b"".join(self.printed))
        self.printed.clear()
        return status

    def may_compress(self) -> bool:
        """The package's own choice stands. The gate must be able to see that a small cubin has no kernel."""
        size = sum(cubin.stat().st_size for cubin in self.folder.glob("*.cubin"))
        has_chosen = any("compress" in flag for flag in self.call.flags if not flag.startswith(("-I", "-D")))
        return takes("compressed") and size > LARGEST_UNCOMPRESSED and not has_chosen

    def write_module_id(self) -> None:
        """It keeps a file's static kernels apart from other files'. nvcc's own can hold a process id."""
        defines = (flag for flag in self.call.flags if re.match("-D(?!PYBIND11_|Py_)", flag))
        name = digest_of([os.path.abspath(self.call.source), *defines])
        Path(value_of("--module_id_file_name", self.script.front_end)).write_text(
            f"_{name[:8]}_2_cu_{name[8:16]}"
        )

    def setting_of(self, command: Command, own_files: str) -> str:
        """The package's files count, so that line information for them is never another version's."""
        words = (word.replace(str(self.folder), "") for word in command)
        return digest_of([rules()["compilers_id"], own_files, *words])

    def make_target(self, commands: list[Command], own_files: str) -> str:
        """Returns the shortcut that another torch's build made possible, if any."""
        cicc, *assemblers = commands
        has_shared_ptx = self.make_ptx(cicc, own_files)
        ptx = device_code.ptx_identity(Path(value_of("-o", cicc)).read_bytes())
        shared = [self.make_machine_code(ptxas, own_files, ptx) for ptxas in assemblers]
        return "device_code" if has_shared_ptx else "machine_code" if any(shared) else ""

    def make_ptx(self, cicc: Command, own_files: str) -> bool:
        if not self.may_share_ptx:
            self.run(cicc)
            return False
        # With the package's files and its flags in the key, only torch's headers can differ. The program
        # lists Python's types too, so a look at another Python's would cost a run of the front end in vain.
        flags = device_code.own_flags(self.call.flags)
        setting = digest_of([self.setting_of(cicc, own_files), self.python, *flags])
        ptx, program, stub = (
            Path(value_of(option, cicc)) for option in ("-o", "--gen_device_file_name", "--stub_file_name")
        )

        def key() -> str:
            return digest_of(
                [setting, device_code.identity(program.read_bytes(), (self.folder / stub).read_bytes())]
            )

        if store.has(setting):
            self.run([*cicc, "-lto", "-olto", f"{program}.ltoir"])  # stops soon after the front end
            if store.fetch(key(), ptx):
                return True
        self.run(cicc)
        if program.exists() and device_code.describes(program.read_bytes(), ptx.read_bytes()):
            store.keep(key(), ptx)
            store.keep(setting)
        return False

    def make_machine_code(self, ptxas: Command, own_files: str, ptx_identity: str) -> bool:
        key, cubin = digest_of([self.setting_of(ptxas, own_files), ptx_identity]), value_of("-o", ptxas)
        if takes("machine_code") and store.fetch(key, cubin):
            return True
        self.run(ptxas)
        store.keep(key, cubin)
        return False
