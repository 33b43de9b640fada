import pytest
from hypothesis import given
from hypothesis import strategies as st
from sphinx.util.matching import patfilter

from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.parse import parse, possible_references, real_references
from sphinx_compiler_links.source.toctrees import Claim, ToctreeRules, surplus
from support.checking import write_site
from support.moves import resolver

RST = """
:doc:`yes1`, ``:doc:`no1```, `yes2`:ref: and :std:doc:`Title
<yes3>`, :doc:`!no2`, \\:doc:`no3`::

   :doc:`no4`

.. :doc:`no5`

.. unknown:: :doc:`yes4`

   +-------------+
   | :any:`yes5` |
   +-------------+

.. code-block:: rst

   :doc:`no6`

>>> ":doc:`no7`"
"""
MYST = """
[a](yes1) `[a](no1)` ![a](no2) {doc}`Title <yes2>` \\[a](no3) [a](<yes3> "title") [b]

[b]: yes4

    [a](no4)

<!-- [a](no5) -->

````{note}
[a](yes5)
```
[a](no6)
```
````

```{eval-rst}
:doc:`yes6`
```

:doc:`no7`
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("suffix", "text"), [(".rst", RST), (".md", MYST)], ids=["rst", "myst"])
def test_only_what_the_parser_takes_is_a_reference(suffix, text, newline):
    text = text.replace("\n", newline)
    real = real_references(text, suffix, list(possible_references(text, suffix)))
    assert all(real.values())
    spans = sorted(text[found.start : found.end] for found in real)
    assert spans == [f"yes{number + 1}" for number in range(text.count("yes"))]


@pytest.mark.parametrize(
    ("suffix", "text", "verdicts"),
    [
        (
            ".rst",
            ".. csv-table::\n  :header: a,:doc:`x`\n\n  :doc:`x`,``:doc:`x```",
            [True, True],
        ),
        (".rst", ".. csv-table::\n  :delim: ;\n\n  *a;b\n  :doc:`x`;c*", [True]),
        (".rst", '.. csv-table::\n\n  "So::\n\n    :doc:`x`"', []),
        (".rst", ".. note:: \\:doc:`x`", []),
        (".md", "```{csv-table}\na,[a](x)\n```", [True]),
        (".rst", ".. literalinclude:: a\n   :caption: See\n      :doc:`x`", [True]),
        (".rst", ".. card::\n\n   :doc:`x`\n   ^^^^^^^^^^\n   Text", [True]),
        (".rst", ".. admonition:: Title::\n\n   :doc:`x`", [True]),
        (".rst", ".. note:: So::\n\n      :doc:`x`\n\n   :doc:`x`", [True]),
        (".rst", ".. parsed-literal::\n\n   >>> :doc:`x`", [True]),
        (".rst", "\udc93:doc:`x`\udc94", [True]),
        (".rst", ".. jupyter-execute::\n\n   ':doc:`x`'", []),
        (".rst", ".. tsv-table::\n\n   a;:doc:`x`", [False]),
        (".md", "---\nmyst:\n  substitutions:\n    a: '{doc}`x`'\n---", [True]),
        (".md", "```{note}\n:class: a\n  [a](x) `[a](x)` ![a](x)\n```", [True]),
        (".md", "```{glossary}\nTerm\n    One.\n\n    [a](x)\n```", [True]),
        (".md", "```{parsed-literal}\n    [a](x)\n```", [True]),
        (".md", '<div class="admonition">\n<p>[a](x)</p>\n</div>', [True]),
    ],
)
def test_a_reference_in_an_odd_place_is_found_or_in_doubt(suffix, text, verdicts):
    real = real_references(text, suffix, list(possible_references(text, suffix)))
    assert list(real.values()) == verdicts


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".rst", "A\n\n.. only:: html\n\n   .. toctree::\n      :glob:\n\n      a\n\n      B <b*>"),
        (".md", "A\n\n````{only} html\n\n```{toctree}\n:glob:\n\na\n\nB <b*>\n```\n````"),
    ],
)
def test_a_toctree_knows_the_line_of_each_entry(suffix, text):
    assert parse(text, suffix).toctrees == [([(7, "a"), (9, "B <b*>")], True)]


def test_a_page_has_the_ids_and_labels_of_what_it_includes(tmp_path):
    files = {
        "index.rst": "Home\n====\n",
        "a/page.rst": "Page\n====\n\n.. include:: ../parts/one.inc\n\n.. include:: missing.inc\n",
        "parts/one.inc": ".. _First:\n\nOne\n---\n\n.. include:: /parts/two.inc\n",
        "parts/two.inc": "Two\n---\n\n.. include:: /parts/one.inc\n",
        "_build/left.rst": "Left\n====\n",
    }
    sources = SourceFolder(str(write_site(tmp_path, files)))
    assert sorted(sources) == ["a/page", "index"]
    assert sources["a/page"] == {"page", "first", "one", "two"}
    assert (sources.labels("a/page"), sources.has_label("first")) == ({"first": "first"}, True)
    assert list(sources.readers("parts/two.inc")) == ["a/page"]


PAGES = ["a", "ab", "a/b", "a/b/c", "b-", "b]", "c!", "c1"]


@pytest.mark.filterwarnings("ignore:Possible nested set")
@given(st.lists(st.sampled_from([*"abc/*?1", "**", "[ab]", "[!a]", "[0-9]", "["]), max_size=4))
def test_a_glob_lists_what_sphinx_does(parts):
    rules = ToctreeRules(resolver("", " ".join(PAGES)), PAGES, [".rst"], "index")
    assert rules.matching("index", "".join(parts)) == sorted(patfilter(PAGES, "".join(parts)))


def test_a_page_is_listed_once_and_never_below_itself():
    rows = [(True, "a", 0, "new", "x"), *((False, "b", n, "new", o) for n, o in enumerate("xyx"))]
    assert surplus({}, map(Claim._make, rows)) == {("a", 0, "new"), ("b", 1, "new")}
    assert surplus({"top": ["a"]}, [Claim(False, "a", 0, "top", "x")]) == {("a", 0, "top")}


@pytest.mark.parametrize("length", [1, *range(488, 496), 2000])
def test_a_myst_role_of_any_length_is_read_whole(length):
    target = "a" * length
    text = f"{{x}} {{doc}}``{target}`` [{{ref}}`b`](c) {{doc}}`unclosed"
    assert parse(text, ".md").references == [("doc", target), ("link", "c"), ("ref", "b")]
