import pytest
from hypothesis import given
from hypothesis import strategies as st

from sphinx_compiler_links.publish.head import set_canonical, set_script
from support import html

URL = "https://d.example/a?b&c"
LINK = b'<link rel="canonical" href="https://d.example/a?b&amp;c" />'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"<head></head>", b"<head>%s\n</head>" % LINK),
        (b"<title>T</title><p>", b"<title>T</title>%s\n<p>" % LINK),
        (
            b"<LINK HREF='x' REL=canonical>",
            b"<LINK HREF='https://d.example/a?b&amp;c' REL=canonical>",
        ),
        (b"<link rel=canonical href=x>\n  <link rel=canonical>\n<p>", b"%s\n<p>" % LINK),
        (
            b"<!-- <link rel=canonical> --></head>",
            b"<!-- <link rel=canonical> -->%s\n</head>" % LINK,
        ),
    ],
)
def test_only_the_link_changes(before, after):
    assert set_canonical(before, URL) == after


PIECES = [
    b"<link rel=canonical href=x>",
    b'<link href="y" rel="alternate Canonical"/>',
    b"<meta property=og:url content=z>",
    b"<script>'<link rel=canonical></head>'</script>",
    b"<!-- </head> -->",
    b"<title><link rel=canonical></title>",
    b"\r\n",
]
HEADS = st.lists(st.sampled_from(PIECES), max_size=5).map(
    lambda p: b"<head>%s</head>" % b"".join(p)
)


@given(HEADS, st.sampled_from([URL, None]))
def test_a_browser_finds_one_link_and_a_second_edit_changes_nothing(head, url):
    edited = set_canonical(head, url)
    assert html.attribute(edited, "link[rel~=canonical i]", "href") == ([url] if url else [])
    assert set(html.attribute(edited, "[property]", "content")) <= {url}
    assert set_canonical(edited, url) == edited


@given(HEADS)
def test_our_script_can_be_replaced_and_taken_out(head):
    first, second = (b"<script data-compiler-links='%d'></script>" % n for n in (1, 2))
    replaced = set_script(set_script(head, first), second)
    assert html.attribute(replaced, "script[data-compiler-links]", "data-compiler-links") == ["2"]
    assert set_script(replaced, b"") == head
