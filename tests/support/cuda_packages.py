"""Writes tiny packages with modules and kernels, and looks into the wheels that a yard makes of them."""

import collections
import json
import re
import shlex
import subprocess
import tempfile
import textwrap
import zipfile
from pathlib import Path
from typing import NamedTuple

from support.builds import MODULE, TOOLCHAINS, cells, matrix, plain

# Every kernel writes this number, so code that lacks the number is an empty kernel.
MARK = 0x12345678
WRITE = f"out[0] = {MARK};"
HOPPER_ONLY = f'asm volatile("wgmma.fence.sync.aligned;"); {WRITE}'

# The shell expands a kernel's flags, so they may name variables of the matrix's `env`.
BUILD_WITH_NVCC = """
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

class Build(build_ext):
    def nvcc(self, arguments, name):
        os.makedirs(self.build_temp, exist_ok=True)
        output = f"{self.build_temp}/{os.path.basename(name)}.o"
        if subprocess.call(f"nvcc {arguments} -Xcompiler -fPIC -o {output}", shell=True):
            raise CompileError(name)
        return output

    def build_extension(self, module):
        objects = [self.nvcc(f"-c {file} {flags}", file) for file, flags in module.kernels.items()]
        if module.device_link:
            objects.append(self.nvcc(f"-dlink {module.device_link} {' '.join(objects)}", module.name))
        if objects and "cudart" not in module.libraries:
            module.libraries += ["cudart_static", "rt", "dl", "pthread"]
        module.extra_objects += objects
        super().build_extension(module)

settings["cmdclass"] = {"build_ext": Build}
"""
BUILD_WITH_TORCH = """
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension
settings.update(cmdclass={"build_ext": BuildExtension}, install_requires=["torch"])
"""


class Kernel(NamedTuple):
    path: str
    code: str
    flags: str


class Module(NamedTuple):
    kernels: tuple
    code: str
    answer: str
    parts: dict
    device_link: str
    options: dict


def gencode(*names):
    """The flags for targets such as `sm_90a`, which is machine code, and `compute_90`, which is PTX."""
    return " ".join(f"-gencode=arch=compute_{name.partition('_')[2]},code={name}" for name in names)


def guarded(condition, body=WRITE):
    return f"\n#if {condition}\n{body}\n#endif\n"


def kernel(name, flags="", body=WRITE, before="", attributes="", folder="."):
    """A CUDA file with one kernel, both of that name."""
    code = f'{before}\nextern "C" __global__ void {attributes} {name}(int* out) {{ {body} }}\n'
    return Kernel(str(Path(folder, f"{name}.cu")), code, flags)


def module(*kernels, code="", answer="42", parts=None, device_link="", **options):
    """An extension with the constant `answer`. `parts` are more C++ files, and `options` are Extension's."""
    return Module(kernels, code, answer, parts or {}, device_link, options)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_project(folder, modules, name=None, init="", in_setup="", files=None, torch=False, **settings):
    """A package, named after its folder, that holds these modules.

    `in_setup` runs just before `setup()`, and may change `modules` and `settings`, or call `record`.
    With `torch`, the build is torch's BuildExtension, which takes no flags for a single kernel.
    """
    name = name or folder.name
    files = {f"{name}/__init__.py": "import torch\n" * torch + textwrap.dedent(init), **(files or {})}
    data = {name: ["*.json", "*.cu", "*.so"]}
    settings = {"name": name, "version": "1.0", "packages": [name], "package_data": data, **settings}
    lines = [
        "import json, os, pathlib, subprocess, sys",
        "from setuptools import Extension, setup",
        f"def record(**answers): pathlib.Path('{name}/recorded.json').write_text(json.dumps(answers))",
        f"modules, settings = {{}}, { {key: value for key, value in settings.items() if value is not None} }",
    ]
    if torch:
        lines.append(BUILD_WITH_TORCH)
    elif any(each.kernels for each in modules.values()):
        lines.append(BUILD_WITH_NVCC)
    for short, each in modules.items():
        definition = MODULE.replace("NAME", short).replace("ANSWER", each.answer)
        sources = {**each.parts, f"{short}.cpp": textwrap.dedent(each.code) + definition}
        kernels = {file.path: file.flags for file in each.kernels}
        files |= sources | {file.path: file.code for file in each.kernels}
        kind = "Extension" if not torch else "CUDAExtension" if kernels else "CppExtension"
        listed = [*sources, *kernels] if torch else [*sources]
        lines.append(f"made = modules['{short}'] = {kind}('{name}.{short}', {listed}, **{each.options})")
        lines.append(f"made.kernels, made.device_link = {kernels}, {each.device_link!r}")
    lines += [textwrap.dedent(in_setup), "setup(ext_modules=list(modules.values()), **settings)\n"]
    write_files(folder, {**files, "setup.py": "\n".join(lines)})
    return folder


def with_torch(name, more=""):
    """Like `plain`, for a package whose build has torch."""
    return f"name: {name}, source: {{path: {name}}}, {more}"


def python_test(code):
    """The `test` of a package's entry."""
    return "test: " + json.dumps(shlex.join(["python", "-c", textwrap.dedent(code)]))


def answers(**expected):
    """A `test` that each of these modules of `demo` has that answer."""
    lines = [
        f"from demo import {name}; assert {name}.answer == {value}, ('{name}', {name}.answer)"
        for name, value in expected.items()
    ]
    return python_test("\n".join(lines))


def build(builder, settings="", *arguments, entry=plain, status=0):
    """Builds the one cell of `demo`, and returns that cell."""
    builder.write_matrix(matrix(entry("demo", settings)))
    builder.run("build", *arguments, status=status)
    cell = cells(builder)["demo"]
    assert cell["green"] == (status == 0), cell
    return cell


def has_note(cell, *words):
    return any(all(word in note for word in words) for note in cell["notes"])


def why_red(cell):
    """The reason and the remedy."""
    return f"{cell['reason']}\n{(cell['attempt']['diagnosis'] or {}).get('remedy', '')}"


def was_compiled(cell):
    return any(step["step"] == "compile" for step in cell["attempt"]["steps"])


def unpack(builder, cell):
    """A new folder with the content of the cell's wheel."""
    builder.run("export", "site", "--no-releases")
    folder = Path(tempfile.mkdtemp(prefix="unpacked-", dir=builder.folder))
    with zipfile.ZipFile(builder.folder / "site" / cell["wheel"]["url"].lstrip("/")) as archive:
        archive.extractall(folder)
    return folder


def recorded(wheel):
    """What `in_setup` gave to `record`."""
    (file,) = wheel.glob("*/recorded.json")
    return json.loads(file.read_text())


def module_names(wheel):
    return {file.name.partition(".")[0] for file in wheel.rglob("*.so")}


def requirements(wheel):
    """The names alone."""
    (file,) = wheel.glob("*.dist-info/METADATA")
    return set(re.findall(r"^Requires-Dist: ([\w.-]+)", file.read_text(), re.MULTILINE))


def cuobjdump(*arguments, cwd=None):
    program = next(TOOLCHAINS.glob("cuda-12.4-*/root/bin/cuobjdump"))
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0 or "does not contain device code" in done.stderr, done.stdout + done.stderr
    return done.stdout


def ptx(wheel):
    return "".join(cuobjdump("-ptx", binary) for binary in sorted(wheel.rglob("*.so")))


def targets(wheel):
    """For each kernel, a set such as {"sm_80 empty", "sm_90a", "compute_90"}. wheelyard has no part in it."""
    found = collections.defaultdict(set)
    for binary in wheel.rglob("*.so"):
        with tempfile.TemporaryDirectory() as folder:
            cuobjdump("-xelf", "all", binary, cwd=folder)
            for cubin in Path(folder).glob("*.cubin"):
                code = cubin.read_bytes()
                target = cubin.name.split(".")[-2] + " empty" * (MARK.to_bytes(4, "little") not in code)
                for name in re.findall(rb"\.text\.(\w+)", code):
                    found[name.decode()].add(target)
    for number, text in re.findall(r"\.target sm_(\w+)(.*?)(?=\.target |\Z)", ptx(wheel), re.DOTALL):
        for name in re.findall(r"\.entry (\w+)", text):
            found[name].add(f"compute_{number}" + " empty" * (str(MARK) not in text))
    return dict(found)
