"""`use URL --project` and `use --off --project`."""

from __future__ import annotations

from pathlib import Path

from .. import settings
from ..login import Login, find_login
from ..messages import BadInput, Stop, Unreachable
from ..yard import Yard, parse_yard_url
from . import one_torch, pdm, poetry, uv
from .layout import Project, find_project
from .lock import named_torch
from .programs import open_program

_FOR_ONE_TORCH: dict[str, one_torch.Tool] = {"poetry": poetry, "pdm": pdm}


def set_up(address: str | None, tool: str | None, torch: str | None) -> int:
    target = named_torch(torch) if torch else None
    project = find_project(Path.cwd(), tool)
    yard = _yard(address, project)
    with open_program(project.tool, project.folder, yard) as program:
        try:
            if project.tool == "uv":
                choice = uv.set_up(project, program, yard, target)
            else:
                choice = one_torch.set_up(project, _FOR_ONE_TORCH[project.tool], program, yard, target)
        except Unreachable as error:
            raise Stop(f"{error} The project was not changed.") from error
    print(f"{project.file} now takes these from {yard.url}: {', '.join(choice.forks) or 'nothing yet'}.")
    if choice.kept:
        print(f"These keep the source that the project gives them: {', '.join(choice.kept)}.")
    if project.tool == "uv":
        print("Run `uv sync`. It gets the wheels for the locked torch, and waits for any that must be built.")
        print("A colleague whose .venv is older than these settings must run this command once too.")
    else:
        print("Run this command again after you change torch, or add one of these packages.")
    if yard.login:
        print(
            f"The project holds no token. Each user puts one in ~/.netrc: "
            f"machine {yard.host} login token password TOKEN"
        )
    return 0


def take_out(tool: str | None) -> int:
    project = find_project(Path.cwd(), tool)
    was_on = project.yard_url() is not None
    (uv if project.tool == "uv" else _FOR_ONE_TORCH[project.tool]).take_out(project)
    if was_on:
        print(f"{project.file} no longer uses a yard. Run `{project.tool} lock`.")
    else:
        print(f"{project.file} was not set to use a yard.")
    return 0


def _yard(address: str | None, project: Project) -> Yard:
    """The one that was named, else the project's, else this environment's."""
    if address := address or project.yard_url():
        url = parse_yard_url(address)
        yard = Yard(url, find_login(url, Login.in_address(address)))
    elif current := settings.load():
        yard = current.yard
    else:
        raise BadInput(f"{project.file} names no yard yet. Give its address, as in `use URL --project`.")
    return yard
