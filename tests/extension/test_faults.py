"""A build or a command that is cut short says so where it can, and the next one is right."""

import shutil
import sys
from functools import partial
from itertools import count

import pytest

from support import faults
from support.command import run, run_prepared
from support.folder import OLD, Folder
from support.repository import rst
from support.versions import BASE, Versions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and rights")

MOVES = {f"old/{number}": "a" for number in range(10)}
BEFORE = """\
changed a
py:changed https://example.com/one
_static/changed.pdf _static/a.pdf
_static/dropped.pdf _static/a.pdf
"""
AFTER = """\
changed b
py:changed https://example.com/two
_static/changed.pdf _static/b.pdf
"""
each_fault = pytest.mark.parametrize("fault", [faults.kill, faults.fill_disk])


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


def at_each_step(fault, folder, attempt):
    """Each result of `attempt(prepare)`, cut short at another write, with the file that was hit.

    Each starts from the `folder` as it is now.
    """
    start, log = folder.with_name("start"), folder.with_name("hit")
    shutil.copytree(folder, start)
    for number in count():
        log.unlink(missing_ok=True)
        result = attempt(partial(faults.at_step, number, fault, log))
        if not log.exists():
            assert (result.status, number > 0) == (0, True)
            return
        yield result, log.read_text()
        shutil.rmtree(folder)
        shutil.copytree(start, folder)


@each_fault
@pytest.mark.parametrize(
    ("before", "cut_short", "after"),
    [(None, BEFORE, None), (BEFORE, AFTER, AFTER), (BEFORE, None, BEFORE)],
    ids=["added", "changed", "removed"],
)
def test_a_build_at_any_write(project, fault, before, cut_short, after):
    """Copies, both kinds of redirect page, `_moved/`, objects.inv, the 404 page and the rules."""

    def use(moves):
        return project.moves(moves or "").configure(
            compiler_links_not_found=bool(moves),
            compiler_links_legacy_layouts=["dirhtml"] * bool(moves),
            compiler_links_server_files=["netlify"] * bool(moves),
        )

    project.pages("a", "b").write("_static/a.pdf", "A").write("_static/b.pdf", "B")
    project.configure(html_static_path=["_static"], html_baseurl=BASE, html_use_index=False)
    own = {"notes.txt": b"Mine", "_static/mine.pdf": b"Mine", "a/mine.html": b"Mine"}
    for file, content in own.items():
        Folder(project.root / "html").write(file, content)
        Folder(project.root / "clean").write(file, content)
    clean = use(after).build(out="clean").files()
    if before:
        use(before).build()
    for built, hit in at_each_step(
        fault, project.root, lambda prepare: use(cut_short).build(prepare=prepare, strict=False)
    ):
        if fault is faults.kill:
            assert built.status == -9
        elif ".doctrees" not in hit:  # Without what is saved there, a build only does more work.
            assert (built.status, len(built.warnings)) == (1, 1), hit
            assert "no space left on device" in built.warnings[0]
        assert use(after).build().files() == clean, hit


def assert_command_recovers(fault, folder, *arguments):
    """Each file is wholly old or wholly new, and the next run ends as an unhindered one does."""
    start = Folder(folder).snapshot()
    results = []
    for ran, _ in at_each_step(
        fault, folder, lambda prepare: run_prepared(prepare, *arguments, cwd=folder)
    ):
        assert ran.status == (-9 if fault is faults.kill else 2)
        assert fault is faults.kill or "no space left on device" in ran.stdout + ran.stderr
        halfway = Folder(folder).snapshot()
        assert run(*arguments, cwd=folder).status == 0
        results.append((halfway, Folder(folder).snapshot()))
    end = Folder(folder).snapshot()
    for halfway, finished in results:
        assert finished == end
        assert all(halfway.get(file) in (start.get(file), end.get(file)) for file in start | end)


@each_fault
@pytest.mark.parametrize("is_first", [True, False])
def test_versions_at_any_write(tmp_path, fault, is_first):
    """The redirect pages, the 404 page and its table, the rules and the manifest."""
    site = Versions(tmp_path / "site").version("1.0", "a", "b")
    site.version("2.0", "c", "d", a="c.html", b="d.html").write("_redirects", "/mine /own 302\n")
    arguments = "versions", ".", "--base-url", BASE, "--server-files", "netlify"
    if not is_first:
        assert site.run(*arguments).status == 0
        shutil.rmtree(site.path / "2.0")
        site.version("2.0", "c", "e", a="e.html", b="c.html")
    assert_command_recovers(fault, site.path, *arguments)
    assert "/mine /own 302\n" in site.read("_redirects")
    assert {path.name for path in site.path.glob("1.0/[cde].html")} == {
        "c.html",
        "d.html" if is_first else "e.html",
    }


@each_fault
@pytest.mark.parametrize("own", [None, "# Mine\nolder index\n"])
def test_history_at_any_write(repo, fault, own):
    repo.commit({"old.rst": rst("Setup")}).move("old.rst", "new.rst").commit()
    repo.write({"moves.txt": own} if own else {})
    assert_command_recovers(fault, repo.root, "history", "docs", "--write", "docs/moves.txt")
    assert (repo.root / "docs/moves.txt").read_text() == f"{own or ''}old new\n"


@each_fault
@pytest.mark.parametrize("arguments", [["fix", "."], ["canonical", ".", "--base-url", BASE]])
def test_an_edit_in_place_at_any_write(tmp_path, fault, arguments):
    site = Versions(tmp_path / "site").version("1.0", "a").version("stable", "a")
    site.write("#1.md", OLD), site.write("post.md", OLD)
    assert_command_recovers(fault, site.path, *arguments)
