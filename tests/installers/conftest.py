import pytest

from installers.lab import Lab
from support.public_index import PublicIndex
from support.scheduler import FakeScheduler


@pytest.fixture
def lab(wheelyard, tmp_path_factory):
    with PublicIndex() as index, FakeScheduler(wheelyard.folder / "yard") as scheduler:
        yield Lab(wheelyard, scheduler, index, tmp_path_factory.getbasetemp())
