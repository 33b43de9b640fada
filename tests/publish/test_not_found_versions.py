"""The 404 page at the top of a folder of versions, in Chromium against nginx."""

import gzip
import json
import random

import pytest

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.publish.not_found import (
    FILE,
    TABLE,
    CoveredSite,
    is_top_file,
    site_files,
    top_files,
)
from support import html, moves
from support.checking import refresh
from support.not_found import help_at, hosting, offers, write_sites


def covered(folders, pages, lines="", layout=Layout()):  # noqa: B008
    titles = {page: page.title() for page in f"index search {pages}".split()}
    live = moves.live(" ".join(titles), layout.folders)
    return CoveredSite(folders.split() or [""], layout, titles, moves.catalog(lines).resolver(live))


SITES = [
    covered("dev", "install plugins beta", "beta2 -"),
    covered("3.0 stable", "install", "plugins -; first second; second -; lab/* -; blog/* install"),
    covered("2.0", "install plugins second lab/a", layout=Layout(folders=True)),
    covered("1.0", "setup plugins first lab/a"),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("versions")
    write_sites(folder, SITES, top_files("/docs/", SITES, SITES[1], None))
    with hosting(folder, "docs/") as url:
        yield url


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("stable/INSTALL?a=1#b", "stable/install.html?a=1#b"),
        ("Stable/install.html", "stable/install.html"),
        ("3.0/blog/2020/post.html#b", "3.0/install.html#b"),
        ("2.0/install.html", "2.0/install/"),
    ],
)
def test_a_certain_answer_stays_in_the_version(base, arrives, start, end):
    arrives(base + start, base + end)


@pytest.mark.parametrize(
    ("path", "text", "links"),
    [
        ("stable/plugins.html", "was removed", ["2.0/plugins/"]),
        ("stable/first.html", "was removed", ["2.0/second/"]),
        ("3.0/lab/a.html", "was removed", ["2.0/lab/a/"]),
        ("dev/beta2.html", "was removed", []),
        ("stable/beta.html", "Other versions", ["dev/beta.html"]),
        ("1.0/setpu.html", "looking for", ["1.0/setup.html"]),
        ("1.0/blog/post.html", "no page", []),
        ("0.9/setup.html", "Other versions", ["1.0/setup.html"]),
        ("install.html", "looking for", ["dev/install.html", "2.0/install/", "3.0/install.html"]),
        ("0.9/", "looking for", ["dev/index.html", "2.0/", "1.0/index.html", "3.0/index.html"]),
    ],
)
def test_other_versions_are_offered(base, tab, path, text, links):
    assert text in help_at(tab, base + path).inner_text()
    assert offers(tab) == [f"/docs/{link}" for link in links]
    assert tab.url == base + path


THEMED = """<!DOCTYPE html><html data-content_root="{0}"><head><title>Lost</title>
<link rel="canonical" href="https://example.org/404.html">
<link rel="stylesheet" href="{0}_static/a.css?v=1">
<style>p {{ background: url({0}_static/b.png) }}</style>
</head><body><p>Our words</p><a href="{0}install.html#a">In</a> <a href="#b">Here</a>
<a href="https://example.org/">Out</a>
<img srcset="{0}_images/a.png 1x, {0}_images/b.png 2x"></body></html>"""


@pytest.mark.parametrize("way_up", ["./", "../", "/", "/en/latest/", "/docs/3.0/"])
@pytest.mark.parametrize("has_script", [False, True])
def test_a_versions_own_page_is_used_wherever_its_links_started(way_up, has_script):
    themed = THEMED.format(way_up).encode()
    if has_script:
        themed = site_files("/built/for/", covered("", "a"), themed)[FILE]
        assert not is_top_file(FILE, themed)
    files = top_files("/docs/", SITES, SITES[1], themed)
    assert files == top_files("/docs/", SITES, SITES[1], THEMED.format("/docs/3.0/").encode())
    page = files[FILE].decode()
    assert THEMED.format("/docs/3.0/").partition("</head>")[2] in page
    assert "url(/docs/3.0/_static/b.png)" in page
    assert html.canonicals(page) == []
    assert all(is_top_file(name, content) for name, content in files.items())


def test_what_is_no_page_to_read_gives_way_to_a_plain_one():
    plain = top_files("/", SITES, SITES[1], None)
    assert b'<a href="/3.0/">' in plain[FILE]
    for themed in (b"", b"Not found", refresh("index.html").encode()):
        assert top_files("/", SITES, SITES[1], themed) == plain
        assert not is_top_file(FILE, themed)
        assert not is_top_file(TABLE, themed)


def many_pages(count, words_in_title):
    """Half are an API's. The rest have names and titles from a vocabulary of 3,000 words."""
    chance = random.Random(count)
    syllables = [a + b + c for a in "bcdfglmnprstv" for b in "aeiou" for c in ("", "n", "r", "s")]
    words = ["".join(chance.choices(syllables, k=chance.randint(1, 3))) for _ in range(3000)]
    weights = [1 / rank for rank in range(10, 3010)]
    titles = {}
    while len(titles) < count:
        some, folder = chance.choices(words, weights, k=12), chance.choice(words[:40])
        name = f"pkg.{folder}.{some[0].title()}.{some[1]}_{some[2]}"
        titles[f"generated/{name}"] = name
        titles[f"guide/{folder}/{'-'.join(some[3:6])}"] = " ".join(some[3:][:words_in_title])
    return titles


@pytest.mark.slow
@pytest.mark.parametrize(("words_in_title", "least_titled"), [(3, 10_000), (9, 5_000)])
def test_the_table_of_10_000_pages_stays_under_200_kb(words_in_title, least_titled):
    site = covered("", "")._replace(titles=many_pages(10_000, words_in_title))
    table = top_files("/", [site], site, None)[TABLE]
    assert len(gzip.compress(table, 6)) < 200_000
    pages = json.loads(table)["pages"]
    assert len(pages) == 10_000
    assert sum(bool(title) for _, title, _ in pages) >= least_titled


def test_versions_share_their_rows():
    titles = many_pages(1000, 3)
    sites = [covered(f"{n}.0", "")._replace(titles={**titles, f"new{n}": ""}) for n in range(30)]
    one, all_ = (top_files("/", some, some[0], None)[TABLE] for some in (sites[:1], sites))
    assert len(all_) < 1.1 * len(one)
