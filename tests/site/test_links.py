from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.moves.layout import Layout, relative_url
from sphinx_compiler_links.site.links import LinkMapper
from sphinx_compiler_links.site.url import Url
from support.moves import catalog, live

SITE, STABLE, LEGACY = "https://d.example/dev/", "https://d.example/stable/", "https://old.example/"
MOVES = (
    "old new; a/index new; sec new#x; out https://a.example/x; "
    "https://a.example/x https://b.example/y; https://b.example/y https://c.example/z; "
    "https://a.example/blog/* https://blog.example/*; "
    "https://a.example/p?id=1 https://c.example/one; "
    "https://a.example/dead -"
)


def mapped(url, layout=None, places="new#x kept"):
    declared = catalog(MOVES, current=(SITE, STABLE), legacy=(LEGACY,))
    return LinkMapper(declared, declared.resolver(live(places)), layout).new_url(url)


@pytest.mark.parametrize(
    ("url", "result"),
    [
        (f"{SITE}old.html?q=1#caf%C3%A9", f"{SITE}new.html?q=1#caf%C3%A9"),
        (f"{STABLE}old.html", f"{STABLE}new.html"),
        (f"{LEGACY}old.html", f"{SITE}new.html"),
        ("HTTP://D.example/dev/old.html", "http://d.example/dev/new.html"),
        (f"{SITE}a/", f"{SITE}new.html"),
        (f"{SITE}a", f"{SITE}new.html"),
        (f"{SITE}sec.html#lost", f"{SITE}new.html#x"),
        (f"{SITE}out.html#k", "https://c.example/z#k"),
        ("https://a.example/x?q=1", "https://c.example/z?q=1"),
        ("https://a.example/blog/2020/post", "https://blog.example/2020/post"),
        ("https://a.example/p?id=1", "https://c.example/one"),
    ],
)
def test_a_legacy_url_is_rewritten(url, result):
    assert mapped(url, Layout()) == result


@pytest.mark.parametrize(
    "url",
    [
        f"{LEGACY}kept.html",
        f"{SITE}unknown.html",
        "https://d.example/dev2/old.html",
        "https://d.example.evil.example/dev/old.html",
        "https://a.example/xy",
        "https://a.example/p?id=2",
        "https://a.example/dead",
        "mailto:old",
    ],
)
def test_any_other_url_stays(url):
    assert mapped(url, Layout()) == url


def test_with_no_layout_known_a_link_keeps_its_style():
    assert mapped(f"{SITE}old/", places=None) == f"{SITE}new/"
    assert mapped(f"{SITE}old", places=None) == f"{SITE}new"
    assert mapped(f"{SITE}old.html", places=None) == f"{SITE}new.html"


PAGE = st.lists(
    st.sampled_from(["a", "ab", "index", "a b", "c:d", "%41", "é"]), min_size=1, max_size=3
)


@given(PAGE.map("/".join), PAGE.map("/".join), st.booleans())
def test_a_relative_url_leads_to_its_target_and_a_url_to_its_page(source, target, folders):
    layout = Layout(folders)
    link = relative_url(layout.url(source), layout.url(target))
    assert link
    assert urljoin(SITE + layout.url(source), link) == SITE + layout.url(target)
    assert target in layout.pages_at(layout.url(target))


@pytest.mark.parametrize(
    ("url", "rest"),
    [
        ("http://D.example:443/my%20docs/a/b.html", "a/b.html"),
        ("https://d.example/my docs", ""),
        ("https://d.example:8443/my%20docs/a", None),
        ("https://d.example/my%20docs2/a", None),
        ("https://d.example", None),
        ("a.html", None),
    ],
)
def test_a_url_is_below_a_base_however_it_is_spelled(url, rest):
    parsed = Url.parse(url)
    assert (parsed and parsed.below(Url.of("https://d.example/my%20docs/"))) == rest
