"""A finding about a build points at the line of the sources that an author would edit."""

import re
import shutil
from pathlib import Path

import pytest

from support.command import run
from support.repository import Repository, rst

GUIDE = """\
:orphan:

Guide
=====

The word lost is no link, and nor is this::

   `example <gone.html>`_

.. `a comment <gone.html>`_

`First <gone.html>`__, `a word <lost>`__,
`an anchor <../index.html#nowhere>`__.

`Second <gone.html>`__ and `a name`_.

.. _a name: named%20(1).html?a=1&b=2

.. raw:: html

   <a href="raw.html">Raw</a>

.. include:: ../../shared.inc

:doc:`/stub`

.. image:: images/none.png
"""
NOTES = "---\norphan: true\n---\n# Notes\n\n`none.md`\n\n[a](none.md)\n\n<a href='b.html'>b</a>\n"
STUB = ".. raw:: html\n\n   <meta http-equiv='refresh' content='0; url=https://example.org/'>"


def sources_in(*arguments, cwd):
    """Each link that has a source, with its file and line as an annotation gives them."""
    rows = run(*arguments, "--format", "json", cwd=cwd).findings
    assert all(len(row) == 6 + (arguments[0] != "check") for row in rows)
    text = run(*arguments, cwd=cwd).stdout
    if arguments[0] == "check":
        found = re.findall(r"(?m)^  \S+ (\S+) \(\w+ (\S+):(\d+)\)$", text)
    else:
        text = run(*arguments, "--format", "github", cwd=cwd).stdout
        found = re.findall(r"(?m)^::error file=([^,]+)(?:,line=(\d+))?.* '(.*?)' is lost", text)
        found = [(link, file, line or 1) for file, line, link in found]
    return sorted((link, Path(file).as_posix(), int(line)) for link, file, line in found)


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_check_names_the_line_that_made_each_link(project, builder):
    project.use("myst_parser").write("a/guide.rst", GUIDE).write("notes.md", NOTES)
    project.write("../shared.inc", "\n`Shared <shared.html>`__\n").page("stub", STUB)
    project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   stub\n")
    project.build(builder=builder, strict=False)
    found = sources_in("check", builder, cwd=project.root)
    slash = builder == "dirhtml"
    # Some releases of MyST make a fragment of a target that they cannot find.
    assert {(link.lstrip("#"), *rest) for link, *rest in found} == {
        ("none.md", "source/notes.md", 8),
        ("b.html", "source/notes.md", 10),
        ("gone.html", "source/a/guide.rst", 12),
        ("gone.html", "source/a/guide.rst", 15),
        ("lost", "source/a/guide.rst", 12),
        ("../index.html#nowhere", "source/a/guide.rst", 13),
        ("named%20(1).html?a=1&b=2", "source/a/guide.rst", 17),
        ("a/images/none.png", "source/a/guide.rst", 27),
        ("raw.html", "source/a/guide.rst", 21),
        ("shared.html", "shared.inc", 2),
        ("../../stub/" if slash else "../stub.html", "source/a/guide.rst", 25),
        ("stub/" if slash else "stub.html", "source/index.rst", 6),
    }


@pytest.mark.parametrize("has_copies", [True, False])
def test_check_finds_the_sources_or_is_told(project, tmp_path, has_copies):
    project.page("a", "`x <gone.html>`__").configure(html_copy_source=has_copies)
    (project.root / ".git").mkdir()
    project.build(out="source/_build/html")
    ran = run("check", "source/_build/html", "--format", "github", cwd=project.root)
    assert ran.stdout.startswith("::error file=source/a.rst,line=6,")
    assert "a.rst:6)" in run("check", "html", cwd=project.source / "_build").stdout

    far = tmp_path / "x/y/z/far"
    shutil.move(project.source / "_build/html", far / "site")
    (far / "other").mkdir()
    for name in ("conf.py", "a.rst", "b.rst", "c.rst"):
        (far / "other" / name).write_text("gone.html")
    assert sources_in("check", "site", cwd=far) == []
    for flags, cwd in (((), project.root), (("--root", project.source), far)):
        assert [line for *_, line in sources_in("check", far / "site", *flags, cwd=cwd)] == [6]
    assert run("check", "site", "--root", "none", cwd=far).status == 2


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("suffix", [".html", ".xhtml"])
def test_with_no_copies_the_sources_are_known_by_the_sites_own_layout(project, builder, suffix):
    project.page("a", "`x <gone.html>`__")
    project.configure(html_copy_source=False, html_file_suffix=suffix).build(builder=builder)
    assert ("gone.html", "source/a.rst", 6) in sources_in("check", builder, cwd=project.root)


def test_the_sources_of_a_site_that_states_no_layout_are_found(project):
    project.page("a", "`x <gone.html>`__").page("b").configure(html_copy_source=False)
    out = project.build(builder="dirhtml").out
    for name in ("_static/documentation_options.js", "objects.inv", "compiler-links.json"):
        (out / name).unlink()
    assert ("gone.html", "source/a.rst", 6) in sources_in("check", "dirhtml", cwd=project.root)


def test_only_the_version_that_the_sources_made_is_traced(project):
    project.page("a", "`x <gone.html>`__").build(out="site/1.0")
    project.page("a", "New.\n\n`x <gone.html>`__").build(out="site/2.0")
    assert sources_in("check", "site", cwd=project.root) == [("gone.html", "source/a.rst", 8)]


def line_of(text, wanted):
    return text.splitlines().index(wanted) + 1


@pytest.mark.parametrize("baseline", ["../old", "git:HEAD"])
def test_a_loss_stands_at_the_document_that_lost_it(project, baseline):
    repo = Repository(project.root, "source")
    project.moves("").write("index.rst", "Home\n====\n\n.. toctree::\n   :glob:\n\n   *\n")
    project.write("faq.rst", rst("FAQ", Proxies="proxies", Colours="colours"))
    project.write("setup.rst", rst("Setup")).write("dropped.rst", rst("Dropped"))
    project.write("cut.rst", "\n" + rst("Cut", Tail="tail"))
    repo.commit()
    project.build(out="old")
    faq = rst("FAQ", Proxies="proxies", Colour_themes="colours")
    repo.move("setup.rst", "install.rst")
    repo.write({"faq.rst": faq, "dropped.rst": None, "cut.rst": "\n" + rst("Cut")})
    expected = {
        "faq#colours": ("faq.rst", line_of(faq, "Colour themes")),
        "cut#tail": ("cut.rst", 2),
        "setup": ("install.rst", 1),
        "dropped": ("moves.txt", 1),
    }
    built = project.configure(compiler_links_baseline=baseline).build(strict=False)
    found = re.findall(r"(\w+\.\w+):(\d+): WARNING: the \w+ '(.+?)' is lost", built.log)
    assert {name: (file, int(line)) for file, line, name in found} == expected

    command = ("history", "source") if "git" in baseline else ("diff", "old", "html")
    found = sources_in(*command, "--moves", "source/moves.txt", cwd=project.root)
    assert {name: (Path(file).name, line) for name, file, line in found} == expected


def test_a_lost_object_stands_at_its_successor(project):
    api = ".. module:: pkg\n\n.. function:: stays()\n\n.. function:: {}(path)\n\n   Reads a path."
    project.page("api", api.format("load")).build(out="old")
    project.page("api", api.format("load_file")).configure(compiler_links_baseline="../old")
    built = project.build(strict=False)
    assert "lost_reference" in built.codes
    assert all("api.rst:10: " in warning for warning in built.warnings)
