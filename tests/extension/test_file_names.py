"""Old names that some file systems cannot take."""

import sys

import pytest

from support import faults

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names")

REFUSED = ["aux", "x/NUL", "com1/a", "a:b", "dot./a", "API", "Guide/old", "twin"]
FINE = ["Twin", "auxiliary", "guide/older", "a.b"]


@pytest.fixture
def site(project):
    project.pages("api", "guide/setup")
    return project.moves(dict.fromkeys([*REFUSED, *FINE], "api"))


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_linux_takes_them_all(site, builder):
    assert site.build(builder=builder).record["redirects"] == sorted([*REFUSED, *FINE])


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_elsewhere_each_has_a_warning_and_no_file(site, builder):
    for _ in range(2):
        prepare = faults.on_a_file_system_like_windows
        built = site.build(builder=builder, prepare=prepare, strict=False)
        assert built.codes == ["invalid"] * len(REFUSED)
        assert all(f"'{name}' gets no redirect page: this file" in built.log for name in REFUSED)
        assert built.record["redirects"] == sorted(FINE)
        assert [path.name for path in built.out.glob(".compiler-links*")] == []
