"""The scanner against the parsers, and the parsers against Sphinx's own build."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.source.conf import SourceSettings
from sphinx_compiler_links.source.myst_links import slugs_of
from sphinx_compiler_links.source.parse import parse
from sphinx_compiler_links.source.scan import scan
from support import html

# Each `N` becomes the number of the block, so that the names in a file differ.
RST = [
    "Plain title N\n-------------------",
    "The *fast* ``a_b`` path N\n----------------------------",
    "See :doc:`this <index>` and :math:`x` N\n-----------------------------------------",
    "Größe N & co.\n----------------",
    ".. _label-N:\n\nText.",
    ".. _Two Words N:\n\nText.",
    ".. _`with: colon N`:\n\nText.",
    ".. _link-N: https://example.org/",
    ".. _long-link-N:\n   https://example.org/",
    "An _`inline N` target, and ``_`literal N```.",
    "A `named N <https://example.org/>`_ link.",
    ".. note::\n   :name: note-N\n\n   .. _nested-N:\n\n   Text.",
    ".. code-block:: rst\n   :name: code-N\n\n   .. _in-code-N:\n\n   In code N\n   ---------",
    "Example::\n\n   .. _literal-N:\n\n   Text.",
    ".. A comment\n\n   .. _commented-N:",
    "* .. _item-N:\n\n  Text.",
    "=====  =====\nCell   N\n=====  =====",
    "Text with no blank line\nbefore a short line N\n--",
]
MYST = [
    "## Plain title N",
    "## The _fast_ `a_b` path N ##",
    "## See {doc}`this <index>` &amp; [that](index.rst) N",
    "## Größe N",
    "Underlined N\n---",
    "(label-N)=\nText.",
    "{#attribute-N}\nText.",
    "A [span]{#span-N}, and `[code]{#code-N}`.",
    "```\n## In code N\n(in-code-N)=\n```",
    "~~~python\n# A comment N\n~~~",
    "````{note}\n:name: note-N\n\n(nested-N)=\nText.\n\n```\n## Deep N\n```\n````",
    ":::{note}\n---\nname: yaml-N\n---\nText.\n:::",
    "```{eval-rst}\n.. _from-rst-N:\n\nText.\n```",
    "<!--\n## Commented N\n-->",
    "> (quoted-N)=\n> Text.",
    "#NoSpace N",
    "Code:\n\n    # Indented N",
]
BLOCKS = {".rst": RST, ".md": MYST}
TITLES = {".rst": "Title\n=====", ".md": "# Title"}


def source(suffix, blocks):
    numbered = (re.sub(r"\bN\b", str(number), block) for number, block in enumerate(blocks))
    return "\n\n".join([TITLES[suffix], *numbered, "The end.\n"])


def authored(ids):
    return {anchor for anchor in ids if not re.fullmatch(r"id\d+", anchor)}


def assert_scanner_agrees(text, suffix):
    scanned, parsed = scan(text, suffix), parse(text, suffix)
    assert (scanned.ids, scanned.labels) == (authored(parsed.ids), parsed.labels)
    assert [heading[:2] for heading in scanned.headings] == [h[:2] for h in parsed.headings]


@pytest.mark.parametrize("suffix", BLOCKS)
@settings(max_examples=60)
@given(data=st.data(), newline=st.sampled_from(["\n", "\r\n", " \n"]))
def test_the_scanner_finds_what_the_parser_does(suffix, data, newline):
    blocks = data.draw(st.lists(st.sampled_from(BLOCKS[suffix]), max_size=8))
    assert_scanner_agrees(source(suffix, blocks).replace("\n", newline), suffix)


@pytest.mark.parametrize("suffix", BLOCKS)
def test_both_find_the_ids_that_sphinx_writes(project, suffix):
    text = source(suffix, BLOCKS[suffix])
    project.use("myst_parser").write(f"page{suffix}", text)
    project.configure(myst_enable_extensions=["attrs_block", "attrs_inline", "colon_fence"])
    ids = html.attribute(project.build(strict=False).read("page.html"), "[role=main] [id]", "id")
    assert len(ids) >= 12
    assert authored(parse(text, suffix).ids) == authored(ids)
    assert_scanner_agrees(text, suffix)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".rst", ".. include:: a.inc\n\n.. include:: b.inc\n   :literal:\n\n::\n\n .. include:: c"),
        (".md", "```{include} a.inc\n```\n```{include} b.inc\n:literal:\n```\n"),
    ],
)
def test_only_an_include_of_markup_counts(suffix, text):
    assert scan(text, suffix).includes == parse(text, suffix).includes == [("a.inc", suffix, False)]


def test_each_slug_is_the_one_that_myst_resolves(project):
    titles = ["The _fast_ path", "What's `new`?", "Twice", "Twice", "1. Größe", "A {abbr}`b` c"]
    text = "# Title\n" + "".join(f"\n## {title}\n" for title in titles)
    slugs = slugs_of(parse(text, ".md").headings, SourceSettings())
    assert len(slugs) == 1 + len(titles)
    project.use("myst_parser").configure(myst_heading_anchors=2)
    project.write("page.md", f"---\norphan: true\n---\n{text}")
    links = "".join(f"[x](page.md#{slug})\n" for slug in slugs)
    built = project.write("user.md", f"---\norphan: true\n---\n# User\n{links}").build()
    assert built.links("user.html") == [(f"page.html#{anchor}", "x") for anchor in slugs.values()]


def test_a_slug_that_depends_on_the_depth_of_anchors_is_left_out():
    headings = parse("# Title\n\n## A\n\n### Twice\n\n## Twice\n", ".md").headings
    assert slugs_of(headings, SourceSettings()) == {"title": "title", "a": "a", "twice": "twice"}
