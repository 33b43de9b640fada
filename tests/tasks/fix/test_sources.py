import pytest

from support.folder import Folder

MOVES = """
old            guide/new
notes          guide/notes
merged         guide/notes#what-s-new-in-v2-0
labelled       guide/new#setup
unlabelled     guide/new#usage
forum          https://example.org/forum
alive          guide/new
alive#gone     guide/notes#what-s-new-in-v2-0
alive#kept     guide/notes
howto/*        guide/*
nowhere        missing
dropped        -
ref:old-label  ref:setup
ref:kept-label ref:setup
ref:lost-label ref:missing
"""
OPTIONS = ("docs", "--root", "docs", "--moves", "moves.txt")


@pytest.fixture
def docs(folder):
    folder.write("moves.txt", MOVES)
    folder.write("docs/conf.py", "")
    folder.write("docs/guide/new.rst", "New\n===\n\n.. _setup:\n\nSet up\n------\n\nUsage\n-----\n")
    folder.write("docs/guide/notes.md", "# Notes\n\n## What's new in v2.0\n")
    folder.write("docs/alive.md", "# Alive\n\n(kept-label)=\n## Kept\n")
    folder.write("docs/_build/old.rst", "")
    return folder


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.rst", ":doc:`old`", ":doc:`guide/new`"),
        ("a.rst", "é :std:doc:`The\ntitle </old>`.", "é :std:doc:`The\ntitle </guide/new>`."),
        ("guide/a.rst", ":doc:`../old`", ":doc:`new`"),
        ("x/y/a.rst", ":doc:`../../old`", ":doc:`../../guide/new`"),
        ("a.rst", ":ref:`Old-Label` :numref:`x <old-label>`", ":ref:`setup` :numref:`x <setup>`"),
        ("a.rst", ".. note::\n\n   :doc:`old`", ".. note::\n\n   :doc:`guide/new`"),
        ("a.rst", "- a::\n\n    b\n\n  :doc:`old`", "- a::\n\n    b\n\n  :doc:`guide/new`"),
        (
            "a.rst",
            "\ufeff.. toctree::\r\n   :caption: old\r\n\r\n   old\r\n   N <notes.md>\r\n\r\nold",
            "\ufeff.. toctree::\r\n   :caption: old\r\n\r\n"
            "   guide/new\r\n   N <guide/notes.md>\r\n\r\nold",
        ),
        ("a.rst", ".. toctree::\n\n\tforum", ".. toctree::\n\n\thttps://example.org/forum"),
        ("a.rst", ".. toctree::\n :glob:\n\n howto/*", ".. toctree::\n :glob:\n\n guide/*"),
        ("a.md", "{doc}`old` {ref}`a <old-label>`", "{doc}`guide/new` {ref}`a <setup>`"),
        ("a.md", '[`a`](old.md "b") [](./old)', '[`a`](guide/new.rst "b") [](./guide/new)'),
        ("a.md", "[a]: /old.md\r\n", "[a]: /guide/new.rst\r\n"),
        ("a.md", "<project:old.md> [](<old.md>)", "<project:guide/new.rst> [](<guide/new.rst>)"),
        ("a.md", "[](notes.md#whats-new-in-v20)", "[](guide/notes.md#whats-new-in-v20)"),
        ("a.md", "[](merged.md)", "[](guide/notes.md#whats-new-in-v20)"),
        ("a.md", "[](alive.md#gone)", "[](guide/notes.md#whats-new-in-v20)"),
        ("a.md", "[](labelled.md)", "[](#setup)"),
        ("a.md", "[](#old-label) [](old-label)", "[](#setup) [](setup)"),
        ("a.md", "[a](forum.md)", "[a](https://example.org/forum)"),
        ("a.md", "```{toctree}\nold\n```\nold", "```{toctree}\nguide/new\n```\nold"),
        (
            "a.md",
            "```{note}\n[](old)\n```\n[](old)",
            "```{note}\n[](guide/new)\n```\n[](guide/new)",
        ),
        ("a.md", "```{eval-rst}\n:doc:`old`\n```", "```{eval-rst}\n:doc:`guide/new`\n```"),
    ],
)
def test_references_get_the_new_name_in_their_own_style(docs, name, old, new):
    docs.write(f"docs/{name}", old.encode())
    assert docs.fix(*OPTIONS).status == 0
    assert docs.read(f"docs/{name}") == new
    assert docs.fix(*OPTIONS).findings == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs/a.rst", ":doc:`alive` :ref:`kept-label` :doc:`dropped` :doc:`howto/unknown`"),
        ("docs/a.rst", ":external:doc:`old` :external+a:std:doc:`old` :doc:`a:old` :doc:`!old`"),
        ("docs/a.rst", "Write ``:doc:`old` and so on``."),
        ("docs/a.rst", "So::\n\n  :doc:`old`\n\n  .. toctree::\n\n     old"),
        ("docs/a.rst", ".. code-block:: rst\n\n   :doc:`old`"),
        ("docs/guide/a.rst", ":doc:`old`"),
        ("docs/a.md", "[](alive.md) [](alive.md#kept) [](https://example.org/old.md)"),
        ("docs/a.md", "`[](old.md)` and `` {doc}`old` ``"),
        ("docs/a.md", "````md\n```{toctree}\nold\n```\n[](old.md)\n````"),
        ("docs/a.md", ":::{note}\n```\n[](old.md)\n```\n:::"),
        ("docs/a.py", ":doc:`old`"),
        ("elsewhere.rst", ":doc:`/old`"),
    ],
)
def test_live_targets_code_and_other_projects_stay(docs, name, text):
    docs.write(name, text)
    assert docs.fix(name, *OPTIONS).findings == []
    assert docs.read(name) == text


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.rst", ":doc:`merged`", "cannot name a section"),
        ("a.rst", ":doc:`forum`", "cannot name a URL"),
        ("a.rst", ":doc:`nowhere`", "no source"),
        ("a.rst", ":ref:`lost-label`", "no source"),
        ("a.rst", ":any:`old`", "something else"),
        ("a.rst", ".. toctree::\n\n  old\n  guide/new", "drop the entry"),
        ("a.rst", ".. toctree::\n  :glob:\n\n  ol*", "no one pattern"),
        ("a.md", "[](unlabelled.md)", "give it a label"),
    ],
)
def test_what_cannot_be_rewritten_is_reported(docs, name, text, reason):
    docs.write(f"docs/{name}", text)
    ran = docs.fix(*OPTIONS)
    assert (ran.status, docs.read(f"docs/{name}")) == (1, text)
    assert [reason in found["message"] for found in ran.findings] == [True]


def test_a_name_beyond_ascii_is_written_only_into_utf8(docs):
    docs.write("moves.txt", "old größe")
    docs.write("docs/größe.rst", "é :doc:`old`")
    latin = docs.write("docs/latin.rst", "é :doc:`old`".encode("latin-1"))
    assert docs.fix(*OPTIONS).status == 1
    assert docs.read("docs/größe.rst") == "é :doc:`größe`"
    assert latin.read_text("latin-1") == "é :doc:`old`"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.rst", ".. include:: toc.rst"), ("a.md", "```{eval-rst}\n.. include:: toc.rst\n```")],
)
def test_the_toctree_of_an_included_page_is_not_its_own_rival(docs, name, text):
    docs.write(f"docs/{name}", text)
    docs.write("docs/toc.rst", ".. toctree::\n\n   old")
    assert docs.fix(*OPTIONS).status == 0
    assert docs.read("docs/toc.rst").endswith("guide/new")


def test_relative_links_need_a_root(docs):
    docs.write("docs/a.rst", ":doc:`old`")
    assert docs.fix("docs", "--moves", "moves.txt").findings == []


def test_the_preset_takes_docnames_only_in_pytorchs_own_docs(folder):
    folder.write("index.rst", ":doc:`ir`")
    folder.write("elsewhere/export.rst", "")
    assert folder.fix(".", "--root", ".").findings == []
    folder.write("torch.compiler_ir.rst", "")
    folder.fix(".", "--root", ".")
    assert folder.read("index.rst") == ":doc:`torch.compiler_ir`"


@pytest.mark.parametrize(("root", "cause"), [("missing", "not a folder"), (".", "holds neither")])
def test_a_wrong_root_is_bad_input(folder, root, cause):
    ran = folder.fix(".", "--root", root)
    assert (ran.status, cause in ran.stderr) == (2, True)


def test_a_mended_project_has_the_same_links_without_its_moves(project):
    project.use("myst_parser").configure(myst_heading_anchors=3).moves(MOVES)
    project.moves("\n".join([*MOVES.splitlines()[1:5], "ref:old-label ref:setup"]))
    project.page("guide/new", ".. _setup:", sections=["Set up"])
    project.write("guide/notes.md", "# Notes\n\n## What's new in v2.0\n")
    project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   notes\n   a\n\n:doc:`old`\n")
    links = "[a](old.md) [b](merged.md) [c](labelled.md) [d](notes.md#whats-new-in-v20)"
    project.write("a.md", f"# A\n\n{links} {{ref}}`old-label`\n")
    before = project.build(out="before")
    assert Folder(project.source).fix(".", "--root", ".", "--moves", "moves.txt").status == 0
    after = project.moves({}).build(out="after")
    for page in ("index.html", "a.html"):
        assert after.links(page) == before.links(page) != []
