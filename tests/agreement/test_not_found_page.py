"""The 404 page, in Chromium against nginx, does with a name what the resolver does."""

import random
from urllib.parse import quote

import pytest

from sphinx_compiler_links.moves.layout import Layout
from sphinx_compiler_links.moves.names import is_external
from sphinx_compiler_links.moves.redirects import plan_redirects
from sphinx_compiler_links.moves.resolver import Outcome
from sphinx_compiler_links.moves.unlisted import STEM, Removed, unlisted_names
from sphinx_compiler_links.publish.not_found import CoveredSite, plain_page, site_files
from support import moves
from support.not_found import help_at, hosting, offers, write_sites

OTHER = "https://other.example"
PLACES = """index search faq#proxies news#latest news#older guide/index guide/install api/run
    api/pkg#pkg.a Twin twin tools/b tools/b/index café blog/kept guide/configuration
    _modules/guide/install"""
MOVES = f"""blog/* news; blog/own faq; blog/dropped -; blog/api/* api/*; blog/private/* -
wiki/* {OTHER}/w/*.html?from=docs; w/* wiki/*; wiki/talk/* faq#proxies; *-draft -
posts/* news#latest; notes/* news; notes/*#old faq#proxies; retired -; older retired; attic/ -
api/pkg.* api/pkg#pkg.*; sub/* https://*.other.example/; at* {OTHER}*; nowhere/* missing
setup guide/install"""
NAMES = """blog/a blog/a/b blog/a#x blog/é blog/own blog/dropped blog/api/run blog/api/nope
    blog/private/a wiki/a/b wiki/é wiki/a#x w/a w/talk/a w/talk/a#x wiki/talk/a x-draft posts/a
    posts/a#older posts/a#x notes/a#old notes/a#x retired older attic attic/index nowhere/a
    sub/one at/a unknown blog/a#constructor"""


def covered_site(folders):
    live = moves.live(PLACES, folders)
    if folders:
        del live.pages["tools/b/index"]
    titles = dict.fromkeys(live.pages, "") | {"faq": "Frequent <b>questions</b>"}
    return CoveredSite([""], Layout(folders), titles, moves.catalog(MOVES).resolver(live))


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    """By whether it is `dirhtml`. There are no redirect pages, so each old name gets a 404."""
    folder = tmp_path_factory.mktemp("sites")
    for name, covered in (("html", covered_site(False)), ("dirhtml", covered_site(True))):
        write_sites(folder / name, [covered], site_files(f"/{name}/", covered, plain_page("./")))
    extra = (
        "location /html/ { error_page 404 /html/404.html; }"
        "location /dirhtml/ { error_page 404 /dirhtml/404.html; }"
        # Pages that the table has, and that the host has lost or respells.
        "location = /html/guide/configuration.html { error_page 404 /html/404.html; return 404; }"
        "location = /dirhtml/guide/configuration/ { return 301 /dirhtml/guide/Configuration; }"
    )
    (folder / "404.html").write_bytes((folder / "html/404.html").read_bytes())
    with hosting(folder, "", extra) as url:
        yield {False: f"{url}html/", True: f"{url}dirhtml/"}


@pytest.fixture
def tab(tab):
    """The browser itself answers for every other host."""
    tab.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.fulfill(body="Elsewhere"))
    return tab


@pytest.mark.parametrize("folders", [False, True])
def test_each_name_ends_where_the_resolver_says(bases, tab, arrives, folders):
    base, covered, outcomes = bases[folders], covered_site(folders), set()
    for name in NAMES.split():
        page, mark, anchor = name.partition("#")
        start, end = (
            base + covered.layout.url(page) + mark + anchor,
            covered.resolver.resolve(page, anchor),
        )
        outcomes.add(end.outcome)
        if end.moved:
            url = quote(covered.layout.address(end.place), safe="%/:?=#")
            arrives(start, url if is_external(end.page) else base + url)
        else:
            text = help_at(tab, start).inner_text()
            assert ("was removed" in text) == (end.outcome is Outcome.GONE), name
    assert outcomes == {Outcome.MOVED, Outcome.GONE, Outcome.DANGLING, Outcome.UNKNOWN}


@pytest.mark.parametrize(
    ("folders", "start", "end"),
    [
        (False, "FAQ.HTML?a=1&b=%20#proxies", "faq.html?a=1&b=%20#proxies"),
        (False, "faq", "faq.html"),
        (False, "faq/", "faq.html"),
        (False, "faq/index.html", "faq.html"),
        (False, "Guide.html", "guide/index.html"),
        (False, "INDEX.html", "index.html"),
        (False, "CAFE%CC%81", "caf%C3%A9.html"),
        (False, "blog/kept", "blog/kept.html"),
        (False, "blog/a?b=1#c", "news.html?b=1#c"),
        (False, "wiki/a%3Fb%23c.html?d=1", f"{OTHER}/w/a%3Fb%23c.html?from=docs&d=1"),
        (True, "faq.html?a#b", "faq/?a#b"),
        (True, "Guide/Install/index.html", "guide/install/"),
        (True, "blog/kept.html", "blog/kept/"),
    ],
)
def test_another_spelling_goes_on(bases, arrives, folders, start, end):
    arrives(bases[folders] + start, end if is_external(end) else bases[folders] + end)


@pytest.mark.parametrize(
    ("path", "pages"),
    [
        ("TWIN.html", ["Twin", "twin"]),
        ("tools/B.html", ["tools/b", "tools/b/index"]),
        ("fqa.html", ["faq"]),
        ("faq.html).", ["faq"]),
        ("questions.html", ["faq"]),
        ("old/folder/config.htm", ["guide/configuration"]),
        ("api/pkg.nope.html", ["api/pkg"]),
        ("setup", ["guide/install"]),
        ("setpu.html", ["guide/install"]),
        ("zzzz.html", []),
        ("guide/configuration.html", []),
    ],
)
def test_a_guess_is_only_offered(bases, tab, path, pages):
    box = help_at(tab, bases[False] + path)
    assert offers(tab) == [f"/html/{page}.html" for page in pages]
    assert (tab.url, box.locator("b").count()) == (bases[False] + path, 0)


def test_a_page_comes_before_its_source_code(bases, tab):
    help_at(tab, f"{bases[False]}install.html")
    assert offers(tab)[0] == "/html/guide/install.html"


def test_an_address_is_only_text(bases, tab):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    paths = """/evil.example/faq.html %2f%2fevil.example %5cevil.example/faq wiki/a%2fb wiki/a%5cb
        wiki//evil.example sub/evil.example/a sub/evil.example%23 sub/a@evil.example at.evil.example
        at@evil.example at:1@evil.example javascript:alert(1) %E0%A4 %ff/faq __proto__ constructor
        %3Cimg%20src=x%20onerror=alert(1)%3E ../faq.html ..//evil.example/html/faq"""
    for path in [*paths.split(), "a-" * 100 + "/b" * 1000]:
        box = help_at(tab, bases[False] + path)
        assert tab.url.startswith(bases[False].removesuffix("html/")), path
        assert box.locator("code :not(wbr), img").count() == 0
        assert all(link.startswith("/html/") for link in offers(tab)), path
    assert errors == []


def test_a_target_that_leads_back_is_no_loop(bases, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request.is_navigation_request()))
    help_at(tab, f"{bases[True]}guide/Configuration")
    assert 2 < sum(requests) < 10


def test_many_certain_answers_in_one_tab_are_no_loop(bases, tab):
    for _ in range(6):
        tab.goto(f"{bases[False]}FAQ", wait_until="commit")
        tab.wait_for_url(f"{bases[False]}faq.html")
    assert tab.inner_text("h1") == "Frequent questions"


@pytest.mark.parametrize("seed", range(40))
def test_the_flat_lists_agree_with_the_resolver_on_random_moves(seed):
    chance = random.Random(seed)
    folders = ["a", "b", "c", "a/a", "a/b", "b/a", "c/c"]
    olds = chance.sample([f"{folder}/{end}" for folder in folders for end in "**x"], 7)
    fixed = ["-", "-", "live", "b/live", "missing", OTHER]
    lines = {
        old: chance.choice(
            fixed + [f"{to}/*" for to in (*folders, OTHER) if "*" in old and to[0] > old[0]] * 2
        )
        for old in olds
    }
    resolver = moves.resolver("; ".join(map(" ".join, lines.items())), "live b/live c/x")
    flat, planned = unlisted_names(resolver), plan_redirects(resolver).redirects

    def looked_up(name):
        if name in flat.names:
            return flat.names[name], ""
        for pattern, fate in flat.patterns.items():
            if name.startswith(start := pattern.removesuffix(STEM)):
                return fate, name.removeprefix(start)
        return None, ""

    parts = ["", *(f"{folder}/" for folder in folders)]
    names = {f"{a}{b}{end}" for a in parts for b in parts for end in ("x", "y", "live")}
    for name in sorted(names - resolver.pages.keys() - planned.keys()):
        end, (fate, stem) = resolver.resolve(name), looked_up(name)
        if end.moved:
            assert fate.target.page.replace(STEM, stem) == end.page, (name, lines)
        else:
            assert type(fate) is (Removed if end.outcome is Outcome.GONE else type(None)), name
