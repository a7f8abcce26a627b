"""Lays a toolchain out for one build: its variables, its wrappers' rules and its CUDA_HOME. Pure.

`build` holds the facts that `describe_build` in builder/attempt/compile.cpp gives.
"""

from __future__ import annotations

import json
import platform

import places
import stand_in_gpus
from places import BIN, CUDA, CUDA_HOME, GCC, PYTHON, SYSTEM, TOOLS
from step import Json

NVIDIA_WHEELS = f"{places.SITE}/nvidia"
# CUDA's headers are the same for every CPU, so a cross build takes the building machine's too.
CUDA_TARGET = "x86_64-linux" if platform.machine() == "x86_64" else "sbsa-linux"
BINUTILS = ("ar", "as", "c++filt", "ld", "nm", "objcopy", "objdump", "ranlib", "readelf", "strip")
# In place of Python's own, which differ from build to build.
FLAGS = "-O2 -DNDEBUG -fwrapv"


def tool(build: Json, name: str) -> str:
    return f"{GCC}/bin/{build['triplet']}-{name}"


def links(build: Json) -> dict[str, str]:
    """The programs on the path that need no wrapper."""
    pythons = dict.fromkeys(("python", "python3"), f"{PYTHON}/bin/python")
    return pythons | {name: tool(build, name) for name in BINUTILS}


def cuda_home(build: Json) -> dict[str, list[str]]:
    """Globs for each folder of NVIDIA's installer, which packages expect. cuDNN and NCCL come with torch."""
    if not build["has_cuda"]:
        return {}
    toolkit = f"{CUDA}/targets/{CUDA_TARGET}"
    libraries = [f"{NVIDIA_WHEELS}/cu*/lib/*" if build["is_cross"] else f"{toolkit}/lib/*"]
    libraries += [f"{NVIDIA_WHEELS}/cudnn/lib/*", f"{NVIDIA_WHEELS}/nccl/lib/*"]
    headers = [f"{toolkit}/include/*", f"{toolkit}/include/cccl/*"]
    headers += [f"{NVIDIA_WHEELS}/cudnn/include/*.h", f"{NVIDIA_WHEELS}/nccl/include/*"]
    programs = [f"{CUDA}/bin/*"]
    return {"": [f"{CUDA}/nvvm"], "bin": programs, "include": headers, "lib64": libraries, "lib": libraries}


def cross_file(build: Json) -> str:
    return f"set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_SYSTEM_PROCESSOR {build['arch']})\n"


def machine(build: Json) -> Json:
    return stand_in_gpus.describe(build["gpus"], build["cuda"], build["env"])


def launcher(shortcuts: list[str]) -> list[str]:
    if "cached" in shortcuts:
        return [f"{TOOLS}/bin/ccache"]
    return [f"{BIN}/on-cache-miss"] if set(shortcuts) - {"joined", "reused_wheel"} else []


def wrapper_rules(build: Json) -> Json:
    programs = {name: tool(build, name) for name in ("gcc", "g++")}
    nvcc_options = ["-ccbin", programs["g++"]]
    if build["is_cross"]:
        nvcc_options.append(f"--target-directory={CUDA_TARGET}")
    # A cross compiler ignores LIBRARY_PATH, so the folders are flags.
    link_last = [f"-L{SYSTEM}/lib", f"-Wl,-rpath-link,{SYSTEM}/lib"]
    if build["has_cuda"]:
        programs["nvcc"] = f"{CUDA}/bin/nvcc"
        link_last += [f"-L{CUDA_HOME}/lib64", f"-L{CUDA_HOME}/lib64/stubs"]
    return {
        "programs": programs,
        "compilers_id": build["compilers_id"],
        "toolchain_id": build["compilers_id"] + build["torch_id"],
        "jobs": build["jobs"],
        "pythons_left": build["pythons_left"],
        "shortcuts": build["shortcuts"],
        # g++ spends a tenth of its time collecting garbage, unless it may grow first. The object is the same.
        "tuning": [f"--param=ggc-min-heapsize={build['memory_per_job_mb'] * 1024 // 2}"],
        "nvcc_options": nvcc_options,
        "launcher": launcher(build["shortcuts"]),
        "gpus": build["gpus"],
        "known_gpus": build["known_gpus"],
        "force_gpus": build["force_gpus"],
        "machine": machine(build),
        "standard": str(build["cxx_standard"] or ""),
        "include": [f"-I{CUDA_HOME}/include", f"-I{SYSTEM}/include"],
        "link_first": [f"-L{GCC}/baseline"],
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
    env = {
        "PATH": ":".join([BIN, *toolkit, *native, f"{TOOLS}/bin", "/usr/bin", "/bin"]),
        "PYTHONPATH": f"{places.STEP}/startup",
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
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        "CCACHE_DIR": places.OBJECTS,
        "CCACHE_NOHASHDIR": "1",
        # Its other mode hashes `nvcc -E`, which shows the device's side of a file alone.
        "CCACHE_DEPEND": "1",
        "CCACHE_PREFIX": f"{BIN}/on-cache-miss",
        # A new layer's hard links change the ctime of torch's headers. ccache would take that for an edit
        # during the compile, drop the object, and compile it again.
        "CCACHE_SLOPPINESS": "include_file_ctime",
        "CCACHE_COMPILERCHECK": "string:" + build["compilers_id"],
        "CCACHE_STATSLOG": places.CCACHE_LOG,
    }
    if build["is_cross"]:
        env["CMAKE_TOOLCHAIN_FILE"] = places.CROSS_FILE
    if not build["is_clone"]:
        env["SETUPTOOLS_SCM_PRETEND_VERSION"] = build["version"]
    if build["has_cuda"]:
        env |= cuda_variables(build["gpus"])
    if machine(build)["devices"]:
        env |= {"WHEELYARD_GPUS": json.dumps(machine(build)), "LD_LIBRARY_PATH": places.DRIVER}
    return env | dict(build["env"])
