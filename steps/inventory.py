"""Lists what a layer holds, with the SHA-256 of the archive that each package came in, for provenance."""

from __future__ import annotations

import email
import itertools
import json
import re
import subprocess
import urllib.parse
from pathlib import Path

import tomllib

from step import Json, say


def conda_packages(root: Path) -> list[Json]:
    records = (json.loads(path.read_text()) for path in sorted(root.glob("conda-meta/*.json")))
    return [
        {"kind": "conda", "name": record["name"], "version": record["version"]}
        | {"file": record.get("fn") or "", "sha256": record.get("sha256") or ""}
        for record in records
    ]


def tags_of(filename: str) -> set[str]:
    parts = (part.split(".") for part in filename.removesuffix(".whl").split("-")[-3:])
    return {"-".join(tag) for tag in itertools.product(*parts)}


def installed_archive(info: Path, offered: list[Json]) -> Json:
    """Of a release's wheels, the one that `info` came from. Empty where that cannot be told."""
    archives = [
        {
            "file": urllib.parse.unquote((wheel.get("url") or wheel["path"]).rpartition("/")[2]),
            "sha256": wheel.get("hashes", {}).get("sha256", ""),
        }
        for wheel in offered
    ]
    if len(archives) > 1:
        tags = set(email.message_from_bytes((info / "WHEEL").read_bytes()).get_all("Tag", []))
        archives = [archive for archive in archives if tags_of(archive["file"]) == tags]
    return archives[0] if len(archives) == 1 else {}


def python_packages(root: Path, base: Path | None, resolver: list[str], local: Json) -> list[Json]:
    """Those that uv has added to the base. It keeps no hashes, so `resolver` asks the index for them."""
    added = {}
    for info in sorted(root.glob("site/*.dist-info")):
        installer = info / "INSTALLER"
        inherited = base is not None and (base / "site" / info.name).exists()
        if not inherited and installer.exists() and installer.read_text().strip() == "uv":
            name, _, version = info.stem.partition("-")
            added[re.sub(r"[-_.]+", "-", name).lower()] = version, info
    if not added:
        return []

    pins = "".join(f"{name}=={version}\n" for name, (version, _) in added.items() if name not in local)
    command = [*resolver, "--quiet", "--no-deps", "--format", "pylock.toml", "-"]
    done = subprocess.run(command, input=pins, capture_output=True, text=True)
    if done.returncode != 0:
        say(f"the provenance will lack the hashes of this layer's Python packages: {done.stderr.strip()}")
    offered = {
        lock["name"]: lock.get("wheels", []) for lock in tomllib.loads(done.stdout).get("packages", [])
    }
    return [
        {"kind": "pypi", "name": name, "version": version}
        | (local.get(name) or installed_archive(info, offered.get(name, [])))
        for name, (version, info) in added.items()
    ]
