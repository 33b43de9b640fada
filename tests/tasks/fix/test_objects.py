"""Roles that name an old object, and moves that end at a label or an object."""

import pytest

from support.folder import Folder

MOVES = """
py:pkg.Old py:pkg.New
py:pkg.Older py:pkg.Old
py:pkg.compat.* py:pkg.*
py:pkg.cut changes#removed
py:pkg.left https://other.example/
py:pkg.gone -
py:old py:new
std:term:widget std:term:gadget
std:cmdoption:git-tool.--stale std:cmdoption:git-tool.--fresh
c:function:pkg.Old c:function:fresh
cpp:class:ns::Old cpp:class:ns::New
"""
AUTODOC = ".. automodule:: pkg\n   :members:\n"
LEFT = "uncertain"


def verdict(folder, text, moves=MOVES, name="a.rst", options=(), **files):
    """The text after `fix`, None if there is no finding, or else the finding's message."""
    folder.write("moves.txt", moves)
    for file, content in {"index_rst": "", "api_rst": AUTODOC, **files, name: text}.items():
        folder.write(f"docs/{file.replace('_', '.')}", content)
    arguments = (f"docs/{name}", "--root", "docs", "--moves", "moves.txt", *options)
    ran = folder.fix(*arguments)
    if [finding["code"] for finding in ran.findings] == [LEFT]:
        assert (ran.status, folder.read(f"docs/{name}")) == (1, text)
        return f"{LEFT}: {ran.findings[0]['message']}"
    assert (ran.status, folder.fix(*arguments).findings) == (0, [])
    return folder.read(f"docs/{name}") if ran.findings else None


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        (
            "a.rst",
            ":class:`@` :py:meth:`~@.run()` :func:`a\nb <@>` `@`:obj:",
            "pkg.Older",
            "pkg.New",
        ),
        ("a.rst", ":any:`@` :PY:EXC:`@`\n\n.. note:: :attr:`@.a.b`", "pkg.Old", "pkg.New"),
        ("a.md", "{class}`~@` {py:obj}`x <@>` [](#@) [x](@) <project:#@>", "pkg.Old", "pkg.New"),
        ("a.md", "```{eval-rst}\n:class:`@`\n```", "pkg.Old", "pkg.New"),
        ("a.rst", ".. currentmodule:: pkg\n\n:mod:`@` :func:`@.run`", "old", "new"),
        ("a.rst", ":term:`@` :std:term:`them <@>`", "widget", "gadget"),
        ("a.rst", ":term:`@`", "Widget", "Gadget"),
        ("a.rst", ":option:`git tool @=3`", "--stale", "--fresh"),
        ("a.rst", ":c:func:`@()`\n\n.. default-domain:: c\n\n:func:`@`", "pkg.Old", "fresh"),
        ("a.rst", ":func:`@`\n\n.. default-domain:: c\n\n:py:func:`@`", "pkg.Old", "pkg.New"),
        ("a.rst", ":cpp:func:`~@::run()` :cpp:any:`::@`", "ns::Old", "ns::New"),
        ("a.rst", "`pkg.Old`\n\n.. default-role:: obj\n\n`~@`, `x <@>`", "pkg.Old", "pkg.New"),
        ("a.rst", ".. class:: pkg.Old\n   :no-index:\n\n:class:`@`", "pkg.Old", "pkg.New"),
    ],
)
def test_only_the_name_changes(folder, name, text, old, new):
    assert verdict(folder, text.replace("@", old), name=name) == text.replace("@", new)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", ":class:`!pkg.Old` ``:class:`pkg.Old``` :code:`pkg.Old` `pkg.Old`"),
        ("a.rst", ":external:py:class:`pkg.Old` :external+a:class:`pkg.Old` :js:class:`pkg.Old`"),
        ("a.rst", ".. code:: rst\n\n   :class:`pkg.Old`\n\n.. :class:`pkg.Old`"),
        ("a.rst", ".. currentmodule:: pkg\n\n:class:`Old` :class:`.Old` :func:`old`"),
        ("a.rst", ":class:`pkg.Older2` :func:`pkg.gone` :meth:`pkg.gone.run` :any:`.pkg.Old`"),
        ("a.rst", ".. module:: pkg\n.. class:: Old\n\n:class:`pkg.Old` :meth:`pkg.Old.run`"),
        ("a.rst", ".. autoclass:: pkg.Old\n\n:class:`pkg.Old` :any:`pkg.Old`"),
        ("a.rst", ".. automodule:: pkg\n   :members: A,\n      Old\n\n:class:`pkg.Old`"),
        ("a.rst", ".. module:: top\n.. class:: pkg.Old\n\n:class:`pkg.Old`"),
        ("a.rst", ".. glossary::\n\n   Widget\n      A thing.\n\n:term:`widget`"),
        ("a.rst", ".. _pkg.old:\n\n:any:`pkg.Old`"),
        ("a.md", "`pkg.Old` `[](#pkg.Old)` {external:class}`pkg.Old`\n\n# Old\n\n[](#old)"),
        ("a.py", '""":class:`pkg.Old`"""'),
    ],
)
def test_what_is_no_full_old_name_stays(folder, name, text):
    assert verdict(folder, text, name=name) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (":func:`pkg.cut`", "moved to a page"),
        (":any:`pkg.left`", "moved to a URL"),
        (":func:`pkg.compat.helper`", "whether the new name is there"),
        (".. automodule:: pkg.compat\n.. autofunction:: pkg.f\n\n:func:`pkg.compat.f`", "still"),
        (".. autofunction:: pkg.New\n\n:class:`pkg.Old`", "does not take the new type"),
        (".. _pkg.new:\n\n:any:`pkg.Old`", "something else"),
        (":any:`old`", "short name"),
        (":class:`~pkg.Old`\n=================", "more than the link"),
        ("+------------------+\n| :obj:`pkg.Older` |\n+------------------+", "more than the link"),
    ],
)
def test_a_doubt_is_reported_with_its_reason(folder, text, words):
    assert words in verdict(folder, text).partition(f"{LEFT}: ")[2]


def test_what_a_move_only_suggests_is_mended_once_the_sources_confirm_it(folder):
    moves, text = "py:pkg.compat.* py:pkg.*\napi#pkg.g api#pkg.f", ":func:`@`"
    for old in ("pkg.compat.f", "pkg.g"):
        assert verdict(folder, text.replace("@", old), moves).startswith(LEFT)
        api = ".. autofunction:: pkg.f"
        assert verdict(folder, text.replace("@", old), moves, api_rst=api) == ":func:`pkg.f`"


def test_sources_without_autodoc_show_that_a_name_is_missing(folder):
    api = ".. class:: pkg.New"
    assert "defines the new name" in verdict(folder, ":meth:`pkg.Old.stop`", api_rst=api)
    assert verdict(folder, ":func:`pkg.compat.typo`", api_rst=api) is None
    assert verdict(folder, ":func:`old`", api_rst=api) == ":func:`new`"


def test_a_wide_wildcard_may_match_what_intersphinx_resolves(folder):
    files = {"api_rst": ".. class:: pkg.list", "conf_py": "intersphinx_mapping = {}"}
    assert "another project" in verdict(folder, ":class:`list`", "py:* py:pkg.*", **files)


@pytest.mark.parametrize(
    ("conf", "text", "expected"),
    [
        ("primary_domain = 'c'", ":func:`pkg.Old`", ":func:`fresh`"),
        ("primary_domain = None", ":func:`pkg.Old`", None),
        ("rst_prolog = '.. default-domain:: c'", ":func:`pkg.Old`", ":func:`fresh`"),
        ("default_role = 'py:obj'", "`pkg.Old`, `pkg.Old`_", "`pkg.New`, `pkg.Old`_"),
        ("default_role = 'any'", ".. default-role:: code\n\n`pkg.Old`", None),
        ("", ".. include:: c.inc\n\n:func:`pkg.Old`", ".. include:: c.inc\n\n:func:`fresh`"),
    ],
)
def test_the_default_domain_and_role_count(folder, conf, text, expected):
    assert verdict(folder, text, conf_py=conf, c_inc=".. default-domain:: c") == expected


@pytest.mark.parametrize(
    ("moves", "name", "text"),
    [
        ("old py:pkg.f\no* index", "a.rst", ":doc:`old`"),
        ("old ref:in-docstring", "a.rst", ".. toctree::\n\n   old"),
        ("old/* py:*", "a.rst", ".. toctree::\n\n   old/pkg.f"),
        ("big#* py:*\nbig index", "a.md", "[x](big.md#pkg.f)"),
        ("api#* py:*", "a.md", "[x](api.rst#pkg.f)"),
        ("faq#proxies ref:in-docstring\nfaq index", "a.md", "[x](faq.md#proxies)"),
        ("py:pkg.Old py:pkg.New\ngen/* index", "a.rst", ":doc:`gen/pkg.Old`"),
        ("py:pkg.Old py:pkg.New", "a.md", "[x](gen/pkg.Old.rst)"),
        ("py:pkg.Old py:pkg.New", "a.md", "[x](api.rst#pkg.Old)"),
        ("old/* py:*", "a.rst", ".. toctree::\n   :glob:\n\n   old/*"),
        ("big#* py:*\nbig index", "a.rst", "https://x.example/big.html#pkg.f"),
        ("py:pkg.Old py:pkg.New", "a.rst", "https://x.example/api.html#pkg.Old"),
    ],
)
def test_a_target_with_no_known_place_is_uncertain(folder, moves, name, text):
    message = verdict(folder, text, moves, name, ("--base-url", "https://x.example/"))
    assert "the sources do not place" in message or "nothing says where" in message


def test_a_record_settles_what_autodoc_makes(project):
    code = "class New:\n    def run(self): 'Runs.'\ndef f(): 'Does.'\ndef stays(): 'Stays.'\n"
    project.write("pkg.py", code).extension("").use("sphinx.ext.autodoc", "myst_parser")
    project.page("api", ".. automodule:: pkg\n   :members:\n   :undoc-members:")
    text = ":func:`pkg.compat.f` :func:`pkg.stays` :func:`pkg.g` :func:`pkg.Old` :obj:`pkg.Old.no`"
    project.page("a", text).write("b.md", "[x](big.md#pkg.f) [x](big.md#intro)")
    stale = project.build(out="stale", strict=False).out
    project.moves(
        "py:pkg.compat.* py:pkg.*\npy:pkg.stays py:pkg.f\napi#pkg.g api#pkg.f\n"
        "py:pkg.Old py:pkg.New\nbig#* py:*\nbig index"
    )
    current = project.build(strict=False).out

    def left(*options):
        ran = Folder(project.source).fix(".", "--root", ".", "--moves", "moves.txt", *options)
        return [finding["link"] for finding in ran.findings if finding["code"] == LEFT]

    assert "pkg.stays" in left("--moves", stale, "--check")
    assert left("--moves", current) == ["pkg.Old", "pkg.Old.no"]
    assert ":func:`pkg.f` :func:`pkg.stays` :func:`pkg.f`" in (project.source / "a.rst").read_text()
    assert (project.source / "b.md").read_text() == "[x](#pkg.f) [x](index.rst#intro)"


def test_a_record_shows_that_a_generated_page_has_followed_its_object(project):
    project.write("pkg.py", "def new(): 'Does.'\n").extension("def setup(app): ...")
    project.use("sphinx.ext.autosummary", "myst_parser").moves("py:pkg.old py:pkg.new")
    project.page("api", ".. autosummary::\n   :toctree: gen\n\n   pkg.new")
    project.write("a.md", "---\norphan: true\n---\n# A\n{doc}`gen/pkg.old` [x](gen/pkg.old.rst)")
    before = project.build(out="before")
    project.delete("gen/pkg.new.rst")
    assert Folder(project.source).fix("a.md", "--root", ".", "--moves", before.out).status == 0
    assert project.moves("").build().links("a.html") == before.links("a.html")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", ".. redirect-from::\n\n   https://x.example/old.html\n"),
        ("a.md", "```{redirect-from} https://x.example/old.html\n```\n"),
    ],
)
def test_the_old_names_of_a_page_are_never_edited(folder, name, text):
    assert verdict(folder, text, "", name, ("--base-url", "https://x.example/")) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [(".. redirect-from:: ../../x", "leaves the site"), (".. redirect-from:: old", "but also to")],
)
def test_a_bad_redirect_from_is_bad_input(folder, text, words):
    folder.write("index.rst", f"Home\n====\n\n{text}\n")
    folder.write("moves.txt", "old other")
    ran = folder.run("fix", ".", "--root", ".", "--moves", "moves.txt")
    assert ran.status == 2
    assert "index.rst:4" in ran.stderr
    assert words in ran.stderr
