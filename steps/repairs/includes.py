"""Adds the headers that a file used to get through other headers. Pure."""

from __future__ import annotations

import re
from functools import partial

from repairs import cxx
from repairs.spellings import LIBRARY_COPY
from repairs.tree import CXX, Files, Rewrite, Tree

# Each header, with a pattern for what it declares.
STANDARD = {
    "cstdint": r"u?int(_least|_fast)?(8|16|32|64|ptr|max)_t|U?INT(8|16|32|64)_(MAX|MIN|C)|SIZE_MAX",
    "cfloat": r"(FLT|DBL)_(MAX|MIN|EPSILON)",
    "climits": r"U?(INT|LONG|LLONG|SHRT)_(MAX|MIN)|CHAR_BIT",
    "cassert": r"assert",
    "cstdio": r"(f|s|sn)?printf|stderr",
    "cstring": r"mem(cpy|set|cmp|move)|str(len|n?cmp|n?cpy)",
    "cstddef": r"std::(size_t|ptrdiff_t|byte)",
    "algorithm": r"std::((stable_)?sort|(min|max)(_element)?|(find|copy|count|remove)(_if)?|fill(_n)?|clamp"
    r"|transform|reverse|unique|(all|any|none)_of|(lower|upper)_bound|for_each|nth_element|shuffle)",
    "numeric": r"std::(accumulate|iota|partial_sum|inner_product|gcd)",
    "limits": r"std::numeric_limits",
    "stdexcept": r"std::((runtime|logic|length|domain|overflow)_error|invalid_argument|out_of_range)",
    "iostream": r"std::(cout|cerr|endl)",
    "sstream": r"std::[io]?stringstream",
    "fstream": r"std::[io]?fstream",
    "iomanip": r"std::set(w|precision|fill)",
    "memory": r"std::((unique|shared|weak)_ptr|make_(unique|shared))",
    "functional": r"std::(function|bind)",
    "utility": r"std::(exchange|pair|make_pair)",
    "mutex": r"std::(mutex|lock_guard|unique_lock|call_once)",
    "thread": r"std::(this_)?thread",
    "string": r"std::(to_)?string",
    "tuple": r"std::(tuple|make_tuple|tie)",
    **{name: f"std::{name}" for name in ("array", "vector", "map", "set", "optional", "atomic", "chrono")},
    **{name: f"std::{name}" for name in ("unordered_map", "unordered_set", "queue", "deque", "variant")},
}
IN_THRUST = {
    "sort": r"(stable_)?sort(_by_key)?|is_sorted",
    "unique": r"unique(_copy|_by_key|_count|_by_key_copy)?",
    "reduce": r"reduce(_by_key)?",
    "scan": r"(in|ex)clusive_scan(_by_key)?",
    "extrema": r"(min|max|minmax)_element|min|max",
    "execution_policy": r"device|host|seq|cuda::par",
    "binary_search": r"(lower|upper)_bound|binary_search",
    "tuple": r"tuple|make_tuple|tie|get",
    "pair": r"pair|make_pair",
    "device_ptr": r"device_ptr|device_pointer_cast",
    "memory": r"raw_pointer_cast",
    "functional": r"plus|minus|multiplies|maximum|minimum|greater|less|equal_to",
    "logical": r"(all|any|none)_of",
    "remove": r"remove(_copy)?(_if)?",
    "set_operations": r"set_(difference|intersection|union)(_by_key)?",
    **{
        name: f"{name}(_if|_n)?"
        for name in ("copy", "count", "fill", "find", "for_each", "gather", "scatter")
    },
    **{name: name for name in ("sequence", "transform", "transform_reduce", "device_vector", "host_vector")},
    **{name: name for name in ("distance", "swap", "reverse", "adjacent_difference", "partition", "complex")},
    **{
        f"iterator/{kind}_iterator": f"(make_)?{kind}_iterator"
        for kind in ("constant", "counting", "discard", "permutation", "reverse", "transform", "zip")
    },
}
THRUST = {f"thrust/{name}.h": f"thrust::({pattern})" for name, pattern in IN_THRUST.items()}
TORCH = {
    "ATen/cuda/CUDAContext.h": r"(at|c10)::cuda::get(Current|Default)"
    r"(CUDAStream|DeviceProperties|CUDABlasHandle)|AT_CUDA_CHECK",
    "c10/cuda/CUDAGuard.h": r"(at|c10)::cuda::(Optional)?CUDA(Stream)?Guard",
    "c10/cuda/CUDAException.h": r"C10_CUDA_(CHECK|KERNEL_LAUNCH_CHECK)",
    "ATen/cuda/Atomic.cuh": r"gpuAtomicAdd(NoReturn)?",
    "ATen/AccumulateType.h": r"at::acc_type",
    "ATen/ceil_div.h": r"at::ceil_div",
}
NAME = re.compile(r"(?<![\w.>])[\w:]+")  # and no member
UNDECLARED = (
    r"(?=.*(is undefined|not (been )?declared|not name a|no member|not a member|not a template"
    r"|incomplete type|no arguments to))"
)


def with_missing(table: dict[str, str], tree: Tree) -> Files:
    uses = {
        header: re.compile(rf"\b({pattern})\b")
        for header, pattern in table.items()
        if tree.cuda or "cuda" not in header
    }
    fragments, files = cxx.fragments(tree), {}
    for name, text in tree.matching(CXX).items():
        if name not in fragments and not LIBRARY_COPY.search(name):
            code = " ".join(set(NAME.findall(cxx.code_of(text))))
            files[name] = cxx.with_headers(text, [header for header, use in uses.items() if use.search(code)])
    return files


def rewrite(name: str, whose: str, table: dict[str, str]) -> Rewrite:
    """A compiler names the member apart from its namespace."""
    members = (re.sub(r"^(\w+|\(at\|c10\))::(cuda::)?", "", pattern) for pattern in table.values())
    symptom = UNDECLARED + "(?=.*thrust)" * (table is THRUST) + rf".*[\"'‘:]({'|'.join(members)})[\"'’<]"
    note = whose + " headers that it uses without including them were added to {files}"
    return Rewrite(f"include:{name}", f"^{symptom}", note, partial(with_missing, table))


REWRITES = [
    rewrite("standard", "the standard", STANDARD),
    rewrite("thrust", "Thrust's", THRUST),
    rewrite("torch", "torch's", TORCH),
]
