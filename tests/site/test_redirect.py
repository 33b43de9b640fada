import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.moves.layout import Layout, quote_fragment
from sphinx_compiler_links.moves.names import ANY, Place
from sphinx_compiler_links.moves.redirects import Route
from sphinx_compiler_links.publish import script
from sphinx_compiler_links.publish.redirect_page import RedirectPages
from sphinx_compiler_links.site.page import parse_redirect
from sphinx_compiler_links.site.redirect import Redirect
from support.moves import end_for

LONG_TEXT = "<p>Text.</p>" * 300


def jump(text):
    return parse_redirect(text.encode())


@pytest.mark.parametrize(
    "content",
    ["0; url=new.html", "5;URL='new.html'", "0,new.html", " 0.5 ; url = new.html ", "0 new.html"],
)
def test_a_refresh_may_be_spelled_in_many_ways(content):
    page = f'<META CONTENT="{content}" HTTP-EQUIV=Refresh>{LONG_TEXT}'
    assert jump(page) == Redirect("new.html", "new.html")


@pytest.mark.parametrize(
    ("code", "end"),
    [
        ("location.replace('new.html')", "new.html"),
        ('window.location.href = "new.html" + window.location.hash', "new.html#x"),
        ("location = 'new.html' + (location.search || '') + location.hash", "new.html#x"),
        ("location.assign('new.html#own')", "new.html#own"),
    ],
)
def test_a_small_page_may_redirect_by_script_alone(code, end):
    assert jump(f"<script>{code}</script>").link_for("x") == end


@pytest.mark.parametrize(
    "page",
    [
        '<meta http-equiv="refresh" content="300">',
        '<meta http-equiv="refresh" content="0; url=">',
        '<!-- <meta http-equiv="refresh" content="0; url=new.html"> -->',
        '<code>&lt;meta http-equiv="refresh" content="0; url=new.html"&gt;</code>',
        "<!-- <script>location.replace('new.html')</script> -->",
        "<script>location.replace('v' + version)</script>",
        "<script>location = '#top'</script>",
        "<script>if (old) location.replace('new.html')</script>",
        f"<script>location.replace('new.html')</script>{LONG_TEXT}",
        f'<noscript><meta http-equiv="refresh" content="0; url=plain.html"></noscript>{LONG_TEXT}',
    ],
    ids=lambda page: page[:60],
)
def test_a_page_that_only_resembles_a_redirect_is_none(page):
    assert jump(page) is None


def test_a_themed_redirect_page_may_keep_its_refresh_in_noscript():
    refresh = '<noscript><meta http-equiv="refresh" content="0; url=new.html"></noscript>'
    page = f"{refresh}{LONG_TEXT}<script>go('new.html' + location.hash)</script>"
    assert jump(page).link_for("x") == "new.html#x"


@pytest.mark.parametrize(
    "table",
    [
        *("", "[]", "{}", '{"to":1,"other":null,"sections":{}}', "[" * 100_000),
        *('{"to":0,"other":[],"sections":{}}', '{"to":"a","other":null,"sections":[[1,"b"]]}'),
    ],
    ids=len,
)
def test_a_damaged_table_leaves_the_refresh(table):
    page = f"<script data-compiler-links='{table}'></script>"
    assert jump(page) is None
    assert jump(f'{page}<meta http-equiv=refresh content="0; url=a">') == Redirect("a", "a")


names = st.text("ab '\"%&<>{}é日", min_size=1, max_size=6).map(lambda text: f"n{text}n")
places = st.builds(Place, names, st.just("") | names)
routes = st.one_of(
    names.map(lambda page: Route(Place(page), Place(page, ANY))),
    st.builds(Route, places, places, st.dictionaries(names, places), st.none()),
    st.builds(Route, st.none(), st.none(), st.dictionaries(names, places, min_size=1), st.none()),
    st.builds(Route, places, st.just(Place(f"generated/{ANY}", ANY)), st.just({}), st.none()),
)


@given(routes, st.sampled_from([Layout(), Layout(folders=True)]))
def test_our_redirect_page_reads_back_as_its_route(route, layout):
    read = parse_redirect(RedirectPages({}, layout, None).render("a/old", route))
    assert not read.is_live
    for anchor in ("", "other", *route.sections):
        end = end_for(route, anchor)
        assert read.link_for(quote_fragment(anchor)) == (
            end and script.link_to(end, "a/old", layout)
        )


def test_a_page_that_forwards_an_anchor_is_live():
    route = Route(None, None, {"old": Place("page", "new")})
    read = jump(script.table_script("page", route, Layout(), script.ON_LOST_ANCHOR) + LONG_TEXT)
    assert read.is_live
    assert [read.link_for(fragment) for fragment in ("", "old", "x")] == [None, "#new", None]


@pytest.mark.parametrize(
    ("delay", "jumps"), [("0", True), (".5", True), ("10", True), ("600", False)]
)
def test_a_page_that_waits_long_enough_to_be_read_is_no_redirect(delay, jumps):
    content = f'<meta http-equiv="refresh" content="{delay}; url=a.html">'.encode()
    assert (parse_redirect(content) is not None) is jumps


@pytest.mark.parametrize("extra", ['"unlisted":1', '"others":3', '"others":{"a":[]}'])
def test_a_damaged_shared_table_is_no_redirect(extra):
    table = f'{{"to":"a.html","other":"b.html","sections":{{}},{extra}}}'
    assert parse_redirect(f"<script data-compiler-links='{table}'></script>".encode()) is None
