"""`compiler_links_baseline`: a build fails when a published URL would break."""

import re
import shlex
from pathlib import Path

import pytest

from support.command import run
from support.prose import page, prose, redirect, write_site


@pytest.fixture
def published(project):
    project.page("old", sections=["Usage"], title="Widgets").page("forms", sections=["Install"])
    out = project.build(out="published").out
    project.configure(compiler_links_baseline="../published")
    return out


def test_a_renamed_page_and_a_retitled_section_are_lost_until_they_have_moves(project, published):
    project.delete("old.rst").page("guide/new", sections=["Usage"], title="Widgets")
    project.page("forms", sections=["Installation"])
    result = project.build(strict=False)
    section, page = result.warnings
    assert result.codes == ["lost", "lost"]
    assert "new.rst:3: " in page
    assert ": old guide/new " in page
    assert "compiler-links diff" in page
    assert ": forms#install forms#installation " in section
    again = project.build("-W", "--keep-going", strict=False)
    assert (again.status, again.warnings) == (1, result.warnings)
    project.moves("old guide/new\nforms#install forms#installation\n").build()


def test_a_page_that_is_gone_on_purpose_is_not_lost(project, published):
    result = project.delete("old.rst").moves("old -\n").build()
    assert not result.has("old.html")


def test_the_baseline_never_changes_the_output(project, published):
    with_baseline = project.delete("old.rst").build(strict=False)
    assert with_baseline.codes == ["lost"]
    without = project.configure(compiler_links_baseline="").build(out="plain")
    assert with_baseline.files() == without.files()


def test_a_published_redirect_must_survive_too(project):
    project.pages("new").moves({"old": "new"}).build(out="published")
    project.configure(compiler_links_moves={}, compiler_links_baseline="../published")
    [warning] = project.build(strict=False).warnings
    assert "the redirect 'old' is lost; add the move: old new " in warning


def test_a_wildcard_that_makes_no_redirect_page_does_not_save_a_url(project, published):
    [warning] = (
        project.delete("old.rst").moves("o* index\no*#usage -\n").build(strict=False).warnings
    )
    assert "add the move: old index " in warning


def test_an_inventory_serves_for_pages_only(project, published, serve):
    project.configure(compiler_links_baseline=serve(published) + "objects.inv")
    result = project.delete("old.rst").page("forms").build(strict=False)
    assert result.codes == ["lost"]
    assert "anchors were not compared" in result.log


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("{url}objects.inv", "is an HTML page, not an objects.inv"),
        ("{url}compiler-links.json", "the server answered 404"),
        ("../nowhere", "nowhere"),
        ("../html", "this build's own output"),
    ],
)
def test_a_baseline_that_cannot_be_had_is_unavailable(project, serve, tmp_path, location, cause):
    (tmp_path / "objects.inv").write_text("<!DOCTYPE html><title>Sign in</title>")
    project.configure(compiler_links_baseline=location.format(url=serve(tmp_path)))
    result = project.build(strict=False)
    assert (result.status, result.codes) == (0, ["unavailable"])
    assert cause in result.warnings[0]


def test_an_alias_of_a_site_of_index_files_is_read_as_diff_reads_it(project):
    write_site(project.root / "site/1.0", {"a/index": page("A"), "b/index": page("B")})
    alias = write_site(project.root / "site/stable", {"index": redirect("../1.0/index.html")})
    built = (
        project.pages("a/index").configure(compiler_links_baseline=str(alias)).build(strict=False)
    )
    assert built.codes == ["lost"]


@pytest.mark.parametrize("form", ["list", "-D", "versions"])
def test_several_releases_give_one_warning_for_each_loss(project, serve, form):
    project.pages("first", "both").build(out="site/1.0")
    url = serve(project.delete("first.rst").pages("second").build(out="site/2.0").out)
    (project.root / "site/stable").symlink_to("2.0")
    (project.root / "site/0.9").mkdir()
    (project.root / "site/0.9/compiler-links.json").write_text("{")
    entries = ["../site/0.9", "../site/1.0", f"{url}compiler-links.json"]
    flags = ["-D", f"compiler_links_baseline={','.join(entries)}"] if form == "-D" else []
    value = "Path('../site')" if form == "versions" else f"[*{entries[1:]}, Path({entries[0]!r})]"
    project.configure(f"from pathlib import Path\ncompiler_links_baseline = {value}\n")
    built = project.delete("both.rst").delete("second.rst")
    built = built.build(*flags, out="site/dev", strict=False)
    assert built.codes == ["lost", "lost", "lost", "unavailable"]
    assert re.findall(r"the page '(\w+)'", built.log) == ["both", "first", "second"]


def test_the_hint_comes_once_and_can_be_pasted(project, serve):
    project.configure(html_baseurl="https://d.example/", compiler_links_baseline_files=["*.pdf"])
    project.page("a", prose("a"), ["Part"]).page("b", prose("b")).moves("")
    old = project.build(out="it's old").out
    url = serve(old).replace("://", "://me:hidden@") + "objects.inv?token=hidden"
    project.delete("a.rst").delete("b.rst").page("c", prose("a"), ["Part"]).page("d", prose("b"))
    log = project.configure(compiler_links_baseline=[str(old), url]).build(strict=False).log
    [command] = re.findall("`compiler-links (.*)`", log)
    assert "hidden" not in command
    assert "--files '*.pdf' --base-url https://d.example/ --write" in command
    assert "3 lost (2 listed, 1 with a listed page or object)" in log
    assert run(*shlex.split(command), cwd=Path(old.anchor)).status == 0
    assert "compiler-links diff" not in project.build().log


@pytest.mark.parametrize("file", ["", "compiler-links.json", "objects.inv"])
def test_the_build_is_never_surer_than_diff(project, file):
    project.page("a/setup", prose("a"), title="Setup").pages("kept").moves({"older": "kept"})
    old = project.build(out="old").out
    project.delete("a/setup.rst").page("b/setup", prose("b"), title="Setup").moves({})
    project.page("install", prose("a"), title="Install")
    built = project.configure(compiler_links_baseline=str(old / file)).build(strict=False)
    sure = set(re.findall(r"add the move: (\S+ \S+)", built.log))
    by_diff = set(re.findall(r"add the move: (\S+ \S+)", run("diff", old, built.out).stdout))
    assert by_diff == {"older kept", "a/setup install"}
    assert sure == ({"older kept"} if file else by_diff)
