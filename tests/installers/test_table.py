"""The table in docs/reference/installers.md: a test for each row, run with each column's installer."""

import pytest

from installers.lab import INSTALL, NEW, OLD, REASON, pin


class Pip:
    """With --find-links and no client."""

    def __init__(self, lab):
        self.lab, self.flavour = lab, OLD
        self.user = self.new_user()

    def new_user(self):
        return self.lab.user(torch=("2.6.0", "12.4"))

    def options(self):
        page = f"{self.lab.url}/whl/torch-{self.flavour}/"
        return ["--only-binary", "kernels", "-f", page, "--no-binary", "torch"]

    def first_install(self):
        """The command, which may have to wait."""
        return ["pip", "install", *self.options(), "kernels"]

    def upgrade(self):
        self.flavour = NEW
        self.user.pip("install", pin(NEW))
        self.user.pip("uninstall", "--yes", "kernels")
        self.user.run(*self.first_install())

    def colleague_from_lock(self, wheel):
        """Returns the colleague and the command."""
        other = self.new_user()
        (other.folder / "lock.txt").write_text(f"kernels==1.0 --hash=sha256:{wheel['sha256']}\n")
        return other, ["pip", "install", *self.options(), "--require-hashes", "--no-deps", "-r", "lock.txt"]

    def install_plain(self, colleague):
        """Returns who has it now."""
        colleague.pip("install", *self.options(), "plain")
        return colleague


class PipWithClient(Pip):
    def new_user(self):
        user = super().new_user()
        user.pip("install", "--no-index", "--find-links", f"{self.lab.url}/client/", "wheelyard")
        user.client("use", self.lab.url)
        return user

    def options(self):
        return []

    def upgrade(self):
        self.user.pip("install", pin(NEW))
        self.user.client("sync")


class Project:
    tool, others = None, ()

    def __init__(self, lab):
        self.lab, self.user = lab, lab.project(self.tool, "kernels", pin(OLD), *self.others)

    def first_install(self):
        return self.user.use_line()

    def upgrade(self):
        self.user.edit(pin(OLD), pin(NEW))
        self.user.use()

    def colleague_from_lock(self, wheel):
        return self.user.colleague(), INSTALL[self.tool]

    def install_plain(self, colleague):
        self.user.run(self.tool, "add", "plain")
        return self.user


class Uv(Project):
    tool, others = "uv", ("plain",)

    def first_install(self):
        self.user.use()
        assert self.lab.queue() == [], "locking started a build"
        return ["uv", "sync"]

    def upgrade(self):
        self.user.edit(pin(OLD), pin(NEW))
        self.user.install()

    def colleague_from_lock(self, wheel):
        return self.user.colleague(), ["uv", "sync", "--locked"]

    def install_plain(self, colleague):
        colleague.install("--no-install-package", "kernels")
        return colleague


class Poetry(Project):
    tool = "poetry"


class Pdm(Project):
    tool = "pdm"


SLOW = [pytest.param(one, marks=pytest.mark.full) for one in (PipWithClient, Poetry, Pdm)]


@pytest.fixture(params=[Pip, Uv, *SLOW])
def way(request, lab):
    return request.param(lab)


def test_a_first_install(lab, way):
    lab.publish(OLD)
    lab.publish(NEW)
    way.user.run(*way.first_install())
    way.user.assert_fits(OLD)
    assert lab.queue() == []


def test_a_miss(lab, way):
    lab.publish(NEW)
    lab.play_build(way.user.start(*way.first_install()), OLD)
    way.user.assert_fits(OLD)


def test_a_failed_build(lab, way):
    lab.publish(NEW)
    output = lab.play_build(way.user.start(*way.first_install()), OLD, succeeds=False)
    assert REASON in output
    assert "Traceback" not in output
    assert (way.user.has("kernels"), way.user.journal()) == (False, [])


def test_a_torch_upgrade(lab, way):
    lab.publish(OLD)
    lab.publish(NEW)
    way.user.run(*way.first_install())
    way.upgrade()
    way.user.assert_fits(NEW)


def test_a_lock_file(lab, way):
    """uv's lock holds the version, and the others' hold the very wheel."""
    locked = lab.publish(OLD)
    way.user.run(*way.first_install())
    rebuilt = lab.publish(OLD)
    lab.publish(OLD, version="2.0")
    colleague, command = way.colleague_from_lock(locked)
    colleague.run(*command)
    colleague.assert_fits(OLD)
    assert colleague.built() == (rebuilt if isinstance(way, Uv) else locked)["built"]


def test_a_yard_that_is_down(lab, way):
    wheel = lab.publish(OLD)
    way.user.run(*way.first_install())
    colleague, command = way.colleague_from_lock(wheel)
    lab.go_down()
    assert "kernels" in colleague.fails(*command)
    assert (colleague.has("kernels"), colleague.journal()) == (False, [])
    assert way.install_plain(colleague).has("plain")
