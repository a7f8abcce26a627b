"""Chooses the GPU targets of one call of nvcc, from those that it asks for and the cell's GPUs. Pure.

Targets are narrowed freely and widened with care: see "GPU targets" in docs/reference/builds.md.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

GENCODE = {"-gencode", "--generate-code"}
ARCH = {"-arch", "--gpu-architecture"}
CODE = {"-code", "--gpu-code"}
OPTIONS = GENCODE | ARCH | CODE
NAME = re.compile(r"\b(sm|compute|lto)_(\d+[af]?)\b")
JETSONS = {53, 62, 72, 87, 101}

Rules = dict[str, Any]


def number(code: str) -> int:
    return int(code.rstrip("af"))


class Target(NamedTuple):
    virtual: str  # what the source is compiled as: "80" for compute_80
    code: str
    is_ptx: bool = False

    @property
    def is_plain(self) -> bool:
        return (self.virtual + self.code).isdigit()

    def runs_on(self, device: int) -> bool:
        """As core/torch/gpu_coverage.cpp has it."""
        own = number(self.code)
        if own == device or (self.is_ptx and self.is_plain):
            return own <= device
        is_family = own // 10 == device // 10 and own < device and JETSONS.isdisjoint((own, device))
        return is_family and not self.code.endswith("a")

    def flag(self) -> str:
        return f"-gencode=arch=compute_{self.virtual},code={'compute' if self.is_ptx else 'sm'}_{self.code}"

    def __str__(self) -> str:
        return re.sub(r"(\d[af]?)$", r".\1", self.code) + " PTX" * self.is_ptx


def order(target: Target) -> tuple[int, int, Target]:
    return number(target.code), number(target.virtual), target


def values_of(options: set[str], arguments: list[str]) -> list[str]:
    pairs = zip(arguments, [*arguments[1:], ""])
    return [
        word.partition("=")[2] or following for word, following in pairs if word.partition("=")[0] in options
    ]


def cell_targets(rules: Rules) -> list[Target]:
    return [Target(gpu["code"], gpu["code"]) for gpu in rules["gpus"]]


def asked_for(arguments: list[str], rules: Rules) -> list[Target] | None:
    """None for what is better left to nvcc: a mistake, or code for link-time optimisation."""
    pairs = [
        ("".join(re.findall(r"arch=(\w+)", value)), re.sub(r"arch=\w+", "", value))
        for value in values_of(GENCODE, arguments)
    ]
    targets: list[Target] = []
    for arch in values_of(ARCH, arguments)[-1:]:
        if arch == "native":
            targets += cell_targets(rules)
        elif arch in ("all", "all-major"):
            codes = [code for code in rules["known_gpus"] if code.isdigit()]
            codes = [code for code in codes if arch == "all" or code.endswith("0") or code == codes[0]]
            targets += [*(Target(code, code) for code in codes), Target(codes[-1], codes[-1], True)]
        else:
            virtual = arch.replace("sm_", "compute_")
            pairs.append((virtual, ",".join(values_of(CODE, arguments) or [arch, virtual])))
    for arch, text in pairs:
        name, found = NAME.fullmatch(arch), NAME.findall(text)
        if name is None or not found or any(kind == "lto" for kind, _ in found):
            return None
        targets += [Target(name[2], code, kind == "compute") for kind, code in found]
    return targets


@dataclass
class Choice:
    own: list[Target]  # all that the file asked for and this toolkit has
    kept: set[Target] = field(default_factory=set)
    # Each target that it did not ask for, with any of its own that would have to serve in its place.
    added: dict[Target, set[Target]] = field(default_factory=dict)

    def targets(self, taken_back: Iterable[Target] = ()) -> list[Target]:
        chosen = self.kept | self.added.keys()
        for target in taken_back:
            chosen = (chosen - {target}) | self.added[target]
        lowest = [target for target in self.own if target.virtual == min(self.own, key=order).virtual]
        return sorted(chosen or lowest, key=order)


def best(targets: Iterable[Target]) -> set[Target]:
    return set(sorted(targets, key=order)[-1:])


def serve(choice: Choice, gpu: dict[str, Any], may_add: bool, is_free: bool) -> None:
    code, device = gpu["code"], number(gpu["code"])
    running = [target for target in choice.own if target.runs_on(device)]
    machine = best(target for target in running if target.is_plain and not target.is_ptx)
    ptx = best(target for target in running if target.is_plain and target.is_ptx)
    suffixed = [target for target in running if not target.is_plain]

    is_served = bool(machine or suffixed) if code.isdigit() else any(each.code == code for each in suffixed)
    if is_served or not may_add:
        choice.kept |= machine
    else:
        # Its own PTX would run there, so the machine code is made from that PTX, as the driver would make it.
        source = max(ptx).virtual if ptx and code.isdigit() and not is_free else code
        choice.added[Target(source, code)] = machine or ptx
    if not gpu["ptx"]:
        return
    # Beside an `a` or `f` target, plain code is often a stub, which later GPUs should not get.
    virtual = max(machine).virtual if machine else str(device)
    wanted = Target(virtual, virtual, True)
    if wanted in choice.own or suffixed or not may_add or (ptx and not is_free):
        choice.kept |= ptx
    else:
        choice.added[wanted] = ptx


def choose(asked: list[Target], rules: Rules) -> Choice | None:
    """None if the call stays as it is."""
    known = rules["known_gpus"]
    default = "52" if "52" in known else known[0]
    listed = asked or [Target(default, default), Target(default, default, True)]
    own = [target for target in listed if target.virtual in known and target.code in known]
    if not own and max(number(target.code) for target in listed) > number(known[0]):
        return None  # nvcc refuses it, which may be what a probe wants to know
    choice = Choice(own, {target for target in own if not target.is_plain})
    lowest = min((number(target.virtual) for target in listed if target.is_plain), default=None)
    is_free = not asked or rules["force_gpus"]
    for gpu in rules["gpus"]:
        is_above = lowest is not None and lowest <= number(gpu["code"])
        serve(choice, gpu, may_add=is_above or is_free, is_free=is_free)
    return choice
