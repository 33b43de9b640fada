"""What the sources cannot show is unknown, and a file is mended for every page that reads it."""

import pytest

from support.folder import Folder

BASE = "https://docs.example.org/"
OPTIONS = ("--root", "docs", "--moves", "moves.txt", "--base-url", BASE)


def verdict(folder, moves, files, name, text):
    """What `fix` writes for the one link in `text`, or else the code of its finding."""
    folder.write("moves.txt", moves)
    for file, content in {"index.rst": "", **files, name: text.replace("@", BASE)}.items():
        folder.write(f"docs/{file}", content)
    found = folder.fix(f"docs/{name}", *OPTIONS).findings
    assert len(found) <= 1
    is_fixed = found and found[0]["code"] == "fixed"
    after = folder.read(f"docs/{name}").replace(BASE, "@")
    assert is_fixed or after == text
    return after if is_fixed else found[0]["code"] if found else None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("api.rst", ".. py:function:: stays"),
        ("api.rst", ".. automodule:: pkg\n   :members:"),
        ("api.rst", ".. note::\n\n   .. glossary::\n\n      a\n         b"),
        ("api.rst", '.. raw:: html\n\n   <a id="stays"></a>'),
        ("api.rst", ".. include:: objects.inc"),
        ("api.md", '<div id="stays"></div>'),
        ("api.md", "```{eval-rst}\n.. autofunction:: stays\n```"),
        ("api.rst", ".. include:: generated.inc"),
        ("api.rst", ':raw-html:`<a id="stays"></a>`'),
        ("api.md", "{{ anchor }}"),
        ("api.ipynb", "{}"),
    ],
)
@pytest.mark.parametrize("link", ["@api.html#stays", "@older.html#stays", "[x](api.md#stays)"])
def test_a_wildcard_takes_no_anchor_that_a_build_may_have(folder, name, text, link):
    files = {name: text, "reference.md": "# Stays", "objects.inc": ".. c:macro:: stays"}
    assert verdict(folder, "api#* reference#*\nolder api", files, "a.md", link) == "uncertain"


@pytest.mark.parametrize(
    ("moves", "api", "link", "expected"),
    [
        ("api#* reference#*", ".. note:: Moved.", "@api.html#f", "@reference.html#f"),
        ("api#* reference#*", ".. note:: Moved.", "@api.html#id1", "uncertain"),
        ("api#* reference#*", ".. note:: Moved.", "@api.html#footnote-1", "uncertain"),
        ("api#* index#*", "", "@api.html#main-content", "uncertain"),
        ("api#* reference#*", ".. _f:\n\n.. automodule:: a", "@api.html#f", None),
        ("api#a.f reference#a.f", ".. automodule:: a", "@api.html#a.f", "@reference.html#a.f"),
        ("api#a.f reference#a.f", ".. function:: f(x)", "@api.html#a.f", "uncertain"),
        ("old api#top-part", ".. automodule:: a", "@old.html#a.f", "uncertain"),
        ("old api", ".. automodule:: a", "@old.html#a.f", "@api.html#a.f"),
    ],
)
def test_an_anchor_is_mended_where_the_sources_or_the_move_are_sure(
    folder, moves, api, link, expected
):
    files = {"api.rst": api, "reference.rst": ".. automodule:: a"}
    assert verdict(folder, moves, files, "a.rst", link) == expected


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("@genindex.html", "uncertain"),
        ("@genindex-A.html", "uncertain"),
        ("@mat-modindex.html", "uncertain"),
        ("@_modules/pkg.html", "uncertain"),
        ("@landing.html", "uncertain"),
        ("@copied.html", "uncertain"),
        ("@generated/pkg.Class.method.html", "uncertain"),
        (":doc:`generated/pkg.Class`", "uncertain"),
        (".. toctree::\n\n   generated/pkg.Class", "uncertain"),
        ("@other.html", "@guide.html"),
    ],
)
def test_a_wildcard_takes_no_page_that_a_build_may_make(folder, link, expected):
    files = {
        "conf.py": "html_additional_pages = {'landing': 'a.html'}\nhtml_extra_path = ['extra']",
        "extra/copied.html": "",
        "guide.rst": ".. autosummary::\n   :toctree: generated\n\n   pkg.Class",
    }
    assert verdict(folder, "* guide", files, "a.rst", link) == expected


@pytest.mark.parametrize(("move", "expected"), [("new-*", ":ref:`new-a`"), ("new-a", "uncertain")])
def test_a_label_wildcard_needs_a_target_that_shows_the_label(folder, move, expected):
    files = {"b.rst": ".. _new-a:\n\nB\n=\n"}
    assert verdict(folder, f"ref:old-* ref:{move}", files, "a.rst", ":ref:`old-a`") == expected


def test_the_record_of_a_build_with_the_moves_says_which_ids_are_live(project):
    links = f"{BASE}api.html#stays and {BASE}api.html#left"
    project.page("api", ".. py:function:: stays").page("reference", ".. py:function:: left")
    project.configure(html_baseurl=BASE).page("a", links)
    earlier = project.build(out="earlier")
    built = project.moves("api#* reference#*").build()
    options = (".", "--root", ".", "--moves", "moves.txt", "--moves")
    folder = Folder(project.source)
    assert {found["code"] for found in folder.fix(*options, earlier.out).findings} == {"uncertain"}
    assert folder.fix(*options, built.out).status == 0
    assert links.replace("api.html#left", "reference.html#left") in folder.read("a.rst")


@pytest.mark.parametrize(
    ("name", "includers", "text", "expected"),
    [
        ("parts/x.rst", ["guide/a"], ":doc:`old`", ":doc:`new`"),
        ("parts/x.inc", ["guide/a", "guide/b"], ":doc:`old`", ":doc:`new`"),
        ("parts/x.inc", ["guide/a"], ".. toctree::\n\n   old", ".. toctree::\n\n   new"),
        ("parts/x.inc", ["guide/a", "b"], ":doc:`/guide/old`", ":doc:`/guide/new`"),
        ("parts/x.inc", ["guide/a", "b"], ":doc:`old`", "uncertain"),
        ("parts/x.inc", ["guide/a", "more/b"], ":doc:`../guide/old`", "uncertain"),
        ("parts/x.inc", ["guide/a"], "= =\n= =\n\n:doc:`old`\n==========", "uncertain"),
        ("guide/x.rst", ["b"], ":doc:`old`", "uncertain"),
        ("guide/x.rst", ["b"], ".. toctree::\n\n   old", "uncertain"),
        ("x.rst", ["guide/a"], ":doc:`old`", "uncertain"),
        ("parts/x.rst", [], ":doc:`../guide/old`", "uncertain"),
        ("parts/x.rst", [], ".. toctree::\n\n   ../guide/old", "uncertain"),
        ("parts/x.rst", [], ":doc:`/guide/old`", ":doc:`/guide/new`"),
        ("parts/x.inc", [], ":doc:`/guide/old`", None),
    ],
)
def test_an_included_file_is_mended_only_as_every_page_reads_it(
    folder, name, includers, text, expected
):
    files = {f"{page}.rst": f".. include:: /{name}" for page in includers}
    files |= {"conf.py": "exclude_patterns = ['parts']", "guide/new.rst": ""}
    assert verdict(folder, "guide/old guide/new", files, name, text) == expected


@pytest.mark.parametrize("path", [" ../../docs/parts/x.inc", "\n   /parts/x.inc"])
def test_an_include_counts_however_its_path_is_written(folder, path):
    files = {"guide/a.rst": f".. include::{path}", "guide/new.rst": ""}
    assert (
        verdict(folder, "guide/old guide/new", files, "parts/x.inc", ":doc:`old`") == ":doc:`new`"
    )


@pytest.mark.parametrize("name", ["a.rst", "../README.rst"])
@pytest.mark.parametrize(("other", "expected"), [("Setup", "uncertain"), ("Other", "mended")])
def test_a_link_name_keeps_one_address_across_the_files_of_a_page(folder, name, other, expected):
    texts = {"a.rst": "\n\n.. include:: ../README.rst", "../README.rst": ""}
    files = {file: f"`{other} <{BASE}old.html>`_{rest}" for file, rest in texts.items()}
    text = f"`Setup <@old.html>`_{texts[name]}"
    found = verdict(folder, "old index", files, name, text)
    assert found == {"mended": text.replace("old", "index")}.get(expected, expected)


def test_a_link_that_myst_reads_from_the_included_file_is_left(folder):
    files = {"conf.py": "exclude_patterns = ['parts']", "new.md": ""}
    files["a.md"] = "```{include} parts/x.md\n:relative-docs: old\n```"
    assert verdict(folder, "old new", files, "parts/x.md", "[x](old.md)") == "uncertain"
