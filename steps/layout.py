"""Lays a toolchain out for one build: its variables, its wrappers' rules and its CUDA_HOME.

`build` holds the facts that `describe_build` in builder/attempt/compile.cpp gives.
"""

from __future__ import annotations

import json
import platform
import shutil

import image_python
import places
import stand_in_gpus
from places import BIN, CUDA, CUDA_HOME, GCC, PYTHON, QEMU, SYSTEM, TOOLS
from step import Json

NVIDIA_WHEELS = f"{places.SITE}/nvidia"
CUDA_TARGETS = {"x86_64": "x86_64-linux", "aarch64": "sbsa-linux"}
# CUDA's headers are the same for every CPU, so a cross build takes the building machine's too.
TOOLKIT = f"{CUDA}/targets/{CUDA_TARGETS.get(platform.machine(), 'sbsa-linux')}"
EMULATOR = f"{BIN}/emulate"
BINUTILS = ("ar", "as", "c++filt", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip")
# In place of Python's own, which differ from build to build.
FLAGS = "-O2 -DNDEBUG -fwrapv"


def tool(build: Json, name: str) -> str:
    if image := build["image"]:
        return shutil.which(name, path=f"{image['compilers']}:{image['env']['PATH']}") or name
    return f"{GCC}/bin/{build['triplet']}-{name}"


def links(build: Json) -> dict[str, str]:
    """The programs on the path that need no wrapper."""
    pythons = dict.fromkeys(("python", "python3"), f"{PYTHON}/bin/python")
    return pythons | {name: tool(build, name) for name in BINUTILS}


def cuda_home(build: Json) -> dict[str, list[str]]:
    """Globs for each folder of NVIDIA's installer, which packages expect. cuDNN and NCCL come with torch."""
    if not build["has_cuda"]:
        return {}
    libraries = [f"{TOOLKIT}/lib/*"]
    if build["is_cross"]:
        libraries = [f"{NVIDIA_WHEELS}/cu*/lib/*", f"{TOOLKIT}/lib/cmake"]
    libraries += [f"{NVIDIA_WHEELS}/cudnn/lib/*", f"{NVIDIA_WHEELS}/nccl/lib/*"]
    libraries += [f"{PYTHON}/lib/lib{name}*" for name in ("cudnn", "nccl")]  # beside conda-forge's torch
    headers = [f"{TOOLKIT}/include/*", f"{TOOLKIT}/include/cccl/*"]
    headers += [f"{NVIDIA_WHEELS}/cudnn/include/*.h", f"{NVIDIA_WHEELS}/nccl/include/*"]
    headers += [f"{PYTHON}/include/{name}*.h" for name in ("cudnn", "nccl")]
    programs = [f"{CUDA}/bin/*"]
    home = {"": [f"{CUDA}/nvvm"], "bin": programs, "include": headers, "lib64": libraries, "lib": libraries}
    if build["is_cross"]:
        # nvcc takes its toolkit to be ../targets/NAME from where it was started, and CMake asks nvcc.
        # Started from here, it knows of no library for the building machine.
        home["libexec"] = programs
        shared = ("bin", "include", "lib", "nvvm")
        home[f"targets/{CUDA_TARGETS[build['arch']]}"] = [f"{CUDA_HOME}/{name}" for name in shared]
    return home


def cross_file(build: Json) -> str:
    settings = {
        "SYSTEM_NAME": "Linux",
        "SYSTEM_PROCESSOR": build["arch"],
        "CROSSCOMPILING_EMULATOR": EMULATOR,
    }
    if devices := machine(build)["devices"]:
        # CMake starts its own trial for `native` without the emulator, and keeps this when that fails.
        codes = (f"{device['major']}{device['minor']}-real" for device in devices)
        settings["CUDA_ARCHITECTURES_NATIVE"] = ";".join(codes)
    return "".join(f'set(CMAKE_{name} "{value}")\n' for name, value in settings.items())


def emulator(build: Json) -> str:
    """A script that runs a program of the cell's CPU. CMake also gives it Python, which is a script."""
    # An old server's CPU, or a trial would find instructions, such as SVE, that a user's machine lacks.
    qemu = f"{QEMU}/bin/qemu-execve-{build['arch']} -cpu neoverse-n1 -L {QEMU}/{build['triplet']}/sysroot"
    # The C++ library for that CPU comes with Python.
    libraries = f"${{LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}}{SYSTEM}/lib:{PYTHON}/lib"
    return (
        "#!/bin/sh\n"
        '[ "$(head -c 2 "$1")" = "#!" ] && exec "$@"\n'
        f'exec {qemu} -E "LD_LIBRARY_PATH={libraries}" "$@"\n'
    )


def machine(build: Json) -> Json:
    return stand_in_gpus.describe(build["gpus"], build["cuda"], build["env"])


def launcher(shortcuts: list[str]) -> list[str]:
    if "cached" in shortcuts:
        return [f"{TOOLS}/bin/ccache"]
    return [f"{BIN}/on-cache-miss"] if set(shortcuts) - {"joined", "reused_wheel"} else []


def compilers_key(build: Json) -> str:
    """So that no object outlives the switch of a shortcut that made it."""
    return " ".join([build["compilers_id"], *build["shortcuts"]])


def wrapper_rules(build: Json) -> Json:
    programs = {name: tool(build, name) for name in ("gcc", "g++")}
    nvcc_options = ["-ccbin", programs["g++"]]
    # A cross compiler ignores LIBRARY_PATH, so the folders are flags.
    link_last = [f"-L{SYSTEM}/lib", f"-Wl,-rpath-link,{SYSTEM}/lib"]
    if build["has_cuda"]:
        programs["nvcc"] = f"{CUDA}/bin/nvcc"
        link_last += [f"-L{CUDA_HOME}/lib64", f"-L{CUDA_HOME}/lib64/stubs"]
        if build["is_cross"]:
            programs["nvcc"] = f"{CUDA_HOME}/libexec/nvcc"
            nvcc_options.append(f"--target-directory={CUDA_TARGETS[build['arch']]}")
            link_last.append(f"-Wl,-rpath-link,{CUDA_HOME}/lib64")
    return {
        "programs": programs,
        "compilers_id": build["compilers_id"],
        "toolchain_id": compilers_key(build) + build["torch_id"],
        "jobs": build["jobs"],
        "pythons_left": build["pythons_left"],
        "shortcuts": build["shortcuts"],
        # g++ spends a tenth of its time collecting garbage, unless it may grow first. The object is the same.
        "tuning": [f"--param=ggc-min-heapsize={build['memory_per_job_mb'] * 1024 // 2}"],
        "nvcc_options": nvcc_options,
        "launcher": launcher(build["shortcuts"]),
        "is_shard": build["is_shard"],
        "gpus": build["gpus"],
        "known_gpus": build["known_gpus"],
        "force_gpus": build["force_gpus"],
        "machine": machine(build),
        "standard": str(build["cxx_standard"] or ""),
        "include": [f"-I{CUDA_HOME}/include", f"-I{SYSTEM}/include"],
        "link_first": [] if build["image"] else [f"-L{GCC}/baseline"],
        "link_last": link_last,
    }


def cuda_variables(gpus: list[Json]) -> dict[str, str]:
    def for_torch(gpu: Json) -> str:
        # torch refuses an `f`, so the wrapper adds it.
        return str(gpu["version"].removesuffix("f") + "+PTX" * gpu["ptx"])

    return {
        "CUDA_HOME": CUDA_HOME,
        "CUDA_PATH": CUDA_HOME,
        "CUDACXX": f"{CUDA_HOME}/bin/nvcc",
        "PYTORCH_NVCC": f"{CUDA_HOME}/bin/nvcc",
        "NVCC_THREADS": "1",
        "TORCH_CUDA_ARCH_LIST": ";".join(map(for_torch, gpus)),
        "CUDAARCHS": ";".join(gpu["code"] + ("" if gpu["ptx"] else "-real") for gpu in gpus),
    }


def variables(build: Json) -> dict[str, str]:
    """Those of the recipe and the matrix have the last word."""
    # Under emulation, programs that came as wheels or as `system` packages cannot be started.
    native = [] if build["is_cross"] else [f"{PYTHON}/bin", f"{SYSTEM}/bin"]
    toolkit = [f"{CUDA_HOME}/bin"] if build["has_cuda"] else []
    own = image_python.variables(build["image"]) if build["image"] else {}

    def before_own(name: str, *folders: str) -> str:
        return ":".join([*folders, *filter(None, [own.get(name)])])

    env = own | {
        "PATH": before_own("PATH", BIN, *toolkit, *native, f"{TOOLS}/bin") + ":/usr/bin:/bin",
        "PYTHONPATH": before_own("PYTHONPATH", f"{places.STEP}/startup"),
        "CC": f"{BIN}/gcc",
        "CXX": f"{BIN}/g++",
        "LDSHARED": f"{BIN}/gcc -shared",
        "LDCXXSHARED": f"{BIN}/g++ -shared",
        "CFLAGS": FLAGS,
        "CXXFLAGS": FLAGS,
        "CMAKE_PREFIX_PATH": SYSTEM,
        "PKG_CONFIG_PATH": f"{SYSTEM}/lib/pkgconfig",
        "MAX_JOBS": str(build["jobs"]),
        "CMAKE_BUILD_PARALLEL_LEVEL": str(build["jobs"]),
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",
        "TORCH_NO_COMPILER_WRAPPER": "1",
        # The catalogue chose the compiler. torch's own table of bounds has wrong rows.
        "TORCH_DONT_CHECK_COMPILER_ABI": "1",
        "CCACHE_DIR": places.OBJECTS,
        "CCACHE_NOHASHDIR": "1",
        # Its other mode hashes `nvcc -E`, which shows the device's side of a file alone.
        "CCACHE_DEPEND": "1",
        "CCACHE_PREFIX": f"{BIN}/on-cache-miss",
        # A new layer's hard links change the ctime of torch's headers. ccache would take that for an edit
        # during the compile, drop the object, and compile it again.
        "CCACHE_SLOPPINESS": "include_file_ctime",
        "CCACHE_COMPILERCHECK": "string:" + compilers_key(build),
        "CCACHE_STATSLOG": places.CCACHE_LOG,
    }
    if build["is_cross"]:
        env["CMAKE_TOOLCHAIN_FILE"] = places.CROSS_FILE
    else:  # An older glibc calls sbrk to read this variable, and under qemu that call sometimes fails.
        env["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"
    if build["is_shard"]:  # what ccache has stays on its node
        env["CCACHE_RECACHE"] = "1"
    if not build["is_clone"]:
        env["SETUPTOOLS_SCM_PRETEND_VERSION"] = build["version"]
    if build["has_cuda"]:
        env |= cuda_variables(build["gpus"])
        if build["is_cross"]:  # the only place where CMake's old FindCUDA, which torch uses, then looks
            env["CUDA_TOOLKIT_ROOT"] = CUDA_HOME
    if machine(build)["devices"]:
        env |= {
            "WHEELYARD_GPUS": json.dumps(machine(build)),
            "LD_LIBRARY_PATH": before_own("LD_LIBRARY_PATH", places.DRIVER),
        }
    return env | dict(build["env"])
