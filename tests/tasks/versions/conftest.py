import pytest

from support.versions import Versions


@pytest.fixture
def site(tmp_path):
    return Versions(tmp_path / "site")
