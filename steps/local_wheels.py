"""Tells uv which packages no index may supply, and reads from its failure which wheel it lacks. Pure."""

from __future__ import annotations

import re

import places
from step import Json

NOWHERE = "/withheld"
WITHHELD = re.compile(rf"{NOWHERE}/(\w+)-0-")
WHEELS_REQUIRED = re.compile(r"Wheels are required for `([\w.-]+)`")
BOUND = r"(?:[<>]=?|[=!~]=)[\w.*+!]*[\w*]"


def constraints(request: Json) -> str:
    """Unlike an override, a constraint leaves a requirement its range and its extras."""
    wheels = request["local_wheels"].items()
    return "".join(f"{name} @ file://{places.SOURCE}/{wheel['file']}\n" for name, wheel in wheels)


def overrides(request: Json) -> str:
    """A withheld package is a file that is not there, so uv fails if it needs one, and asks nobody."""
    names = sorted(set(request["withheld"]) - set(request["local_wheels"]) - {request["left_out"]})
    lines = [f"{name} @ file://{NOWHERE}/{name.replace('-', '_')}-0-py3-none-any.whl" for name in names]
    if request["left_out"]:
        lines.append(f"{request['left_out']} ; sys_platform == 'none'")
    return "".join(line + "\n" for line in lines)


def lacking_wheel(output: str) -> Json:
    """The package, and the versions that would do, if uv names them."""
    if withheld := WITHHELD.search(output):
        return {"lacks": withheld[1]}
    text = " ".join(output.split())
    source_only = WHEELS_REQUIRED.search(text)
    if not source_only:
        return {}
    name = re.escape(source_only[1])
    without_wheels = re.findall(rf"{name}({BOUND}(?:, ?{BOUND})*) ha(?:s|ve) no usable wheels", text)
    return {"lacks": source_only[1], "lacks_range": "".join(without_wheels[-1:])}
