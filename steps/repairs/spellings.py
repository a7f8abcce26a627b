"""What torch, CUDA, Thrust and CUB have renamed. Each successor does just what the old name did. Pure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from repairs import cxx
from repairs.tree import CXX, Files, Rewrite, Tree

# A name that is used: no member, and not the subject of a directive.
USED = r"(?<![\w.>:])(?<!define )(?<!ifdef )(?<!ifndef )(?<!undef )(?<!defined\()(?<!defined )(?:::)?"
STATE = r"\s*\(\s*(?:\w+|at::globalContext\(\)\.\w+\(\))\s*"
CONTEXT, ALLOCATOR = "ATen/cuda/CUDAContext.h", "c10/cuda/CUDACachingAllocator.h"
STREAM = "at::cuda::getCurrentCUDAStream"
LIBRARY_COPY = re.compile(r"(^|/)(cub|thrust|cccl|libcudacxx|ATen|c10|THC)/")


class Rename(NamedTuple):
    name: str
    new: str
    header: str = ""
    rest: str = r"\b"  # a pattern for what follows the name, and is replaced with it
    lead: str = USED


TORCH = [
    Rename("AT_CHECK", "TORCH_CHECK"),
    Rename("AT_WARN", "TORCH_WARN"),
    Rename("AT_INDEX_ERROR", "TORCH_CHECK_INDEX(false, ", rest=r"\s*\("),
    Rename("AT_DISPATCH_ALL_TYPES_AND_HALF", "AT_DISPATCH_ALL_TYPES_AND(at::kHalf, ", rest=r"\s*\("),
    Rename("at::globalContext", STREAM, CONTEXT, r"\(\)\.getCurrentCUDAStream\b"),
    Rename("torch::linalg::", r"torch::linalg_\1", rest=r"(inv|det|cholesky|solve|eigh|eigvalsh|qr|svd)\b"),
    Rename("c10::guts::", r"std::\1", rest=r"(make_unique|to_string|conjunction|disjunction|void_t)\b"),
]
# glog has the same names, and may come from outside the source.
COMPARISONS = [Rename(f"CHECK_{how}", f"TORCH_CHECK_{how}") for how in ("EQ", "NE", "LT", "LE", "GT", "GE")]
THC = [
    Rename("THCudaCheck", "C10_CUDA_CHECK", "c10/cuda/CUDAException.h"),
    Rename("THCublasCheck", "TORCH_CUDABLAS_CHECK", CONTEXT),
    Rename("THCCeilDiv", "at::ceil_div", "ATen/ceil_div.h"),
    Rename("THCRoundUp", "at::round_up", "ATen/ceil_div.h"),
    Rename("THCudaMalloc", "c10::cuda::CUDACachingAllocator::raw_alloc(", ALLOCATOR, STATE + ","),
    Rename("THCudaFree", "c10::cuda::CUDACachingAllocator::raw_delete(", ALLOCATOR, STATE + ","),
    Rename("THCState_getCurrentStream", STREAM + "().stream()", CONTEXT, STATE + r"\)"),
    Rename("THCState_getCurrentBlasHandle", "at::cuda::getCurrentCUDABlasHandle()", CONTEXT, STATE + r"\)"),
    Rename("THCState", "", rest=r"\s*\*\s*\w+\s*;", lead=r"\bextern\s+"),
    Rename("THCState", r"\1", rest=r"\s*\*\s*\w+\s*=\s*(at::globalContext\(\)\.lazyInitCUDA\(\))"),
    Rename("THAssert", "TORCH_INTERNAL_ASSERT"),
    # Only with a lone message: more arguments would be printf's.
    Rename("THError", r"TORCH_CHECK(false, \1)", rest=r'\s*\(\s*("\$*")\s*\)'),
    Rename("THArgCheck", r"TORCH_CHECK(\1, \2)", rest=r'\s*\(([^;"]*?),\s*\d+\s*,\s*("\$*")\s*\)'),
]
CUDA_13 = [
    Rename("cudaThreadSynchronize", "cudaDeviceSynchronize"),
    Rename("cudaThreadExit", "cudaDeviceReset"),
    Rename("cub::Sum", "::cuda::std::plus<> ", "cuda/std/functional"),
    Rename("cub::Difference", "::cuda::std::minus<> ", "cuda/std/functional"),
    Rename("cub::Division", "::cuda::std::divides<> ", "cuda/std/functional"),
    Rename("cub::Equality", "::cuda::std::equal_to<> ", "cuda/std/functional"),
    Rename("cub::Inequality", "::cuda::std::not_equal_to<> ", "cuda/std/functional"),
    Rename("cub::Max", "::cuda::maximum<> ", "cuda/functional"),
    Rename("cub::Min", "::cuda::minimum<> ", "cuda/functional"),
    Rename("cub::LaneId", "::cuda::ptx::get_sreg_laneid", "cuda/ptx"),
    Rename("cub::CTA_SYNC", "__syncthreads"),
    Rename("cub::CountingInputIterator", "thrust::counting_iterator", "thrust/iterator/counting_iterator.h"),
    Rename("cub::ConstantInputIterator", "thrust::constant_iterator", "thrust/iterator/constant_iterator.h"),
    Rename(
        "cub::TransformInputIterator",
        r"thrust::transform_iterator<\2, \3, \1>",
        "thrust/iterator/transform_iterator.h",
        r"\s*<" + ",".join([r"((?:[^<>,;]|<[^<>;]*>)+)"] * 3) + ">",
    ),
    Rename("thrust::unary_function", "std::unary_function", "functional"),
    Rename("thrust::binary_function", "std::binary_function", "functional"),
]
# THCAtomics.cuh and THCDeviceUtils.cuh are still there.
THC_HEADERS = {r"THC/THC(?!Atomics|DeviceUtils)\w*\.(h|cuh|hpp)|THC\.h": CONTEXT, r"TH/TH\.h": "ATen/ATen.h"}
TORCH_HEADERS = {
    r"ATen/cuda/CUDAGuard\.h": "c10/cuda/CUDAGuard.h",
    r"ATen/cuda/CUDAStream\.h": "c10/cuda/CUDAStream.h",
    r"ATen/CUDAGeneratorImpl\.h": "ATen/cuda/CUDAGeneratorImpl.h",
    r"torch/linalg\.h": "torch/torch.h",
}
CUDA_13_HEADERS = {
    r"nvToolsExt\.h": "nvtx3/nvToolsExt.h",
    r"cub/iterator/(counting|constant|transform)_input_iterator\.cuh": r"thrust/iterator/\1_iterator.h",
}


def with_moved_headers(text: str, moved: dict[str, str], own: Sequence[str]) -> str:
    edits = [
        (found.start(1) - 1, found.end(), f"<{old.expand(new)}>")
        for found in cxx.includes(text)
        for pattern, new in moved.items()
        if (old := re.fullmatch(pattern, found[1])) and not any(f"/{n}".endswith(f"/{old[0]}") for n in own)
    ]
    return cxx.edited(text, edits)


def respelled(tree: Tree, renames: list[Rename], moved: dict[str, str]) -> Files:
    renames = [each for each in renames if not cxx.defines(tree, each.name, but_as=each.new)]
    fragments, names, files = cxx.fragments(tree), tree.names(), {}
    for name, text in tree.matching(CXX).items():
        if LIBRARY_COPY.search(name):
            continue
        text, headers = with_moved_headers(text, moved, names), set()
        for each in (each for each in renames if each.name in text):
            before, text = text, cxx.substitute(text, each.lead + each.name + each.rest, each.new)
            if text != before and each.header and (tree.cuda or "cuda" not in each.header):
                headers.add(each.header)
        files[name] = text if name in fragments else cxx.with_headers(text, headers)
    return files


def without_bare_comparisons(tree: Tree) -> Files:
    has_glog = any(re.search(r"include\s*.(glog|dmlc|absl)/", text) for text in tree.matching(CXX).values())
    return {} if has_glog else respelled(tree, COMPARISONS, {})


def without_own_atomic_add(tree: Tree) -> Files:
    """Every GPU since 6.0 has the function that this loop of atomicCAS stood in for."""
    own = r"(__device__[\w\s]*\bdouble\s+)atomicAdd(\s*\(\s*double\s*\*[^{};]*\{[^}]*atomicCAS)"
    # Behind a test of the GPU, it may be the one that a sibling cell uses.
    texts = {name: text for name, text in tree.matching(CXX).items() if "__CUDA_ARCH__" not in text}
    return {name: cxx.substitute(text, own, r"\1unused_atomicAdd\2") for name, text in texts.items()}


def any_of(renames: list[Rename]) -> str:
    names = {each.name.rstrip(":").rpartition("::")[2] for each in renames}
    return rf"\b({'|'.join(sorted(names))})\b"


REWRITES = [
    Rewrite(
        "rewrite:thc",
        r"\bTHC?(/|[A-Z]|uda|ublas)",
        "THC, which torch has removed, was replaced with its successors in {files}",
        lambda tree: respelled(tree, THC, THC_HEADERS),
        is_evident=True,
    ),
    Rewrite(
        "rewrite:torch-names",
        "|".join([any_of(TORCH), "getCurrentCUDAStream", *TORCH_HEADERS]),
        "names that torch has removed, such as AT_CHECK, were replaced with their successors in {files}",
        lambda tree: respelled(tree, TORCH, TORCH_HEADERS),
        is_evident=True,
    ),
    Rewrite(
        "rewrite:check-macros",
        any_of(COMPARISONS),
        "CHECK_EQ and its kin became TORCH_CHECK_EQ and its kin in {files}",
        without_bare_comparisons,
    ),
    Rewrite(
        "rewrite:cuda-13-names",
        "|".join([any_of(CUDA_13), *CUDA_13_HEADERS]),
        "names that CUDA 13 has removed, such as cub::Max, were replaced with their successors in {files}",
        lambda tree: respelled(tree, CUDA_13, CUDA_13_HEADERS) if tree.cuda >= 13 else {},
        is_evident=True,
    ),
    Rewrite(
        "rewrite:atomic-add",
        r"atomicAdd\(double.*already been defined",
        "CUDA's own atomicAdd for double was used in place of the one in {files}",
        without_own_atomic_add,
    ),
]
