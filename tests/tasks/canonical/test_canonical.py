import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import html, programs
from support.versions import BASE, Versions


@pytest.fixture
def site(tmp_path):
    return Versions(tmp_path)


def test_a_page_names_itself_or_its_successor_in_stable(site):
    site.version("1.0", "same", "declared", "redirected", "absolute", "relayed")
    site.version("1.5", "halfway", relayed="halfway.html")
    site.version("stable", "same", "new", redirected="halfway.html", halfway="new.html#a")
    site.redirects("stable", absolute=f"{BASE}stable/new.html")
    site.write("moves.txt", "declared new#section")
    site.mend("--moves", "moves.txt")
    assert site.named_by("1.0/same") == site.named_by("stable/same") == "stable/same"
    for page in ("declared", "redirected", "absolute", "relayed"):
        assert site.named_by(f"1.0/{page}") == "stable/new"


def test_a_newer_page_names_its_earlier_name_in_stable(site):
    site.version("stable", "old").version("main", "new", "fresh", old="new.html").mend()
    assert (site.named_by("main/new"), site.named_by("main/fresh")) == ("stable/old", "main/fresh")


def test_a_dropped_page_names_the_newest_release_that_is_no_newer_than_stable(site):
    for name in ("1.9", "1.10", "1.11rc1", "3.0", "main"):
        site.version(name, "dropped")
    site.version("2.0", dropped="missing.html").mend("--stable", "2.0")
    for name in ("1.9", "1.10", "1.11rc1", "3.0", "main"):
        assert site.named_by(f"{name}/dropped") == "1.10/dropped"
    assert site.named_by("3.0/home") == "2.0/home"


@pytest.mark.parametrize("kind", ["copy", "symlink", "redirects", "own build"])
def test_stable_is_known_for_the_release_that_it_is(site, kind):
    site.version("1.0", "a", "dropped").version("2.0", "a").version("3.0", "a", "dropped")
    site.version("4.0", "a")
    if kind == "copy":
        shutil.copytree(site.path / "2.0", site.path / "stable")
    elif kind == "symlink":
        (site.path / "stable").symlink_to("2.0")
    elif kind == "redirects":
        site.redirects("stable", a="../2.0/a.html", home="../2.0/home.html")
    else:
        site.version("stable", "a", "extra").states("stable", "2.0")
    site.mend()
    assert site.named_by("1.0/a") == site.named_by("2.0/a") == "stable/a"
    assert site.named_by("1.0/dropped") == site.named_by("3.0/dropped") == "1.0/dropped"


def test_a_stable_of_unknown_number_is_taken_as_the_newest(site):
    site.version("1.0", "dropped").version("2.0", "dropped").version("stable")
    for name in ("1.0", "2.0", "stable"):
        site.states(name, "0.1")
    assert "taken to be the newest" in site.mend().stderr
    assert site.named_by("1.0/dropped") == "2.0/dropped"


def test_a_folder_of_redirects_is_named_only_where_it_mirrors_the_page(site):
    site.version("1.0", "old", "unmirrored").version("2.0", "new", "unmirrored")
    site.redirects("stable", new="/docs/2.0/new.html", old="../2.0/new.html")
    before = site.read("stable/new.html")
    site.mend()
    assert site.named_by("1.0/old") == "stable/new"
    assert site.named_by("1.0/unmirrored") == "2.0/unmirrored"
    assert site.read("stable/new.html") == before


def test_pytorchs_frozen_releases_need_no_moves(site):
    new = "user_guide/torch_compiler/torch.compiler_faq"
    site.version("2.0", "dynamo/faq").version("2.1", "torch.compiler_faq").version("stable", new)
    site.mend()
    assert site.named_by("2.0/dynamo/faq") == f"stable/{new}"
    site.mend("--preset", "none")
    assert site.named_by("2.0/dynamo/faq") == "2.0/dynamo/faq"


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_only_the_canonical_link_and_og_url_change(site, encoding):
    def page(url, extra=""):
        head = f"<link href='{url}' rel=canonical>{extra}<meta property=og:url content='{url}'>"
        return f"<head>\r\n{head}</head>Größe <a href='old.html'>".encode(encoding)

    site.version("stable", "a")
    path = site.write("1.0/a.html", page("old.html", "<link rel=canonical href=b>"))
    ran = site.mend("--format", "json")
    assert path.read_bytes() == page(f"{BASE}stable/a.html")
    assert (ran.findings[0]["line"], ran.findings[0]["link"]) == (2, "old.html")


def test_a_redirect_page_agrees_with_its_target_and_gets_no_new_link(site):
    site.version("stable", "a").version("1.0", "a", bare="a.html")
    site.write("1.0/b.html", "<link rel=canonical href=a.html>" + site.read("1.0/bare.html"))
    site.mend()
    assert site.named_by("1.0/b") == "stable/a"
    assert html.canonicals(site.read("1.0/bare.html")) == []


def test_other_folders_assets_and_excluded_pages_are_left(site):
    site.version("stable", "404", "_static/macros").version("blog")
    site.version("1.0", "dropped").version("1.1", "dropped")
    ran = site.mend("--exclude", "1.1", "--format", "json")
    assert [found["replacement"].removeprefix(BASE) for found in ran.findings] == [
        "1.0/dropped.html",
        "stable/home.html",
        "stable/home.html",
    ]


def test_the_diff_writes_nothing_and_applies(site):
    site.version("stable").version("1.0")
    before = site.snapshot()
    ran = site.canonical("--diff")
    assert (ran.status, site.snapshot()) == (1, before)
    git = [programs.require("git"), "apply"]
    subprocess.run(git, input=ran.stdout.encode(), cwd=site.path, check=True)
    assert site.canonical("--check").status == 0


def test_built_versions_may_differ_in_layout_and_a_record_is_not_trusted_blindly(site, project):
    project.pages("orm", "deleted", "leftover").build(out="1.0")
    project.delete("orm.rst").pages("orm/guide").moves({"orm": "orm/guide"})
    project.build(builder="dirhtml", out="stable")
    built = project.delete("leftover.rst").build(builder="dirhtml", out="stable")
    (built.out / "deleted/index.html").unlink()
    for name in ("1.0", "stable"):
        shutil.copytree(project.root / name, site.path / name)
    site.mend()
    assert site.named_by("1.0/orm") == "stable/orm/guide/"
    assert site.named_by("1.0/index") == "stable/"
    assert site.named_by("1.0/deleted") == "1.0/deleted"
    assert site.named_by("1.0/leftover") == "1.0/leftover"


def test_mistakes_say_what_to_do(site):
    assert "needs --base-url" in site.run("canonical", ".").stderr
    assert "a subfolder with a built site" in site.canonical().stderr
    ran = site.version("1.0").version("2.0").canonical()
    assert (ran.status, "name one of 2.0, 1.0 with --stable" in ran.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["pre-release", "copied pre-release", "patched copy"])
def test_no_release_newer_than_stable_is_named(site, kind):
    site.version("1.0", "dropped").version("3.0", "dropped")
    if kind == "patched copy":
        shutil.copytree(site.version("2.0").path / "2.0", site.path / "stable")
        site.write("stable/extra.html", "<p>Text")
    else:
        site.version("2.0rc1").version("2.0", "dropped")
        if kind == "pre-release":
            (site.path / "stable").symlink_to("2.0rc1")
        else:
            shutil.copytree(site.path / "2.0rc1", site.path / "stable")
    site.mend()
    assert site.named_by("1.0/dropped") == "1.0/dropped"


def test_a_version_of_index_files_has_the_layout_of_its_siblings(site):
    for page in ("1.0/orm", "1.0/index", "stable/orm/index", "stable/index"):
        site.write(f"{page}.html", "<title>T</title><p>Text")
    site.write("moves.txt", "orm orm/index")
    site.mend("--moves", "moves.txt")
    assert site.named_by("1.0/orm") == "stable/orm/index"


@pytest.mark.parametrize("target", ["../stable/a.html", f"{BASE}stable/b.html"])
def test_a_redirect_page_agrees_with_a_target_in_another_version(site, target):
    site.version("stable", "a", b="a.html").version("1.0", old=target)
    site.write("1.0/old.html", "<link rel=canonical href=dead.html>" + site.read("1.0/old.html"))
    site.mend()
    assert site.named_by("1.0/old") == "stable/a"


def test_folders_that_are_passed_over_are_named(site):
    site.version("stable").version("old").version("blog").write("0.9/a.htm", "<p>Text")
    assert "left alone: 0.9, old.\n" in site.mend("--exclude", "blog").stderr


def test_paths_are_printed_and_excluded_as_they_were_typed(site):
    site.version("docs/stable").version("docs/1.0")
    options = "docs", "--base-url", BASE, "--exclude", "docs/1.0"
    (line,) = site.run("canonical", *options).stdout.splitlines()
    assert line.startswith("docs/stable/home.html: fixed")
    site.write("docs/1.0/home.html", "<a href=missing.html>")
    assert site.run("check", *options).status == 0


NO_PAGES = {
    "google1a2b.html": "google-site-verification: google1a2b.html",
    "yandex_1a2b.html": "<html><head><meta charset=UTF-8></head><body>Verification: 1a2b</body>",
    "empty.html": "",
    "banner.html": "<style>p {}</style>\n<div><svg><title>Icon</title></svg>Text</div>\n",
    "scripts.html": '<!-- <html> -->\n<script src="a.js"></script>\n',
    "_templates/page.html": '{% extends "layout.html" %}<head><title>T</title></head>',
    "shell.html": "<!DOCTYPE html><html><head><title>{{ title }}</title></head><body>",
    "head.html": '<link rel="canonical" href="{{ url }}">',
    "jekyll.html": "---\nlayout: none\n---\n<html><title>T</title>",
}


def test_what_is_no_real_page_is_left(site):
    site.version("stable").version("1.0")
    files = NO_PAGES.items()
    paths = [site.write(f"{v}/{file}", text) for v in ("1.0", "stable") for file, text in files]
    site.mend()
    assert [path.read_text() for path in paths] == [*NO_PAGES.values()] * 2


def test_a_built_page_is_real_whatever_its_title_and_an_asset_is_not(site, project):
    project.page("jinja", title="{% verify %}").write("extra/_static/demo.html", "<title>T</title>")
    built = project.configure(html_extra_path=["extra"]).build()
    shutil.copytree(built.out, site.path / "stable")
    site.mend()
    assert site.named_by("stable/jinja") == "stable/jinja"
    assert site.read("stable/_static/demo.html") == "<title>T</title>"


def linking(url, og_url=None):
    og_tag = f'<meta property="og:url" content="{og_url or url}">'
    return f'<head><title>T</title><link rel="canonical" href="{url}">{og_tag}</head>'


@pytest.mark.parametrize(
    ("link", "stays"),
    [
        ("https://blog.example/2020/post", True),
        ("https://upstream.example/a.html", True),
        (f"{BASE}stable/a", True),
        (f"{BASE}stable/b.html", True),
        ("b.html", True),
        (f"{BASE}blog/post.html", True),
        (f"{BASE}blog/gone.html", False),
        (f"{BASE}1.0/a", False),
        (f"{BASE}stable/moved.html", False),
        (f"{BASE}stable/missing.html", False),
        ("https://former.example/en/latest/a.html", False),
        ("https://legacy.example/b.html", False),
        ("", False),
    ],
)
def test_a_chosen_link_stays_unless_it_is_dead_or_names_a_copy_of_the_page(site, link, stays):
    site.version("stable", "a", "b", moved="b.html").version("1.0", "b").version("blog", "post")
    site.write("1.0/a.html", linking(link))
    site.mend("--legacy-base-url", "https://legacy.example/")
    assert site.read("1.0/a.html") == linking(link if stays else f"{BASE}stable/a.html")


def test_a_base_that_most_pages_have_is_no_choice_and_an_og_url_may_be_one(site):
    site.version("stable", "a")
    site.write("1.0/home.html", linking("https://former.example/home.html"))
    site.write("1.0/a.html", linking("https://former.example/a.html", "https://short.example/x"))
    site.mend()
    assert site.read("1.0/home.html") == linking(f"{BASE}stable/home.html")
    assert site.read("1.0/a.html") == linking(f"{BASE}stable/a.html", "https://short.example/x")


@pytest.mark.parametrize("link", [f"{BASE}stable/a", f"{BASE}stable/home.html"])
def test_older_copies_name_what_the_stable_page_chose(site, link):
    site.version("stable").version("1.0", "a").write("stable/a.html", linking(link))
    site.mend()
    assert html.canonicals(site.read("1.0/a.html")) == [link]
    assert site.read("stable/a.html") == linking(link)


def test_a_page_that_was_sent_to_an_index_is_not_that_index(site):
    old = ("index", "upgrading", "guide/index", "guide/old", "faq", "faq/old", "orm", "howto/index")
    site.version("0.9", *old).version("1.0", *old, "howto/old")
    site.version("stable", "index", "guide/index", "faq/index", "orm/index", "recipes/index")
    site.redirects("stable", upgrading="index.html")
    # As an earlier run left it.
    site.write("0.9/upgrading.html", linking(f"{BASE}stable/index.html"))
    moves = "guide/old guide/index#old\nfaq faq/index\nfaq/old faq\norm orm/index\n"
    site.write("moves.txt", f"{moves}howto/index recipes/index\nhowto/old recipes/index\n")
    site.mend("--moves", "moves.txt")
    for page in ("upgrading", "guide/old", "faq/old"):
        assert site.named_by(f"0.9/{page}") == site.named_by(f"1.0/{page}") == f"1.0/{page}"
    assert site.named_by("1.0/howto/old") == "1.0/howto/old"
    for page, index in (("orm", "orm"), ("faq", "faq"), ("howto/index", "recipes")):
        assert site.named_by(f"1.0/{page}") == f"stable/{index}/index"


def test_a_newer_index_names_the_index_that_it_was(site):
    site.version("stable", "about", "manual/index").version("main", "guide/index")
    site.write("moves.txt", "about guide/index\nmanual/index guide/index\n")
    site.mend("--moves", "moves.txt")
    assert site.named_by("main/guide/index") == "stable/manual/index"


def test_a_site_inside_a_version_is_only_pointed_at_its_own_copy(site):
    for name in ("stable", "1.0", "stable/de", "1.0/de", "1.0/plugin"):
        site.version(name).write(f"{name}/searchindex.js", "")
    before = site.read("1.0/plugin/home.html")
    site.mend()
    assert site.read("1.0/plugin/home.html") == before
    assert site.named_by("1.0/de/home") == "stable/de/home"


_NAMES = st.sampled_from("abcd")
_VERSIONS = ("1.0", "1.1", "2.0", "3.0", "main")


@given(st.tuples(*[st.dictionaries(_NAMES, st.none() | _NAMES) for _ in _VERSIONS]))
def test_a_canonical_link_always_names_a_real_page_that_names_itself(tmp_path_factory, contents):
    site = Versions(tmp_path_factory.mktemp("versions"))
    real = set()
    for name, pages in zip(_VERSIONS, contents, strict=True):
        own = [page for page, target in pages.items() if not target]
        site.version(name, *own, **{page: f"{to}.html" for page, to in pages.items() if to})
        real.update(f"{name}/{page}" for page in own)
    site.mend("--stable", "2.0")
    for page in real:
        named = site.named_by(page)
        assert named in real
        assert site.named_by(named) == named
        assert named == page or not named.startswith(("3.0", "main"))


def test_a_redirect_page_repeats_the_link_that_its_target_chose(site):
    link = f'<link rel="canonical" href="{BASE}stable/new">'
    site.version("stable").write("stable/new.html", f"<head><title>New</title>{link}</head>")
    site.write("stable/old.html", f'{link}<meta http-equiv=refresh content="0;url=new.html">')
    site.mend()
    assert html.canonicals(site.read("stable/old.html")) == [f"{BASE}stable/new"]
