"""Research projects in local repositories, and an index beside the real one that notes what it is asked."""

import io
import tarfile

from support.builds import commit_all, write_package

# Without torch, each of these packages builds in seconds.
MATRIX = """\
# The lab's yard.
axes: {torch: [2.6], python: [3.12]}
gpus: [9.0]
recipes: recipes.yaml
packages: []  # `add` fills this
"""


def begin_matrix(wheelyard, top=""):
    (wheelyard.folder / "recipes.yaml").write_text("default: {links_torch: false}\n")
    wheelyard.write_matrix(top + MATRIX)


def repository(folder, name, needs=(), **options):
    """Returns its URL, as pip takes it."""
    commit_all(write_package(folder, name, setup_arguments=f"install_requires={list(needs)}", **options))
    return f"git+file://{folder}"


def source_release(name, version, before_setup=""):
    """Of a package that is plain Python. Returns its file name and its bytes."""
    setup = f"{before_setup}\nfrom setuptools import setup\n"
    setup += f"setup(name='{name}', version='{version}', py_modules=['{name}'])"
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in {"setup.py": setup, f"{name}.py": f"VERSION = '{version}'"}.items():
            member = tarfile.TarInfo(f"{name}-{version}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-{version}.tar.gz", buffer.getvalue()
