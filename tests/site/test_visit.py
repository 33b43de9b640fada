import pytest

from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.http import Client, HttpStore
from sphinx_compiler_links.site.url import SiteUrls, Url
from sphinx_compiler_links.site.visit import Trouble, visit
from support.checking import keeping, refresh, write_site

PAGE = "https://d.example/a/b.html?q=1"
LINKS = [
    *("", "?", "#x", "?r#x", "c.html", "./", "..", "../../../c", "/c//d", "%2e%2E/c", "c\\d"),
    *("//E.example:443/c", "\\\\e.example/c", "http:c", "https:c", "HTTP://e.example:80"),
    *(" c.html\t", "c\n.html", "c d/é.html", "c%2Fd", "https://bücher.example/", "https://0x7f.1/"),
    *("mailto:a@b.example", "javascript:go()", "a:b", "https://", "https://a b/", "//e.example:x"),
]


def test_a_link_leads_where_chromium_takes_it(tab):
    script = "([links, page]) => links.map(link => URL.parse(link, page)?.href.replace(/\\?$/, ''))"
    theirs = tab.evaluate(script, [LINKS, PAGE])
    ours = [Url.parse(link, Url.of(PAGE)) for link in LINKS]
    # Chromium alone takes a space in a host, and then finds no such host.
    expected = [
        url if url and url.startswith("http") and "a%20b" not in url else None for url in theirs
    ]
    assert [url and str(url) for url in ours] == expected


FILES = {
    "end.html": '<p id="x">',
    "keeps.html": keeping("folder"),
    "folder/index.html": keeping("../end.html"),
    "drops.html": refresh("end.html"),
    "dead.html": refresh("nowhere.html"),
    "loop.html": refresh("loop.html"),
    "mail.html": refresh("mailto:a@b.example"),
    "away.html": refresh("https://other.example/"),
    **{f"{number}.html": refresh(f"{number + 1}.html") for number in range(25)},
}


@pytest.fixture(params=["folder", "http"])
def store(request, tmp_path, serve):
    urls = SiteUrls(serve(write_site(tmp_path, FILES)))
    if request.param == "folder":
        yield FolderStore(tmp_path, urls)
    else:
        yield (opened := HttpStore(Client(), urls, "", external=False))
        opened.close()


@pytest.mark.parametrize(
    ("start", "end", "arrives", "trouble", "dropped"),
    [
        ("end.html", "end.html#x", True, None, ""),
        ("keeps.html", "end.html#x", True, None, ""),
        ("drops.html", "end.html", True, None, "x"),
        ("dead.html", "nowhere.html", False, None, "x"),
        ("away.html", "https://other.example/", True, None, "x"),
        ("loop.html", "loop.html", False, Trouble.LOOP, "x"),
        ("mail.html", "mail.html#x", False, Trouble.NO_ADDRESS, ""),
        ("0.html", "20.html", False, Trouble.ENDLESS, "x"),
    ],
)
def test_a_visit_is_the_same_in_both_stores(store, start, end, arrives, trouble, dropped):
    visited = visit(store, store.urls.at(start, "x"))
    assert str(visited.end.url).removeprefix(str(store.urls.root)) == end
    assert (visited.arrives, visited.trouble, visited.dropped_fragment) == (
        arrives,
        trouble,
        dropped,
    )
