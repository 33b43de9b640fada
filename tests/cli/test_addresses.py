"""The commands read pasted addresses in a moves file as the build does."""

import json

import pytest

from support.command import run

BASE, LEGACY = "https://own.example/docs/", "https://former.example/"
MOVES = f"""\
{BASE}getting%20started.html?highlight=x {BASE}guide/start.html
{LEGACY}faq.htm guide/start
"""


@pytest.fixture
def site(project):
    """The build before the moves, the moves file, and the build with them."""
    project.configure(html_baseurl=BASE, compiler_links_legacy_baseurls=[LEGACY])
    before = project.pages("getting started").build(out="before").out
    project.delete("getting started.rst").page("guide/start", title="Title of getting started")
    return before, project.moves(MOVES).source / "moves.txt", project.build().out


def test_fix_follows_them(project, site):
    _, moves, _ = site
    project.page("user", f":doc:`getting started` {BASE}getting%20started.html")
    urls = ["--base-url", BASE, "--legacy-base-url", LEGACY]
    ran = run("fix", project.source, "--root", project.source, "--moves", moves, *urls)
    assert ran.status == 0, ran
    new = f":doc:`guide/start` {BASE}guide/start.html"
    assert new in (project.source / "user.rst").read_text()


def test_without_a_base_url_the_message_asks_for_one(tmp_path):
    (tmp_path / "moves.txt").write_text(f"{BASE}old.html new\n")
    ran = run("fix", tmp_path, "--moves", tmp_path / "moves.txt")
    assert ran.status == 2
    assert "moves.txt:1" in ran.stderr
    assert "--base-url" in ran.stderr


def test_a_built_site_tells_its_own_urls(project, site):
    before, moves, after = site
    without = project.moves("").build(out="without").out
    assert run("diff", before, without).status == 1
    project.moves(MOVES)
    assert run("diff", before, without, "--write", moves).status == 0
    assert moves.read_text() == MOVES
    assert run("check", after, "--moves", moves).status == 0


def test_canonical_reads_them_below_each_version(project):
    project.pages("old").build(out="site/1.0")
    stable = project.delete("old.rst").pages("new").build(out="site/stable").out
    moves = project.root / "moves.txt"
    moves.write_text(f"{BASE}stable/old.html {BASE}stable/new.html\n")
    assert run("canonical", stable.parent, "--base-url", BASE, "--moves", moves).status == 0
    assert f'href="{BASE}stable/new.html"' in (stable.parent / "1.0/old.html").read_text()


def test_verify_requests_them(site, serve):
    _, moves, after = site
    options = ["--moves", moves, "--format", "json"]
    url = serve(after)
    assert run("verify", url, *options).findings == []
    (after / "getting started.html").unlink()
    (finding,) = run("verify", url, *options).findings
    assert (finding["link"], finding["line"]) == (f"{url}getting%20started.html", 1)


def test_a_record_that_has_a_target_as_its_url_agrees_with_the_file(project):
    moves = {"old": f"{BASE}index.html", f"{BASE}a.html": f"{BASE}index.html"}
    project.moves("".join(f"{old} {new}\n" for old, new in moves.items()))
    built = project.configure(html_baseurl=BASE).build()
    record = built.out / "compiler-links.json"
    record.write_text(json.dumps(built.record | {"moves": moves}))
    ran = run("check", built.out, "--moves", record, "--moves", project.source / "moves.txt")
    assert ran.status == 0, ran


def test_moves_that_can_only_be_meant_for_links_rewrite_those_alone(project):
    moves = {
        f"{BASE}view?id=1": "https://a.example/one",
        f"{BASE}show.php?id=1": "https://a.example/1",
        f"{BASE}show.php?id=2": "https://a.example/2",
        f"{BASE}?p=12": "https://a.example/12",
        f"{LEGACY}faq.html": f"{BASE}index.html",
    }
    project.configure(html_baseurl=BASE, compiler_links_legacy_baseurls=[LEGACY]).moves(moves)
    links = [*moves, f"{BASE}view?id=7"]
    built = project.page("faq", " ".join(f"`x <{link}>`__" for link in links)).build()
    assert [url for url, _ in built.links("faq.html")] == [*moves.values(), links[-1]]
    assert built.record["redirects"] == []


@pytest.mark.parametrize(
    ("move", "old", "target"),
    [
        (f"removed {LEGACY}removed.html", "removed.html", f"{LEGACY}removed.html"),
        ("www.own.example/docs/old.html index", "old.html", "index.html"),
        ("api/pkg.* api/#pkg.*", "api/pkg.f.html", "index.html#pkg.f"),
    ],
)
def test_the_old_url_arrives(project, move, old, target):
    project.configure(html_baseurl=BASE, compiler_links_legacy_baseurls=[LEGACY]).moves(move)
    assert project.page("api/index", ".. function:: pkg.f").build().refresh(old) == target


def test_a_url_in_brackets_is_no_page(project):
    built = project.moves(f"<{BASE}old.html> index").build(strict=False)
    assert (built.codes, built.record["redirects"]) == (["invalid"], [])
