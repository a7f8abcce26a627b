"""Measures what `python -m wheelyard use` adds to an ordinary interpreter's start. The target is 2 ms."""

import argparse
import compileall
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

CLIENT = Path(__file__).parents[1] / "client/wheelyard"
TARGET_MS = 2.0
SWITCH_ON = "from wheelyard import settings; settings.switch_on('http://127.0.0.1:8080', None, [])"


def make_environment(folder: Path) -> Path:
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/python*/site-packages")
    shutil.copytree(CLIENT, site / "wheelyard", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(site, quiet=1)  # as pip does
    return folder / "bin/python"


def start_ms(python: Path) -> float:
    began = time.perf_counter()
    subprocess.run([python, "-c", "pass"], check=True)
    return (time.perf_counter() - began) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=500, help="starts of each environment, in turn")
    pairs = parser.parse_args().pairs
    with tempfile.TemporaryDirectory() as folder:
        plain, using = make_environment(Path(folder, "plain")), make_environment(Path(folder, "using"))
        subprocess.run([using, "-c", SWITCH_ON], check=True)
        subprocess.run([using, "-c", "import sys; sys.modules['wheelyard.startup']"], check=True)
        times = [(start_ms(plain), start_ms(using)) for _ in range(pairs)]
    before = statistics.median(without for without, _ in times)
    added = statistics.median(with_pth - without for without, with_pth in times)
    print(f"Python {platform.python_version()}: starts in {before:.2f} ms; `use` adds {added:.2f} ms")
    return 0 if added <= TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())
