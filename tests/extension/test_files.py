"""Moves of files: the copy at the old path, through every change, and the commands that follow."""

import json
import os
import shutil
from functools import partial

import pytest

from sphinx_compiler_links.moves.layout import download_of
from support import command, faults
from support.web_servers import HOSTS, ask, deployed

BASE = "https://docs.example.org/v1/"
GUIDE, MANUAL = "_static/guide.pdf", "_static/manual.pdf"


@pytest.fixture
def site(project):
    project.write("static/manual.pdf", "manual").write("extra/data.csv", "1,2")
    project.configure(html_static_path=["static"], html_extra_path=["extra"], html_baseurl=BASE)
    return project.moves({GUIDE: MANUAL})


def assert_as_clean(project, built):
    clean = project.build(out="clean")
    assert built.record == clean.record
    assert all(built.read(file) == clean.read(file) for file in clean.record.get("copies", ()))


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_each_kind_of_file_gets_a_copy_and_nothing_else(site, builder):
    site.write("static/new/a b.css", "css").write("static/new/demo.html", "<p>demo")
    site.write("code/run.py", "py").write("code/demo.ipynb", "{}").write("pic.png", "png")
    site.write("extra/notes/read.md", "md")
    site.page("api", ":download:`code/run.py` :download:`code/demo.ipynb`\n\n.. image:: pic.png")
    built = site.moves(f"""
        _static/first.pdf?v=1 {BASE}{GUIDE}
        {GUIDE} {MANUAL}
        {BASE}table.csv {BASE}data.csv
        read.md notes/read.md
        _static/old/* _static/new/*
        _downloads/1f/start.py code/run.py
        {BASE}_downloads/2f/intro.ipynb code/demo.ipynb
        first.py code/start.py
        code/start.py code/run.py
        _images/photo.png _images/pic.png
        generated/pandas.io.json api
        v0/* *
        _static/dropped.pdf -
    """).build("-j2", builder=builder)
    copies = built.record["copies"]
    assert {old: built.read(old) for old in copies if not old.startswith("v0/")} == {
        "_static/first.pdf": "manual",
        GUIDE: "manual",
        "table.csv": "1,2",
        "read.md": "md",
        "_static/old/a b.css": "css",
        "_static/old/demo.html": "<p>demo",
        "_downloads/1f/start.py": "py",
        "_downloads/2f/intro.ipynb": "{}",
        "_images/photo.png": "png",
        **{
            old: "py" for name in ("first.py", "code/start.py") for old in (name, download_of(name))
        },
    }
    assert "v0/data.csv" in copies
    assert not built.has("v0/objects.inv")
    assert not built.has(f"v0/{MANUAL}")
    assert set(copies) < set(built.record["assets"])
    pages = [page for page in built.record["redirects"] if not page.startswith("v0/")]
    assert pages == ["generated/pandas.io.json"]
    assert site.build(builder=builder).files() == built.files()


def test_the_copy_follows_its_target_and_goes_with_its_move(site):
    copy = site.build().out / GUIDE
    stamp = copy.stat().st_mtime_ns
    site.build("-a")
    assert copy.stat().st_mtime_ns == stamp
    assert site.write("static/manual.pdf", "edited").build("-a").read(GUIDE) == "edited"
    assert site.moves({}).build().files() == site.build(out="clean").files()


@pytest.mark.parametrize("old", [GUIDE, "guide.pdf"])
def test_a_file_that_no_build_wrote_is_neither_replaced_nor_removed(site, old):
    (site.moves({old: MANUAL}).build().out / old).write_text("mine")
    for _ in range(2):
        built = site.build(strict=False)
        assert (len(built.codes), built.read(old)) == (1, "mine")
    assert site.moves({}).build().read(old) == "mine"


def forget_notes(site):
    shutil.rmtree(site.root / "html.doctrees")


@pytest.mark.parametrize("was_sphinxs", [True, False])
def test_nor_is_one_that_the_notes_do_not_vouch_for(site, was_sphinxs):
    out = site.write("static/guide.pdf", "1234").moves({}).build().out
    site.delete("static/guide.pdf")
    (out / GUIDE).write_text("mine")
    if not was_sphinxs:
        forget_notes(site)
    built = site.moves({GUIDE: MANUAL}).build(strict=False)
    assert (built.codes, built.read(GUIDE)) == (["invalid"], "mine")
    assert "delete it" in built.warnings[0]
    assert site.moves({}).build().read(GUIDE) == "mine"


@pytest.mark.parametrize("old", [GUIDE, "guide.pdf"])
def test_a_file_with_the_same_bytes_serves_and_never_becomes_ours(site, old):
    (site.moves({}).build().out / old).write_text("manual")
    for _ in range(2):
        assert site.moves({old: MANUAL}).build().record["copies"] == {old: MANUAL}
    assert site.moves({}).build().read(old) == "manual"


@pytest.mark.parametrize("has_notes", [True, False])
def test_what_an_earlier_build_left_gives_way_to_the_copy(site, has_notes):
    site.write("static/guide.pdf", "old" if has_notes else "manual")
    site.write("a.py", "old").write("a.png", "old")
    site.page("api", ":download:`a.py`\n\n.. image:: a.png").moves({}).build()
    if not has_notes:
        forget_notes(site)
    new = "new" if has_notes else "old"
    site.delete("static/guide.pdf").write("b.py", new).write("b.png", new)
    site.page("api", ":download:`b.py`\n\n.. image:: b.png").build("-E")
    site.moves({GUIDE: MANUAL, download_of("a.py"): "b.py", "_images/a.png": "_images/b.png"})
    built = site.build()
    assert [built.read(old) for old in built.record["copies"]] == [new, new, "manual"]
    if has_notes:
        assert_as_clean(site, built)


def test_a_move_that_no_copy_can_serve_warns(site):
    site.write("extra/LICENSE", "MIT").write("nb.ipynb", "{}").page("api", ":download:`nb.ipynb`")
    causes = {
        "r.pdf https://example.org/r.pdf": "if it was a page, write 'r.pdf.rst'",
        f"pic.png {MANUAL}": "same suffix",
        f"_static/d.tgz {MANUAL}": "same suffix",
        f"_static/a.pdf#page=1 {MANUAL}#page=2": "has an anchor",
        "old.ipynb nb.ipynb": repr(download_of("old.ipynb")),
    }
    fine = ["s.pdf.rst https://example.org/s.pdf", "io.json https://example.org/io.json.html"]
    site.moves("\n".join([*causes, *fine, "COPYING LICENSE", "terms LICENSE"]))
    built = site.configure(compiler_links_server_files=["nginx"]).build(strict=False)
    assert len(built.warnings) == len(causes)
    for line, cause in enumerate(causes.values(), 1):
        assert any(f"moves.txt:{line}:" in text and cause in text for text in built.warnings)
    assert built.record["redirects"] == ["io.json", "pic.png", "r.pdf", "s.pdf", "terms"]
    assert built.read("COPYING") == "MIT"
    assert "tgz" not in built.read("redirects.nginx.conf")


def test_a_stale_file_is_no_target_and_no_asset(site):
    site.write("extra/table.csv", "old").build()
    site.delete("static/manual.pdf").write("static/manual-2.pdf", "2").delete("extra/table.csv")
    for _ in range(2):
        built = site.build(strict=False)
        assert built.codes == ["missing_target"]
        assert "did you mean '_static/manual-2.pdf'?" in built.warnings[0]
        assert not built.has(GUIDE)
    assert_as_clean(site, site.moves({"table.csv": "data.csv"}).build())


def test_a_live_file_beats_a_move(site):
    site.build()
    site.write("static/guide.pdf", "back").page("api", f"{BASE}{GUIDE}")
    built = site.moves({GUIDE: MANUAL, "manual": MANUAL}).build(strict=False)
    assert built.record["redirects"] == ["manual"]
    assert (built.codes, built.read(GUIDE)) == (["shadowed"], "back")
    assert built.links("api.html") == [(BASE + GUIDE,) * 2]
    assert site.moves({}).build().read(GUIDE) == "back"


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_the_first_releases_redirect_page_goes(site, builder):
    built = site.moves({f"{GUIDE}.html": "index"}).build(builder=builder)
    record = {key: value for key, value in built.record.items() if key != "assets"}
    (built.out / "compiler-links.json").write_text(json.dumps(record))
    built = site.moves({GUIDE: MANUAL}).build(builder=builder)
    assert built.files() == site.build(builder=builder, out="clean").files()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("afterwards", [{GUIDE: MANUAL}, {}])
def test_killed_while_it_refreshes_a_copy(site, afterwards):
    site.build()
    site.write("static/manual.pdf", "edited")
    kill = partial(faults.killed_before_a_file_is_put_in_place, "guide.pdf")
    assert site.build("-a", prepare=kill, strict=False).status < 0
    site.write("static/manual.pdf", "edited again").moves(afterwards)
    assert site.build("-a").files() == site.build(out="clean").files()


def test_links_follow_a_file(site, tmp_path):
    site.write("run.py", "py").moves(f"{GUIDE} {MANUAL}\n_downloads/1f/a.py run.py")
    text = f"{BASE}{GUIDE}#page=2 {BASE}_downloads/1f/a.py"
    new = [f"{BASE}{MANUAL}#page=2", BASE + download_of("run.py")]
    built = site.page("api", f"{text} `x <{GUIDE}>`_ :download:`run.py`").build()
    assert [url for _, url in built.links("api.html")[:2]] == new
    checked = command.run("check", built.out, "--format", "json")
    found = [(row["code"], row["replacement"]) for row in checked.findings]
    assert (checked.status, found) == (0, [("redirected", MANUAL)])
    readme, moves = tmp_path / "README", site.source / "moves.txt"
    readme.write_text(text)
    # Only a build knows whether the second target is a download.
    command.run("fix", readme, "--moves", moves, "--base-url", BASE)
    assert readme.read_text().split() == [new[0], text.split()[1]]
    command.run("fix", readme, "--moves", built.out)
    assert readme.read_text().split() == new


def test_an_image_follows_its_file(site):
    site.write("static/b.png", "png").moves("_static/a.png _static/b.png")
    page = site.page("api", f".. image:: {BASE}_static/a.png").build().read("api.html")
    assert f'src="{BASE}_static/b.png"' in page


@pytest.mark.parametrize("has_root", [True, False])
def test_fix_leaves_a_link_whose_file_only_a_build_can_place(site, tmp_path, has_root):
    site.write("ex/first.py", "py").page("api", ":download:`ex/first.py`")
    site.moves(f"ex/start.py ex/first.py\n_downloads/1f/a.py ex/first.py\n{GUIDE} {MANUAL}")
    olds = ["ex/start.py", download_of("ex/start.py"), "_downloads/1f/a.py"]
    readme = tmp_path / "README"
    readme.write_text("\n".join(BASE + old for old in (*olds, GUIDE)))
    flags = ["--moves", site.source / "moves.txt", "--base-url", BASE, "--format", "json"]
    flags += ["--root", site.source] if has_root else []
    left = [row for row in command.run("fix", readme, *flags).findings if row["code"] != "fixed"]
    assert [(row["code"], row["link"]) for row in left] == [("uncertain", BASE + o) for o in olds]
    assert all("only a build shows the URL" in row["message"] for row in left)
    command.run("fix", readme, *flags, "--moves", site.build().out)
    assert readme.read_text().split() == [BASE + download_of("ex/first.py")] * 3 + [BASE + MANUAL]


def test_fix_does_not_link_to_a_file_that_the_sources_lack(site, tmp_path):
    (readme := tmp_path / "README").write_text(BASE + GUIDE)
    moves = site.moves(f"{GUIDE} _static/typo.pdf").source / "moves.txt"
    flags = ["--moves", moves, "--base-url", BASE, "--root", site.source, "--format", "json"]
    assert [row["code"] for row in command.run("fix", readme, *flags).findings] == ["uncertain"]
    assert readme.read_text() == BASE + GUIDE


def test_verify_names_the_file_whose_target_is_missing(site, serve):
    built = site.moves(f"{GUIDE} {MANUAL}\n_static/t.pdf _static/typo.pdf").build(strict=False)
    (built.out / MANUAL).unlink()
    url = serve(built.out)
    found = command.run("verify", url, "--format", "json").findings
    assert [(row["code"], row["link"], row["replacement"]) for row in found] == [
        ("broken_redirect", url + GUIDE, url + MANUAL),
        ("broken_redirect", f"{url}_static/t.pdf", f"{url}_static/typo.pdf"),
    ]


@pytest.mark.parametrize("host", HOSTS)
def test_a_server_answers_with_a_301(site, host):
    built = site.configure(compiler_links_server_files=[host]).build()
    with deployed(host, built.out, "v1/") as url:
        assert ask(f"{url}{GUIDE}?a=b") == (301, f"/v1/{MANUAL}?a=b")
        verified = command.run("verify", url)
    assert verified.status == 0
    assert "1 old URL checked (1 redirected by the server)" in verified.stdout + verified.stderr


@pytest.mark.parametrize("has_record", [True, False])
def test_verify_wants_the_copy(site, serve, has_record):
    site.write("run.py", "py").page("api", ":download:`run.py`")
    built = site.moves(f"{GUIDE} {MANUAL}\ntable.csv data.csv\n_downloads/1f/a.py run.py").build()
    flags = [] if has_record else ["--moves", site.source / "moves.txt"]
    if not has_record:
        (built.out / "compiler-links.json").unlink()
    url = serve(built.out)
    assert command.run("verify", url, *flags).status == 0
    (built.out / GUIDE).write_text("outdated")
    (built.out / "table.csv").unlink()
    found = command.run("verify", url, *flags, "--format", "json").findings
    assert {row["link"].removeprefix(url): row["code"] for row in found} == {
        GUIDE: "wrong_target",
        "table.csv": "broken_redirect",
    }
