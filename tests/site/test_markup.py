import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from sphinx_compiler_links.site import markup
from sphinx_compiler_links.site.markup import Edit


def first_values(content):
    return markup.values(content, next(markup.tags(content)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"<P>a < b</P ><br/>", "p /p br"),
        (b"<!-- <a> --><b><!--><i><!-- --!><u><!-- <s>", "b i u"),
        (b"<!DOCTYPE html><?xml <a> ?></ <i><b>", "b"),
        (b"<a title='>' alt=\"<b>\"><i>", "a i"),
        (b'<a href=x?y="z><b title="">', "a b"),
        (b"<script>'<a>' </scripts></SCRIPT><b>", "script /script b"),
        (b"<script><!--<script></script><a>--></script><b>", "script /script b"),
        (b"<script><!-- </script><b>", "script /script b"),
        (b"<title><a></title><textarea><b>", "title /title textarea"),
        (b"<svg><title/><a>", "svg title a"),
        (b"<plaintext></plaintext><a>", "plaintext"),
        (b'<b><a href="never closed><i>', "b"),
    ],
)
def test_only_what_a_browser_takes_for_a_tag_is_one(content, expected):
    assert " ".join("/" * tag.closing + tag.name for tag in markup.tags(content)) == expected


def test_the_head_ends_at_its_end_tag_or_at_the_body():
    assert [tag.name for tag in markup.head_tags(b"<meta></head><link>")] == ["meta", "head"]
    assert [tag.name for tag in markup.head_tags(b"<meta><body><link>")] == ["meta", "body"]


def test_attributes_take_any_quoting_and_the_first_of_two_counts():
    content = b"<a HREF = 'x' href=y hidden title=\"'\"rel=a/b>"
    assert first_values(content) == {"href": "x", "hidden": "", "title": "'", "rel": "a/b"}


PIECES = [*"ab =\"'/\n;é", "&amp", "&copy", "&notit;", "&#65", "&#x41;", "&#0;", "&no;", "&"]


@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_attributes_agree_with_a_browser_engine(text):
    content = f"<p {text}>".encode()
    node = LexborHTMLParser(content).css_first("p")
    expected = [{name: value or "" for name, value in node.attributes.items()}] if node else []
    ours = [markup.values(content, tag) for tag in markup.tags(content)]
    # Names are only ever compared with ASCII ones, so their encoding does not matter.
    assert [list(values.values()) for values in ours] == [list(v.values()) for v in expected]


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"])), st.sampled_from([b"'", b'"']))
def test_an_edit_of_a_value_changes_that_value_alone(text, quote):
    content = b"<a id=1 href=%sold%s rel=x>" % (quote, quote)
    _, start, end = markup.attributes(content, next(markup.tags(content)))["href"]
    edited = markup.apply_edits(content, [Edit(start, end, markup.escape(text))])
    assert edited.isascii()
    assert first_values(edited) == {"id": "1", "href": text, "rel": "x"}


def test_edits_apply_in_the_order_of_their_places():
    assert markup.apply_edits(b"abcd", [Edit(3, 4, b""), Edit(0, 1, b"xx")]) == b"xxbc"


@pytest.mark.parametrize("piece", [b"<a ", b"<!--", b"<a b='", b"<script>", b"<a/", b"<a  "])
def test_markup_that_never_ends_is_read_to_the_end(piece):
    assert [tag.name for tag in markup.tags(b"<i>" + piece * 50_000)] in (["i"], ["i", "script"])
