"""A locked file stops no other write, and the next run finishes the work."""

from functools import partial

import pytest

from support import faults
from support.folder import OLD
from support.versions import Versions

BEFORE = """\
changed a
dropped a
a#old a#one
_static/changed.pdf _static/a.pdf
_static/dropped.pdf _static/a.pdf
"""
AFTER = """\
added b
changed b
a#old a#two
_static/changed.pdf _static/b.pdf
"""


@pytest.fixture
def changed(project):
    project.page("a", sections=["One", "Two"]).pages("b")
    project.write("_static/a.pdf", "A").write("_static/b.pdf", "B")
    project.configure(
        html_static_path=["_static"],
        html_baseurl="https://example.org/",
        compiler_links_server_files=["netlify"],
        compiler_links_not_found=True,
    )
    project.moves(BEFORE).build()
    return project.moves(AFTER)


@pytest.mark.parametrize(
    ("file", "for_reading"),
    [
        *(
            (file, False)
            for file in (
                "added.html",
                "changed.html",
                "dropped.html",
                "a.html",
                "_static/changed.pdf",
                "_static/dropped.pdf",
                "_redirects",
                "objects.inv",
            )
        ),
        *((file, True) for file in ("dropped.html", "_static/changed.pdf", "_static/dropped.pdf")),
    ],
)
def test_the_build_writes_all_else(changed, file, for_reading):
    lock = partial(faults.locked, f"html/{file}", for_reading=for_reading)
    built, clean = changed.build(prepare=lock, strict=False), changed.build(out="clean").files()
    assert (built.status, len(built.warnings)) == (1, 1)
    assert f"{file}: permission denied; close any program" in built.warnings[0]
    differing = {name for name, _ in built.files().items() ^ clean.items()}
    assert differing - {"compiler-links.json"} == {file}
    assert changed.build().files() == clean


@pytest.mark.parametrize("afterwards", [AFTER, BEFORE, ""])
def test_pages_written_while_the_record_is_locked_stay_ours(changed, afterwards):
    built = changed.build(prepare=partial(faults.locked, "compiler-links.json"), strict=False)
    assert (built.status, len(built.warnings), built.refresh("added.html")) == (1, 1, "b.html")
    changed.moves(afterwards)
    assert changed.build().files() == changed.build(out="clean").files()


@pytest.mark.parametrize("command", ["fix", "canonical", "versions"])
def test_a_command_writes_all_else(tmp_path, monkeypatch, command):
    def run(site):
        return site.run("fix", ".") if command == "fix" else getattr(site, command)()

    def files(site):
        return {(p.relative_to(site.path).as_posix(), c) for p, c in site.snapshot().items()}

    site, free = Versions(tmp_path / "site"), Versions(tmp_path / "free")
    for each in (site, free):
        each.version("1.0", "a", "b").version("stable", "c", "d", a="c.html", b="d.html")
        each.write("a.md", OLD), each.write("b.md", OLD)
    file = {"fix": "a.md", "canonical": "1.0/a.html", "versions": "1.0/c.html"}[command]
    assert run(free).status == 0
    with monkeypatch.context() as patches:
        faults.locked(file, patch=patches.setattr)
        ran = run(site)
    assert (ran.status, ran.stdout.count("close any program that has it open")) == (2, 1)
    assert {name for name, _ in files(site) ^ files(free)} == {file}
    assert (run(site).status, files(site)) == (0, files(free))
