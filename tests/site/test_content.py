"""A page's title, its anchors, and those among them that people link to."""

import pytest

from sphinx_compiler_links.site.content import summarize


def read_page(content, url):
    return summarize(content, url)


CONTENT = """
<section id="title"><span id="top-label"></span>
<h1>The <code>title</code><a class="headerlink" href="#title">¶</a></h1>
<p id="index-0">Text <a id="id1" href="#id2">1</a></p>
<section id="usage"><span id="how"></span><h2>Usage<a class="headerlink" href="#usage">#</a></h2>
<dl><dt id="pkg.load">load()</dt></dl>
<figure id="chart"></figure><p id="remark">Text</p>
<div class="highlight-python" id="listing"><pre><span id="code-1">pass</span></pre></div>
<div class="plot" id="f3a9c1e0"></div><input id="tab-1"><a name="named"></a>
</section>
<section id="id3"><h2>Usage</h2></section>
</section>
"""


@pytest.mark.parametrize(
    "frame",
    [
        '<div class="body" role="main">{}</div>',
        '<main><p id="tools"></p><article role="main" id="furo-main-content">{}</article></main>',
        '<main role="main"><span id="bar"></span><article class="bd-article">{}</article></main>',
    ],
)
def test_sections_are_the_lasting_anchors_of_the_content(frame):
    html = '<h1 id="logo">Site</h1><h3 id="searchlabel">Search</h3>' + frame.format(CONTENT)
    page = read_page(html.encode(), "a.html")
    assert page.title == "The title"
    assert page.sections == {
        "usage": "Usage",
        "how": "Usage",
        "pkg.load": "",
        "chart": "",
        "remark": "",
        "listing": "",
        "named": "",
    }
    assert {"logo", "title", "top-label", "id3", "code-1", "named"} <= page.anchors


@pytest.mark.parametrize(
    ("element", "is_authored"),
    [
        ('<h2 id="ieee754-floats">Floats</h2>', True),
        ('<p id="bug-1234567"></p>', True),
        ('<div id="ed25519"></div>', True),
        ('<a class="reference" href="x" id="rfc2616"></a>', True),
        ('<span id="v3-0"></span><span id="v3-1"></span>', True),
        ('<div id="chart-9f86d081884c"></div>', False),
        ('<div id="out1697040000123"></div>', False),
        (
            '<div class="panel" id="panel-1-TGludXg="></div><b aria-controls="panel-1-TGludXg=">',
            False,
        ),
    ],
)
def test_digits_alone_do_not_make_an_id_automatic(element, is_authored):
    page = read_page(f"<main><section><h1>T</h1><p>A</p>{element}</main>".encode(), "a.html")
    assert page.sections.keys() == (page.anchors if is_authored else set())


def test_an_equation_is_numbered_by_its_docname_as_docutils_spells_that():
    content = b'<main><div class="math" id="equation-grosze-0"></div></main>'
    assert read_page(content, "gr%C3%B6%C3%9Fe.html").sections == {}
    assert read_page(content, "size.html").sections == {"equation-grosze-0": ""}


def test_highlighted_source_has_no_sections():
    source = b'<pre><div class="viewcode-block" id="load"><span id="line-3">def</span></div></pre>'
    assert read_page(source, "_modules/pkg.html").sections == {}


@pytest.mark.parametrize(
    "content",
    [
        "<h1>Größe</h1>".encode(),
        '<meta charset="iso-8859-1"><h1>Größe</h1>'.encode("latin-1"),
        '<meta charset="no-such"><h1>Größe</h1>'.encode(),
        "<h1>Größe</h1>".encode("utf-16"),
        "<title>Größe</title>".encode(),
    ],
)
def test_the_title_is_read_in_the_pages_encoding(content):
    assert read_page(content, "a.html").title == "Größe"


@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"<frameset>", b"<p id><a name>"])
def test_odd_content_is_an_empty_page(content):
    page = read_page(content, "a.html")
    assert (page.title, page.anchors, page.sections) == ("", frozenset(), {})


def test_hand_written_anchors_of_a_heading_are_sections():
    content = b"""<a name=top></a><h1>Title</h1><div id=widget></div>
    <a name=one></a><h2>One</h2><div id=two><h2>Two</h2></div><a id=three></a><h3>Three</h3>"""
    assert read_page(content, "a.html").sections == {
        "one": "One",
        "two": "Two",
        "three": "Three",
        "widget": "",
    }


@pytest.mark.parametrize(
    "output",
    [
        '<div><div id="c1"></div><script>plot("c1")</script></div>',
        '<div id="vis-3fa85f6457174562"></div>',
        '<button id="tab-a1" aria-controls="p1"></button>'
        '<div class="p" id="p1" aria-labelledby="tab-a1"></div>',
        '<div class="proof" id="lemma-0"></div><div class="proof" id="lemma-1"></div>',
        '<svg><g><g><path id="arrow"></g></g></svg><map id="G"><area id="node"></map>',
        '<div class="cell_output"><div><table id="T_ab"><tr><td id="cell"></table></div></div>',
        '<nav class="contents" id="contents"></nav>',
    ],
)
def test_what_a_program_made_is_no_section(output):
    html = f'<section id="t"><h1>T</h1>{output}</section>'
    assert read_page(html.encode(), "a.html").sections == {}


def test_a_themes_blocks_around_the_document_are_no_sections():
    html = """<div role="main"><div class="banner" id="outdated"></div><article id="page">
    <p id="intro"></p><section id="t"><h1>T</h1><div id="mine"></div></section></article>
    <div id="comments"><button id="like"></button></div></div>"""
    assert list(read_page(html.encode(), "a.html").sections) == ["intro", "mine"]
