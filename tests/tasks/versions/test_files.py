"""What `versions` writes, removes and leaves alone, and what the other commands make of it."""

import shutil

import pytest

from support.not_found import help_at, hosting, offers
from support.repository import git
from support.versions import BASE, Versions

TOP = {"404.html", "compiler-links-404.json", "compiler-links-versions.json"}


@pytest.fixture
def two(site):
    return site.version("1.0", "setup").version("2.0", "guide/install", setup="guide/install.html")


@pytest.fixture
def built(project, site):
    """Two real builds, of which only the newer has the extension."""

    def build(name):
        return project.configure(html_baseurl=f"{BASE}{name}/").build(out=f"../site/{name}")

    project.configure(extensions=[]).page("setup", sections=["Proxies"]).pages("old")
    build("1.0")
    project.use("sphinx_compiler_links").delete("setup.rst").delete("old.rst")
    project.page("guide/install", sections=["Proxy"])
    project.moves("setup guide/install\nsetup#proxies guide/install#proxy\nold -\n")
    build("2.0")
    (site.path / "stable").symlink_to("2.0")
    for cache in site.path.glob("*.doctrees"):
        shutil.rmtree(cache)
    return build


def test_it_only_adds_files_and_a_second_run_touches_nothing(two):
    before = two.snapshot()
    assert two.finish() == {"1.0/guide/install.html": "../setup.html"}
    after = {path: path.stat().st_mtime_ns for path in two.snapshot()}
    assert before.items() <= two.snapshot().items()
    assert {path.name for path in after.keys() - before.keys()} == {"install.html", *TOP}
    assert two.versions().stderr.startswith("No change")
    assert {path: path.stat().st_mtime_ns for path in two.snapshot()} == after


def test_check_and_diff_write_nothing_and_the_patch_does_what_a_run_does(two, tmp_path):
    two.finish()
    shutil.rmtree(two.path / "2.0")
    before = two.version("3.0", "start", setup="start.html").snapshot()
    ran = two.versions("--check", "--format", "json")
    found = {row["file"]: row["code"] for row in ran.findings}
    assert (ran.status, found["./1.0/guide/install.html"], found["./1.0/start.html"]) == (
        1,
        "stale",
        "missing",
    )
    patch = two.versions("--diff")
    assert (patch.status, two.snapshot()) == (1, before)
    git(two.path, "apply", stdin=patch.stdout.encode())
    assert two.versions("--check").status == 0
    assert not (two.path / "1.0/guide").exists()


def test_its_pages_go_with_the_version_that_needed_them(two):
    before = two.snapshot()
    two.finish()
    shutil.rmtree(two.path / "2.0")
    assert two.finish() == {}
    assert {path.name for path in two.snapshot().keys() - before.keys()} == TOP


def test_another_file_at_its_path_stays(two):
    two.write("1.0/guide/install.html", "<meta http-equiv=refresh content='0;url=../home.html'>")
    two.write("404.html", "Mine")
    before = two.snapshot()
    assert two.finish() == {}
    assert before.items() <= two.snapshot().items()
    assert "did not write it: ./404.html" in two.versions().stderr


def test_nothing_is_written_through_a_symlink(two, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (two.path / "1.0/guide").symlink_to(tmp_path / "elsewhere")
    Versions(tmp_path).version("outside", "setup")
    (two.path / "0.9").symlink_to(tmp_path / "outside")
    ran = two.versions()
    assert (ran.status, "1.0/guide is a symlink" in ran.stdout) == (2, True)
    assert not [*(tmp_path / "elsewhere").iterdir(), *(tmp_path / "outside").glob("guide")]


def test_line_ends_that_git_changed_are_no_work(two):
    two.finish(None, "--server-files", "netlify")
    for path, content in two.snapshot().items():
        path.write_bytes(content.replace(b"\n", b"\r\n"))
    assert two.versions("--check", "--server-files", "netlify").status == 0


def test_an_excluded_version_is_not_changed_and_still_lends_its_names(two):
    two.version("3.0", "guide/install")
    assert two.finish(None, "--exclude", "1.0") == {"3.0/setup.html": "guide/install.html"}
    before = two.finish()
    assert two.finish(None, "--exclude", "1.0") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "versions needs --base-url"),
        (["1.0", "--base-url", BASE], "1.0 has no version"),
        (["nowhere", "--base-url", BASE], "cannot read the folder nowhere"),
        (
            [".", "--base-url", BASE, "--server-files=netlify", "--server-files=cloudflare"],
            "keep one",
        ),
    ],
)
def test_bad_input(two, arguments, message):
    ran = two.run("versions", *arguments)
    assert (ran.status, message in ran.stderr) == (2, True)


def test_either_order_with_canonical_gives_the_same_files(built, site, tmp_path):
    other = Versions(shutil.copytree(site.path, tmp_path / "other", symlinks=True))
    site.finish()
    site.mend()
    other.mend()
    other.finish()
    assert sorted(site.snapshot().values()) == sorted(other.snapshot().values())
    assert site.versions("--check").status == 0
    checked = site.run("check", ".", "--base-url", BASE)
    assert (checked.status, checked.stdout) == (0, "")


def test_its_pages_are_no_part_of_a_build(built, project, site, tmp_path):
    def results():
        pairs = [("1.0", "2.0"), ("2.0", "1.0"), (".", "2.0")]
        return [site.run("diff", *pair) for pair in pairs]

    site.write("3.0/start.html", "<title>Start</title>")
    site.redirects("3.0", **{"guide/install": "../start.html"})
    before = results()
    assert "2.0/start.html" in site.finish()
    assert results() == before
    project.configure(compiler_links_baseline=str(site.path / "2.0")).build()


def test_a_version_that_is_built_again_takes_over_a_path(built, project, site):
    site.version("3.0", "start", **{"guide/install": "../start.html"})
    assert "2.0/start.html" in site.finish()
    project.pages("start")
    assert built("2.0").record["pages"].keys() >= {"start"}
    assert "2.0/start.html" not in site.finish()
    assert "Title of start" in site.read("2.0/start.html")


def test_the_404_page_takes_its_styles_from_the_version_behind_a_mirror(built, project, site):
    project.configure(compiler_links_not_found=True)
    pages = built("2.0").record["pages"]
    (site.path / "stable").unlink()
    site.redirects(
        "stable", **{p: f"{'../' * p.count('/')}../2.0/{p}.html" for p in pages if p != "404"}
    )
    site.finish()
    assert "/docs/2.0/_static/" in site.read("404.html")
    assert "/docs/stable/_static/" not in site.read("404.html")


def test_the_404_page_knows_the_moves_up_to_each_version(site, tab):
    site.version("1.0", "setup", "wiki/page").version(
        "2.0", "install", "later", setup="install.html"
    )
    site.version("3.0").finish("install -\nlater -\nwiki/* home")
    with hosting(site.path, "docs/") as url:
        assert "removed" in help_at(tab, f"{url}3.0/setup.html").inner_text()
        assert "removed" not in help_at(tab, f"{url}1.0/later.html").inner_text()
        assert offers(tab) == ["/docs/2.0/later.html"]
        help_at(tab, f"{url}1.0/wiki/paeg.html")
        assert offers(tab) == ["/docs/1.0/wiki/page.html"]


def test_verify_follows_a_redirect_to_the_top_of_a_version(site, serve):
    site.version("1.0", "contents").write(
        "2.0/_static/documentation_options.js", "BUILDER: 'dirhtml',"
    )
    site.write("2.0/index.html", "<title>Home</title>")
    assert site.finish("contents index")["2.0/contents.html"] == "./"
    assert site.run("verify", serve(site.path)).status == 0


def test_verify_notices_a_version_that_was_not_deployed(built, site, serve):
    site.finish()
    (site.path / "stable").unlink()
    ran = site.run("verify", serve(site.path))
    assert (ran.status, "the old URLs of stable were not checked" in ran.stdout) == (1, True)


def test_verify_takes_the_folder_s_url(built, site, serve):
    url = serve(site.path)
    assert "needs a run of `compiler-links versions`" in site.run("verify", url).stderr
    site.finish()
    site.mend()
    ran = site.run("verify", url)
    assert (ran.status, ran.stdout) == (0, "")
    assert "5 old URLs checked in 3 versions" in ran.stderr
    (site.path / "1.0/guide/install.html").unlink()
    (site.path / "2.0/setup.html").unlink()
    found = [
        row["link"].removeprefix(url)
        for row in site.run("verify", url, "--format", "json").findings
    ]
    assert found == ["1.0/guide/install.html", "2.0/setup.html", "stable/setup.html"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 2', "a later release"),
        ('"1.0"', '"../x"', "damaged"),
    ],
)
def test_verify_refuses_a_list_that_it_cannot_read(two, serve, old, new, message):
    two.finish()
    two.write(
        "compiler-links-versions.json", two.read("compiler-links-versions.json").replace(old, new)
    )
    ran = two.run("verify", serve(two.path))
    assert (ran.status, message in ran.stderr) == (2, True)
