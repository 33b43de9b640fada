import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sphinx_compiler_links.site.page import parse_page
from support.checking import findings, write_site

UNUSUAL = """<!DOCTYPE html><title><a href="in-title"></title>
<A HREF="capitals">
<a href='single'>
<a href=bare>
<a title="a > b" href = "after-bracket" href="second">
<a
   class="x"
   href="later-line">
<!-- <a href="comment"> <p id="commented"> -->
<script>document.write('<a href="script">')</script>
<p title='<a href="attribute">' data-href="data">&lt;a href="text"&gt;
<textarea><a href="textarea"></textarea><template><a href="template"></template>
<IMG SRC=image><a href="capitals">
<a href="#commented"><a href="#Upper"><P ID=Upper>
"""


@pytest.mark.parametrize(
    "content",
    [
        UNUSUAL.encode(),
        UNUSUAL.encode("utf-8-sig"),
        UNUSUAL.encode("utf-16"),
        UNUSUAL.replace("\n", "\r\n").encode(),
    ],
    ids=["utf-8", "bom", "utf-16", "crlf"],
)
def test_markup_is_read_as_a_browser_reads_it(tmp_path, content):
    write_site(tmp_path, {"index.html": content})
    assert sorted((finding.line, finding.link) for finding in findings(tmp_path)) == [
        (2, "capitals"),
        (3, "single"),
        (4, "bare"),
        (5, "after-bracket"),
        (8, "later-line"),
        (13, "capitals"),
        (13, "image"),
        (14, "#commented"),
    ]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<img src="a" srcset="b 1x,c, d,e 2x">', ["a", "b", "c", "d,e"]),
        ('<link rel="stylesheet" href="a"><script src="b"></script>', ["a", "b"]),
        ('<video src="a" poster="b"><source src="c"><track src="d"></video>', list("abcd")),
        ('<object data="a"></object><iframe src="b"></iframe><area href="c">', list("abc")),
        ('<svg><title/><use href="#a"/><a xlink:href="b"/></svg>', ["#a", "b"]),
        ('<a href="a?b=1&copy=2&amp;c">', ["a?b=1&copy=2&c"]),
        (f'<img alt="{"x" * 600}" src="a"><a href="b">', ["a", "b"]),
    ],
    ids=["images", "head", "video", "embedded", "svg", "entities", "long"],
)
def test_every_kind_of_link_is_found(markup, expected):
    assert parse_page(markup.encode()).links == expected


def test_a_declared_charset_is_honoured():
    page = parse_page('<meta charset="iso-8859-1"><p id="größe">'.encode("latin-1"))
    assert page.anchors == {"größe"}


PIECES = [
    *['<a href="a">', '<a class="b" href="c" title="d">', "<A HREF=e>", "<a name='f'>", "</a>"],
    *['<span class="g">', '<div id="h">', '<p class="i" id="j&amp;">', "<br />", "<img src=k>"],
    *["<a ", "<p ", "<img ", "href", "src", "id", "=", '"', "'", ">", "/", " ", "\n", "x", "&lt"],
    *['<span class="', '<a href="', '<div id="', "<!--", "-->", "<!", "<?", "<", "</"],
    *["<script>", "</script>", "<style>", "</style>", "<title>", "</title>"],
    *["<textarea>", "</textarea>", "<template>", "</template>"],
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@example('</ <a href="a"></p title="<a href=b>"><div id="">')
def test_links_and_anchors_agree_with_a_browser_engine(text):
    tree = LexborHTMLParser(f"<!DOCTYPE html><body>{text}")

    def values(tag, name):
        return {node.attributes[name] or "" for node in tree.css(f"{tag}[{name}]")}

    page = parse_page(text.encode())
    assert set(page.links) == values("a", "href") | values("img", "src")
    assert page.anchors == (values("", "id") | values("a", "name")) - {""}


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_a_link_is_on_the_line_that_is_reported(text):
    content = text + '"\'></script></style></title></textarea>--><a href="last">'
    page = parse_page(content.encode())
    lines = [line for line, link in zip(page.lines, page.links, strict=True) if link == "last"]
    is_link = LexborHTMLParser(f"<!DOCTYPE html><body>{content}").css_first("a[href=last]")
    assert lines == [content.count("\n") + 1] * bool(is_link)
