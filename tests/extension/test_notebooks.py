"""Links by a source file's name, as nbsphinx reads them."""

import importlib.util
import json

import pytest

from support import programs


def notebook(text):
    cell = {"cell_type": "markdown", "metadata": {}, "source": text}
    metadata = {"nbsphinx": {"orphan": True}}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


TARGET = notebook("# Title\n\n## The Part\n\n## Renamed")
MOVES = """\
My_Old guide/new
My_Old#Gone-Part guide/new#Renamed
text guide/new#The-Part
forum https://f.example/
"""


@pytest.fixture
def site(project):
    programs.require("pandoc")
    if not importlib.util.find_spec("nbsphinx"):
        programs.missing("nbsphinx is not installed")
    return project.use("nbsphinx").configure(nbsphinx_execute="never")


@pytest.mark.parametrize(
    ("builder", "file", "new"),
    [("html", "a/b.html", "../guide/new.html"), ("dirhtml", "a/b/index.html", "../../guide/new/")],
)
def test_links_in_rst_lead_to_the_new_page(site, builder, file, new):
    text = """
    `page <../My_Old.ipynb>`_ `part <../My_Old.ipynb#the-part>`_ named_ `out <../forum.rst>`__
    `other <../unknown.ipynb>`_ `remote <https://e.example/My_Old.ipynb>`_
    `outside <../../My_Old.ipynb>`_

    .. _named: ../My_Old.ipynb#Gone-Part
    """
    site.write("guide/new.ipynb", TARGET).page("a/b", text).moves(MOVES)
    assert site.build(builder=builder).links(file) == [
        (new, "page"),
        (f"{new}#The-Part", "part"),
        (f"{new}#Renamed", "named"),
        ("https://f.example/", "out"),
        ("../unknown.ipynb", "other"),
        ("https://e.example/My_Old.ipynb", "remote"),
        ("../../My_Old.ipynb", "outside"),
    ]


def test_a_link_follows_a_move_that_is_declared_later(site):
    site.write("guide/new.ipynb", TARGET).page("a", "`b <My_Old.ipynb#The-Part>`_").build()
    assert site.moves(MOVES).build().links("a.html") == [("guide/new.html#The-Part", "b")]


def test_a_link_in_one_page_of_many_starts_at_its_own_folder(site):
    site.write("guide/new.ipynb", TARGET).page("a/b", "`b <../My_Old.ipynb>`_")
    site.write("index.rst", "Home\n====\n\n.. toctree::\n   :hidden:\n\n   a/b\n   guide/new\n")
    site.build(builder="singlehtml")
    [(url, _)] = site.moves(MOVES).build(builder="singlehtml").links("index.html")
    assert url.endswith("#document-guide/new")


def test_a_section_that_the_new_page_lacks_is_reported(site):
    site.write("guide/new.ipynb", TARGET).page("a", "`b <My_Old.ipynb#Nowhere>`_").moves(MOVES)
    [warning] = site.build(strict=False).warnings
    assert "undefined label: '/guide/new.ipynb#nowhere'" in warning


LINKS = notebook(
    "# Links\n\n[page](My_Old.ipynb) [part](My_Old.ipynb#The-Part)"
    " [*moved*](My_Old.ipynb#Gone-Part) [text](text.rst)"
)
ENDS = [
    ("guide/new.html", "page"),
    ("guide/new.html#The-Part", "part"),
    ("guide/new.html#Renamed", "moved"),
    ("guide/new.html#The-Part", "text"),
]


def test_links_in_a_notebook_lead_to_the_new_page_with_no_warning(site):
    site.write("guide/new.ipynb", TARGET).write("links.ipynb", LINKS).moves(MOVES)
    assert site.build().links("links.html") == ENDS
    assert len(site.moves({}).build(strict=False).warnings) == len(ENDS)


def test_a_notebook_that_is_not_read_again_follows_the_move(site):
    site.write("My_Old.ipynb", notebook("# Title\n\n## The Part\n\n## Gone Part"))
    site.write("links.ipynb", LINKS).page("text").build()
    site.delete("My_Old.ipynb").delete("text.rst").write("guide/new.ipynb", TARGET).moves(MOVES)
    assert site.build().links("links.html") == ENDS


def test_a_link_within_a_notebook_follows_its_section(site):
    site.write("a.ipynb", notebook("# A\n\n[b](#Old-Name)\n\n## New")).moves("a#Old-Name a#New\n")
    assert site.build().links("a.html") == [("#New", "b")]
