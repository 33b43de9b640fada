from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.moves.catalog import Bases, Catalog
from sphinx_compiler_links.site.url import SiteUrls, Url
from support.checking import BASE, findings, found, links, write_site

TARGETS = {
    "index.html": "",
    "guide/index.html": '<p id="top-of-guide">',
    "guide/setup.html": '<p id="proxy"><a name="legacy"></a><p id="größe"><p id="a%20b">',
    "guide/a b&größe.html": "",
    "guide/manual.pdf": "%PDF",
    "empty/notes.txt": "",
}


def codes(tmp_path, link, base=None):
    write_site(tmp_path, {**TARGETS, "guide/page.html": links(link) + '<p id="here">'})
    return [finding.code for finding in findings(tmp_path, base)]


@pytest.mark.parametrize(
    "link",
    [
        *["", "#", "#here", "#top", "#TOP", "?q=1", "?q=1#here", ".", "./", "..", "../"],
        *["setup.html", "setup.html?q=a/b#proxy", "setup.html#legacy", "../guide//setup.html"],
        *["setup.html#größe", "setup.html#gr%C3%B6%C3%9Fe", "setup.html#a%20b"],
        *["setup.html#:~:text=word", "setup.html#proxy:~:text=word"],
        *[" setup.html#proxy ", "set\nup.html", "..\\guide\\setup.html"],
        *["../guide", "../guide#top-of-guide", "../guide/#top-of-guide", "manual.pdf#page=2"],
        *["a b&amp;größe.html", "a%20b%26gr%C3%B6%C3%9Fe.html"],
        *["mailto:a@example.org", "javascript:void(0)", "data:,x", "//other.example/x"],
        *["https://other.example/missing.html#x", "http://[broken", "https://"],
    ],
)
@pytest.mark.parametrize("base", [None, BASE])
def test_a_link_that_a_browser_can_follow_passes(tmp_path, link, base):
    assert codes(tmp_path, link, base) == []


@pytest.mark.parametrize(
    "link",
    [
        *["missing.html", "missing.html#x", "setup", "Setup.html", "../Guide/setup.html"],
        *[
            "setup.html/",
            "setup.html/x",
            "../empty/",
            "%00",
            "%ff",
            "%2e%2e/%2e%2e/x",
            "x/" * 100_000,
        ],
    ],
    ids=lambda link: link[:30],
)
def test_a_link_to_no_file_is_broken(tmp_path, link):
    assert codes(tmp_path, link) == ["broken_link"]


@pytest.mark.parametrize("link", ["#proxy", "?q#proxy", "setup.html#Proxy", "../guide#here"])
def test_a_fragment_that_names_nothing_is_broken(tmp_path, link):
    assert codes(tmp_path, link) == ["broken_anchor"]


def test_links_to_the_same_page_mean_each_page_in_turn(tmp_path):
    page = links("#a", "?q#a")
    write_site(tmp_path, {"a.html": f'{page}<p id="a">', "b.html": page})
    assert found(tmp_path) == [("broken_anchor", "b.html", link) for link in ("#a", "?q#a")]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (f"{BASE}guide/setup.html#proxy", []),
        (f"{BASE}guide/setup.html#nope", ["broken_anchor"]),
        (BASE.removesuffix("/"), []),
        ("HTTP://DOCS.example.org:80/project/missing.html", ["broken_link"]),
        ("//docs.example.org/project/missing.html", ["broken_link"]),
        ("/project/guide/", []),
        ("/project/missing.html", ["broken_link"]),
        ("../../project/missing.html", ["broken_link"]),
        ("../../../../project/guide/setup.html#nope", ["broken_anchor"]),
        ("../../neighbour/page.html", []),
        ("/project-two/missing.html", []),
        ("https://docs.example.org.other.example/project/missing.html", []),
    ],
)
def test_a_base_url_brings_absolute_links_into_the_site(tmp_path, link, expected):
    assert codes(tmp_path, link, BASE) == expected


def test_links_under_a_legacy_base_are_checked_too(tmp_path):
    old = "https://old.example/"
    write_site(tmp_path, {"index.html": links(f"{old}index.html", f"{old}gone.html")})
    catalog = Catalog(bases=Bases((BASE,), (old,)))
    assert found(tmp_path, BASE, catalog) == [("broken_link", "index.html", f"{old}gone.html")]


def test_a_file_beside_the_site_does_not_satisfy_a_link(tmp_path):
    write_site(tmp_path, {"site/index.html": links("../beside.html"), "beside.html": ""})
    [finding] = findings(tmp_path / "site")
    assert finding.code == "broken_link"
    assert "--base-url" in finding.message


@pytest.mark.parametrize("base", ["guide/", "guide/setup.html", "/project/guide/", f"{BASE}guide/"])
def test_a_base_element_moves_the_start_of_relative_links(tmp_path, base):
    page = f'<base href="{base}">' + links("setup.html#proxy", "other.html")
    write_site(tmp_path, {**TARGETS, "other.html": links("other.html"), "page.html": page})
    assert found(tmp_path, BASE) == [("broken_link", "page.html", "other.html")]


def test_a_name_in_the_wrong_case_gets_the_right_one(tmp_path):
    write_site(tmp_path, {**TARGETS, "page.html": links("Guide/SETUP.html#proxy")})
    [finding] = findings(tmp_path)
    assert finding.replacement == "guide/setup.html#proxy"


def test_a_slash_too_many_is_no_matter_of_case(tmp_path):
    [finding] = findings(write_site(tmp_path, {"index.html": links("index.html/")}))
    assert finding.message == "index.html/ does not exist"


def test_links_with_one_missing_file_each_keep_their_own_fragment(tmp_path):
    write_site(tmp_path, {**TARGETS, "page.html": links("Index.html#a", "Index.html#b")})
    assert [f.replacement for f in findings(tmp_path)] == ["index.html#a", "index.html#b"]


def test_templates_among_the_static_files_are_not_pages(tmp_path):
    write_site(tmp_path, {"index.html": "", "1.0/_static/macros.html": links("{{ pathto }}")})
    assert found(tmp_path) == []


def test_symlinks_are_followed_as_a_server_does_and_reported_once(tmp_path):
    page = links("stable/a.html#x", "loop/loop/index.html", "dangling.html", "knot")
    write_site(tmp_path, {"index.html": page, "1.0/a.html": links("gone.html") + "<p id=x>"})
    for name, target in {
        "stable": "1.0",
        "loop": ".",
        "dangling.html": "no",
        "knot": "knot",
    }.items():
        (tmp_path / name).symlink_to(target)
    assert found(tmp_path) == [
        ("broken_link", "1.0/a.html", "gone.html"),
        ("broken_link", "index.html", "dangling.html"),
        ("broken_link", "index.html", "knot"),
    ]


@given(
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", "project", ".", "..", "b.html"]), min_size=1, max_size=6),
    st.sampled_from(["", "/", "?q=/..", "#/.."]),
    st.sampled_from(["index.html", "a/index.html", "a/b/c.html"]),
)
def test_paths_agree_with_the_standard_library(start, parts, end, file):
    link = start + "/".join(parts) + end
    url = urljoin(BASE + file, link).partition("?")[0].partition("#")[0]
    expected = url[len(BASE) :] if f"{url}/".startswith(BASE) else None
    urls = SiteUrls(BASE)
    assert urls.path_of(Url.parse(link, urls.of_file(file))) == expected
