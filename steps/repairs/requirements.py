"""What a build imports without declaring it. Pure."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from repairs.tree import Tree
from step import Json

# The only names that are fetched for a source that the yard does not know yet.
HELPERS = {
    "Cython": "cython",
    "skbuild": "scikit-build",
    "yaml": "pyyaml",
    "git": "gitpython",
    "cpuinfo": "py-cpuinfo",
    **{name: name for name in ("pybind11", "nanobind", "cffi", "cmake", "toml", "tomli", "requests", "six")},
    **{name: name for name in ("setuptools_scm", "setuptools_rust", "scikit_build_core", "versioneer")},
    **{name: name for name in ("pkgconfig", "jinja2", "pbr")},
}
OTHER_NAMES = {
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "pynvml": "nvidia-ml-py",
    "attr": "attrs",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "OpenGL": "pyopengl",
    "tvm_ffi": "apache-tvm-ffi",
}
# Whoever has these names on an index, it is not what the build means.
NO_DISTRIBUTION = re.compile(
    r"torch|pkg_resources|distutils|imp|cgi|pipes|ConfigParser|StringIO|urllib2|commands|google|nvidia|cuda"
    r"|src|lib|utils?|tools|common|config|build(_\w+)?|setup(_\w+)?|version|_\w*|\w+_(cuda|ext|C)"
)
MISSING = re.compile(r"No module named '([A-Za-z_]\w*)'")


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def parse(text: str) -> ast.Module:
    try:
        return ast.parse(text.encode("latin-1"))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def always_imported(script: str) -> list[str]:
    modules = []
    for statement in parse(script).body:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            modules.append(statement.module)
    return [module.partition(".")[0] for module in modules]


def is_in_source(tree: Tree, module: str) -> bool:
    """As a file, a folder, or an extension that is still to be compiled."""
    paths = map(PurePosixPath, tree.names())
    sources = (path for path in paths if path.suffix in (".py", ".pyx", ".so"))
    extension = rf"""Extension\(\s*(name\s*=\s*)?['"]{module}['".]"""
    return any(module in path.with_suffix("").parts for path in sources) or bool(
        re.search(extension, tree.texts.get(tree.at("setup.py"), ""))
    )


def repair_for(module: str, tree: Tree, request: Json) -> str | None:
    if {tree.at(f"{module}.py"), tree.at(f"{module}/__init__.py")} & tree.texts.keys():
        return "python-path:project"
    # A helper's name is also that of many a folder, such as cmake/ or a vendored pybind11/.
    name = normal(HELPERS.get(module) or OTHER_NAMES.get(module, module))
    is_own = normal(module) in request["own_packages"]
    is_foreign = module in HELPERS or not (NO_DISTRIBUTION.fullmatch(module) or is_in_source(tree, module))
    if request["only_metadata"]:
        if module in HELPERS and not is_own:
            return f"requires:{name}"
        return None if module in ("torch", "imp", "pkg_resources", "distutils") else f"stand-in:{module}"
    if request["name"] in (name, normal(module)):
        return None
    if is_own and not is_in_source(tree, module):
        return f"requires:{normal(module)}"
    # What the package declares for run time says which release it means, or that it is on no index.
    for text in (text for text in request["requires"] if ";" not in text):
        if is_foreign and normal(re.split(r"[^\w.-]", text)[0]) == name:
            return f"requires:{text}"
    return f"requires:{name}" if is_foreign else None


def needed(errors: str, tree: Tree, request: Json, installed: Collection[str]) -> list[str]:
    """For the module that the build missed, and for those that setup.py would miss next."""
    missed = MISSING.findall(errors)[-1:]
    if not missed or missed[0] in installed:
        return []
    later = always_imported(tree.texts.get(tree.at("setup.py"), ""))
    repairs = [repair_for(module, tree, request) for module in [*missed, *later] if module not in installed]
    return [each for each in repairs[:1] if each] + [
        each for each in repairs[1:] if each and not each.startswith("python-path:")
    ]
