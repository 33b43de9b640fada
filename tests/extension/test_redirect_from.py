"""Moves that a document declares with `redirect-from`."""

import pytest

TO_NEW = [("new.html", "Title of new")]


@pytest.fixture
def site(project):
    """The toctree is read before the page that declares its entry's move."""
    project.page("user", ":doc:`old`").pages(*"abcdefgh")
    return project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n")


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_the_move_comes_and_goes_with_its_directive(site, jobs):
    for _ in range(2):
        built = site.page("new", ".. redirect-from:: old").build(jobs)
        assert built.links("index.html") == built.links("user.html") == TO_NEW
        assert (built.refresh("old.html"), built.record["moves"]) == ("new.html", {"old": "new"})
        assert "0 added, 0 changed, 0 removed" in site.build(jobs).log

        built = site.page("new").build(jobs, strict=False)
        assert built.links("index.html") == built.links("user.html") == []
        assert not built.has("old.html")
        assert built.warnings
        assert sorted(built.warnings) == sorted(
            site.build("-E", out="clean", strict=False).warnings
        )


def test_a_heading_that_has_its_old_title_again_stays_in_the_toctree(site):
    built = site.page("new", "Sub\n---\n\n.. redirect-from:: old\n.. redirect-from:: #sub").build()
    assert built.links("index.html")[0] == TO_NEW[0]


def test_the_move_goes_with_its_document(site):
    site.page("new", ".. redirect-from:: old").build()
    assert not site.delete("new.rst").build(strict=False).has("old.html")


def test_a_fault_is_reported_at_the_directive(site):
    built = site.page("new", ".. redirect-from:: old\n.. redirect-from:: a").build(strict=False)
    assert built.codes == ["shadowed"]
    assert "new.rst:7: WARNING" in built.warnings[0]


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_sphinx_still_reports_an_unknown_entry_once_at_its_line(site, jobs):
    site.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n   typo\n")
    [warning] = site.page("new", ".. redirect-from:: old").build(jobs, strict=False).warnings
    assert "index.rst:4: WARNING: toctree contains reference to nonexisting" in warning
    assert "'typo'" in warning


RST = """\
:orphan:

.. redirect-from:: before

.. _top:

.. redirect-from:: /from/root.rst

Title
=====

.. redirect-from:: #intro

First
-----

.. redirect-from::
   ros/one
   ros/two#part

.. note::

   .. redirect-from:: ../noted

Deeper
~~~~~~

.. redirect-from:: #old-heading

   ros/three
   ../out

:ref:`top`
"""
MYST = """\
---
orphan: true
---
```{redirect-from} before
```
```{redirect-from} /from/root.md
```
# Title

```{redirect-from} #intro
```
## First

```{redirect-from}
ros/one
ros/two#part
```
````{note}
```{redirect-from} ../noted
```
````
### Deeper

```{redirect-from} #old-heading

ros/three
../out
```
"""


@pytest.mark.parametrize(("suffix", "text"), [(".rst", RST), (".md", MYST)], ids=["rst", "myst"])
def test_each_form_moves_to_the_section_that_it_stands_in(project, suffix, text):
    built = project.use("myst_parser").write(f"guide/new{suffix}", text).build(strict=False)
    assert built.record["moves"] == {
        "guide/before": "guide/new",
        "from/root": "guide/new",
        "guide/new#intro": "guide/new",
        "ros/one": "guide/new#first",
        "ros/two#part": "guide/new#first",
        "noted": "guide/new#first",
        "guide/new#old-heading": "guide/new#deeper",
        "ros/three": "guide/new#deeper",
    }
    [warning] = built.warnings
    line = text.count("\n", 0, text.index("../out")) + 1
    assert f"new{suffix}:{line}: WARNING: redirect-from: '../out' leaves the site" in warning
    assert project.build(strict=False).warnings == [warning]


def test_old_anchors_of_the_page_arrive(project, serve, arrives):
    text = RST.replace("   ../out\n", "")
    page = serve(project.write("guide/new.rst", text).build().out) + "guide/new.html"
    arrives(f"{page}#old-heading", f"{page}#deeper")
    arrives(f"{page}#intro", page)


def test_a_pasted_address_a_label_and_an_object_are_old_names_too(project):
    body = "Part\n----\n\n.. redirect-from:: https://x.example/a%20b.html\n\n   ref:was\n   py:cut"
    project.page("guide/new", body).page("user", ":ref:`was` :func:`cut` :doc:`a b`")
    built = project.configure(html_baseurl="https://x.example/").build()
    assert [href for href, _ in built.links("user.html")] == ["guide/new.html#part"] * 3


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (".. redirect-from::", "invalid"),
        (".. redirect-from:: /a /b", "invalid"),
        (".. redirect-from:: a  # why", "invalid"),
        (".. redirect-from:: old", "conflict"),
    ],
)
def test_a_bad_directive_warns_at_its_line(project, body, code):
    built = project.page("new", body).moves("old index").build(strict=False)
    assert built.codes == [code]
    assert "new.rst:6: WARNING" in built.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_projects_own_directive_stays(project, order):
    project.extension(
        """
        from docutils.parsers.rst.directives.body import Rubric

        def setup(app):
            app.connect("builder-inited", lambda app: app.add_directive("redirect-from", Rubric))
        """
    )
    project.configure(extensions=project.settings["extensions"][::order])
    built = project.page("new", ".. redirect-from:: old").build()
    assert '"rubric">old<' in built.read("new.html")
    assert not built.has("old.html")
