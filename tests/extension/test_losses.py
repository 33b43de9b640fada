"""Which ids and pages are losses. A baseline's record, its folder and `diff` give one answer."""

import json
import re

import pytest

from sphinx_compiler_links.moves.names import is_reference
from support.command import run

THEMES = ["alabaster", "furo", "pydata_sphinx_theme", "sphinx_rtd_theme"]
AUTOMATIC_RST = """
.. contents::

Notes [#]_ [1]_, :index:`a word` and :pep:`8`.

.. [#] One.
.. [1] Two.

.. index:: entry

.. figure:: /dot.svg

   Caption

.. table:: Caption

   = =
   a b
   = =

.. code-block:: python
   :caption: Caption
   :linenos:

   pass

.. math:: a

.. math:: b

.. todo:: Later.

.. glossary::

   日本
      Text.

.. option:: 日本

.. tab-set::

   .. tab-item:: A

      Text.

   .. tab-item:: B

      Text.

日本語
------

2024
----
"""
AUTOMATIC_MYST = r"""
\begin{equation}
a
\end{equation}

$$ b $$

A note[^1].

[^1]: Text.

## Twice

## Twice
"""
# Each source with the ids that it gives.
AUTHORED_RST = {
    ".. module:: pkg.util": "module-pkg.util",
    ".. function:: ed25519()": "pkg.util.ed25519",
    "A [#f1]_ [CIT2]_ _`target`.\n\n.. [#f1] Note.\n.. [CIT2] Book.": "f1 cit2 target",
    '.. productionlist:: g\n   stmt: "a"': "grammar-token-g-stmt",
    ".. glossary::\n\n   widget\n      Text.\n\n   404\n      Text.": "term-widget term-404",
    ".. figure:: /dot.svg\n   :name: figure-1\n\n   Caption": "figure-1",
    ".. math:: c\n   :label: euler-0": "equation-euler-0",
    ".. tab-set::\n\n   .. tab-item:: A\n      :name: linux\n\n      Text.": "linux",
    ".. _id90:\n\nText.": "id90",
    ".. _index-90:\n\nText.": "index-90",
    '.. raw:: html\n\n   <div id="raw"></div><div class="c" id="step-1"></div>': "raw step-1",
    '.. raw:: html\n\n   <div id="id91"></div><b id="bold">b</b>': "id91 bold",
    "Line 1\n------": "line-1",
    ".. _step-2:\n\nStep\n----": "step-2 step",
    "Index 80\n--------": "index-80",
}
AUTHORED_MYST = {
    "[a]{#span} [b](https://e.example){#link} `c`{#code} [^named]": "span link code",
    "[^named]: Text.": "named",
    "{#id92}\nText.": "id92",
    "$$ c $$ (eq1)": "equation-eq1",
    '<div id="block">Text</div>': "block",
}


def write_pages(project, folder="", *, automatic=True, authored=True):
    rst = [*(AUTHORED_RST if authored else ()), AUTOMATIC_RST * automatic]
    myst = [*(AUTHORED_MYST if authored else ()), AUTOMATIC_MYST if automatic else "## Twice"]
    project.page(f"{folder}r", "\n\n".join(rst), title="Title")
    project.write(f"{folder}m.md", "---\norphan: true\n---\n# Title\n\n" + "\n\n".join(myst))


def losses(project, old, builder="html"):
    """Builds with each form of the baseline, and holds those and `diff` to one result."""
    results = []
    for baseline in filter(lambda path: path.exists(), (old, old / "compiler-links.json")):
        project.configure(compiler_links_baseline=str(baseline))
        built = project.build(builder=builder, out="new", strict=False)
        assert len(built.codes) == len(built.warnings)
        assert set(built.codes) <= {"lost", "lost_reference"}
        results.append(set(re.findall(r"the \w+ '(.*?)' is lost", built.log)))
        compared = run("diff", baseline, built.out, "--format", "json")
        results.append({finding["link"] for finding in compared.findings})
    assert all(result == results[0] for result in results), results
    return {name for name in results[0] if not is_reference(name)}


@pytest.fixture
def rich(project):
    project.use("myst_parser", "sphinx_design", "sphinx.ext.todo").write("dot.svg", "<svg/>")
    return project.configure(
        myst_enable_extensions=["amsmath", "attrs_block", "attrs_inline", "dollarmath"],
        myst_heading_anchors=2,
        math_number_all=True,
        numfig=True,
        todo_include_todos=True,
        html_split_index=True,
    )


@pytest.mark.parametrize(
    ("before", "after", "builder"),
    list(zip(THEMES, THEMES[1:] + THEMES[:1], ["html", "dirhtml"] * 2, strict=True)),
)
def test_a_move_to_another_theme_and_folder_loses_no_automatic_id(rich, before, after, builder):
    write_pages(rich)
    old = rich.configure(html_theme=before).build(builder=builder, out="old").out
    rich.delete("r.rst").delete("m.md").moves("r guide/r\nm guide/m\n")
    write_pages(rich.configure(html_theme=after, html_split_index=False), "guide/", automatic=False)
    assert losses(rich, old, builder) == set()


@pytest.mark.parametrize(("theme", "has_record"), list(zip(THEMES, [1, 0, 1, 0], strict=True)))
def test_each_authored_id_is_a_loss(rich, theme, has_record):
    write_pages(rich)
    old = rich.configure(html_theme=theme).build(out="old").out
    if not has_record:
        (old / "compiler-links.json").unlink()
    write_pages(rich, authored=False)
    # A function goes with its module.
    assert losses(rich, old) | {"r#pkg.util.ed25519"} == {
        f"{page}#{anchor}"
        for page, sources in (("r", AUTHORED_RST), ("m", AUTHORED_MYST))
        for anchor in " ".join(sources.values()).split()
    }


def test_equations_that_an_earlier_record_lists_as_sections_are_no_losses(rich):
    write_pages(rich)
    old = rich.build(out="old")
    record = old.record
    for page in record["pages"].values():
        page["sections"] |= {name: "" for name in page["anchors"] if name.startswith("equation-")}
    (old.out / "compiler-links.json").write_text(json.dumps(record))
    write_pages(rich.delete("r.rst").delete("m.md").moves("r a/r\nm a/m\n"), "a/")
    assert losses(rich, old.out) == set()


def test_an_equations_label_may_be_its_docname_and_a_number(project):
    old = project.page("a", ".. math:: x\n   :label: a-1").build(out="old").out
    assert losses(project.page("a"), old) == {"a#equation-a-1"}


def test_a_label_on_the_title_is_lost_only_if_it_is_elsewhere_now(project):
    project.write("a.rst", ":orphan:\n\n.. _dropped:\n.. _left:\n\nOne\n===\n")
    old = project.build(out="old").out
    project.page("a", title="Two").page("b", ".. _left:\n\nText.")
    assert losses(project, old) == {"a#left"}
    findings = run("diff", old, project.root / "new", "--format", "json").findings
    assert [finding["replacement"] for finding in findings] == ["b#left", "a#two"]


DOMAIN = """
from sphinx.domains import Domain, Index

class Table(Index):
    name, localname = "table", "Routes"
    def generate(self, docnames=None):
        return [("a", [("a", 0, "index", "", "", "", "")])], False

class Routes(Domain):
    name, indices = "routes", [Table]

def setup(app):
    app.add_domain(Routes)
"""


@pytest.mark.parametrize("has_record", [True, False])
def test_a_document_is_lost_whatever_its_name_and_an_index_is_not(project, has_record):
    names = {"genindex-notes", "search-tips", "my-modindex"}
    project.pages(*names).page("api", ".. module:: pkg\n.. function:: f()").extension(DOMAIN)
    old = project.configure(html_split_index=True).build(out="old")
    assert all(old.has(f"{name}.html") for name in ("genindex-F", "py-modindex", "routes-table"))
    if not has_record:
        (old.out / "compiler-links.json").unlink()
    for name in names:
        project.delete(f"{name}.rst")
    project.configure(html_use_index=False, html_domain_indices=False)
    assert losses(project, old.out) == names


@pytest.mark.parametrize("baseline", ["../old", "../old/compiler-links.json"])
def test_html_with_no_docname_is_said_to_be_left_out(project, baseline):
    project.write("extra/a.html", "<h1>A</h1>").configure(html_extra_path=["extra"])
    old = project.build(builder="dirhtml", out="old").out
    new = project.configure(compiler_links_baseline=baseline).build(builder="dirhtml")
    note = "not compared: 1 HTML file with no docname"
    assert note in new.log
    assert note in run("diff", project.source / baseline, new.out).stderr
    (new.out / "a.html").unlink()
    assert (
        f"{note}; the new site lacks 1 of them, such as a.html" in run("diff", old, new.out).stderr
    )


def test_the_pages_that_a_wildcard_makes_of_automatic_ids_are_no_losses(project):
    project.page("faq", ".. index:: word\n\nText.", sections=["Why"]).moves("faq/* faq#*")
    before = project.build(out="before")
    assert before.has("faq/index-0.html")
    project.page("faq").configure(compiler_links_baseline=str(before.out))
    lost = re.findall(r"'(faq.*?)' is lost", project.build(strict=False).log)
    assert sorted(lost) == ["faq#why", "faq/why"]


def test_nor_is_the_page_that_an_earlier_release_made_of_a_query(project):
    name = "old.html?highlight=x"
    before = project.pages("new").moves({name: "new"}).build(out="before")
    record = before.out / "compiler-links.json"
    record.write_text(json.dumps(before.record | {"moves": {name: "new"}, "redirects": [name]}))
    assert project.configure(compiler_links_baseline=str(record)).build().codes == []
