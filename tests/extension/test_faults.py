"""A build that is cut short says so where it can, and the next one is right."""

import sys

import pytest

from support import faults

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and rights")

MOVES = {f"old/{number}": "a" for number in range(10)}


@pytest.fixture
def site(project):
    return project.pages("a", "b").moves(MOVES)


def assert_next_build_is_right(project):
    assert project.build().files() == project.build(out="clean").files()


@pytest.mark.parametrize("moves_afterwards", [MOVES, {}])
def test_killed_while_it_writes_pages(site, moves_afterwards):
    killed = site.build(prepare=faults.killed_at_the_fifth_page, strict=False)
    assert killed.status == -9
    assert killed.read("old/4.html") == ""
    assert_next_build_is_right(site.moves(moves_afterwards))


def test_killed_while_it_replaces_a_file(site):
    site.build()
    site.moves(dict.fromkeys(MOVES, "b"))
    killed = site.build(prepare=faults.killed_before_a_file_is_put_in_place, strict=False)
    assert (killed.status, killed.refresh("old/0.html")) == (-9, "../a.html")
    assert_next_build_is_right(site)


def test_a_full_disk(site):
    built = site.build(prepare=faults.disk_full_at_the_fifth_page, strict=False)
    assert (built.status, len(built.warnings)) == (1, 1)
    assert "old/4.html: no space left on device" in built.warnings[0]
    assert not built.has("old/4.html")
    assert_next_build_is_right(site)


def test_a_read_only_folder(site):
    folder = site.build().out / "old"
    folder.chmod(0o555)
    site.moves({"old/new": "b"})
    built = site.build(prepare=faults.without_the_rights_of_root, strict=False)
    folder.chmod(0o755)
    assert (built.status, len(built.warnings)) == (1, 1)
    assert "permission denied" in built.warnings[0]
    assert_next_build_is_right(site)
