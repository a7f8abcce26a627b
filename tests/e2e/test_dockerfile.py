"""The manual's Dockerfile, in a real `docker build`."""

import re
import subprocess

import pytest

from support.builds import REPOSITORY
from support.environments import ARCH
from support.public_index import PublicIndex
from support.wheels import make_wheel

# It stands for the manual's base image, which is in a public registry.
BASE = """FROM wheelyard-steps
RUN apt-get update && apt-get install --yes --no-install-recommends python3-venv && python3 -m venv /opt/env
ARG PIP_INDEX_URL
ENV PATH=/opt/env/bin:$PATH
"""


def docker(*arguments, **options):
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, timeout=1800, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.full
@pytest.mark.docker
def test_an_image_gets_the_wheel_for_the_torch_that_it_installs(wheelyard):
    manual = (REPOSITORY / "docs/using-a-yard.md").read_text()
    lines = re.search(r"```dockerfile\nFROM .*?\n(.*?)```", manual, re.DOTALL).group(1)
    for flavour in ("2.6.0+cu124", "2.7.1+cu126"):
        files = {"causal_conv1d.py": f"FOR = {flavour!r}"}
        wheel = make_wheel(wheelyard.folder, "causal-conv1d", "1.7.0", "cp311", f"linux_{ARCH}", files)
        wheelyard.run("import", "--no-verify", "--torch", flavour, wheel)
    server = wheelyard.serve("--no-build")
    subprocess.run(["bash", REPOSITORY / "docker/make-image", "wheelyard-steps"], check=True)

    with PublicIndex() as index:
        arguments = [f"--build-arg=YARD={server.url}", f"--build-arg=PIP_INDEX_URL={index.url}/simple/"]
        image = docker("build", "--quiet", "--network=host", *arguments, "-", input=BASE + lines)
    try:
        code = "import causal_conv1d; print(causal_conv1d.FOR)"
        assert docker("run", "--rm", "--network=none", image, "python", "-c", code) == "2.6.0+cu124"
    finally:
        docker("rmi", "--no-prune", image)
