"""The build says what a source means, and `fix` must leave that as it is."""

import random

import pytest

from support import html
from support.folder import Folder

BASE = "https://docs.example.org/docs/"


def toctree(*entries, options=""):
    return f"\n.. toctree::\n{options}\n" + "".join(f"   {entry}\n" for entry in entries)


def rst(title, *body):
    return f"{title}\n{'=' * len(title)}\n\n" + "\n".join(body)


def globbed(*entries):
    return rst("Home", toctree(*entries, options="   :glob:\n"))


def linking(heading, anchor):
    files = {"a.md": "# A\n\n[x](old.md#a)\n", "new.md": f"# New\n\n## Twice\n\n{heading}\n"}
    files["index.rst"] = rst("Home", toctree("a", "new"))
    return files, f"old new\nold#a new#{anchor}", 0


def labelled(links, after_label, uncertain):
    files = {"a.md": f"# A\n\n{links}\n", "new.rst": rst("New", ".. _spot:\n", after_label)}
    return {"index.rst": rst("Home", toctree("a", "new")), **files}, "old new#spot", uncertain


HEADED = {"new.rst": rst("New")}
CHAPTERS = {f"part{number}.rst": rst(f"Part {number}") for number in (1, 2)}
# The files, the moves, and how many references `fix` leaves as uncertain.
PROJECTS = {
    "emphasis in a heading": linking("## The _fast_ path", "the-fast-path"),
    "code in a heading": linking("## The `_raw_` &amp; **bold** one", "the-raw-bold-one"),
    "a role in a heading": linking("## See {abbr}`this` now", "see-this-now"),
    "a closed heading": linking("## C# ##", "c"),
    "an underlined heading": linking("*Two*\nlines\n---", "two-lines"),
    "a second heading": linking("```\n## Twice\n```\n## Twice", "id1"),
    "another toctree has the page": (
        {
            "index.rst": rst("Home", toctree("old", "guide")),
            "guide.rst": rst("Guide", toctree("new")),
            "new.rst": rst("New"),
        },
        "old new",
        1,
    ),
    "the page is above": (
        {
            "index.rst": rst("Home", toctree("top")),
            "top.rst": rst("Top", toctree("below")),
            "below.rst": rst("Below", toctree("old")),
        },
        "old top",
        1,
    ),
    "an index that is not above": (
        {
            "index.rst": rst("Home", toctree("guide/start")),
            "guide/start.rst": rst("Start", toctree("old")),
            "guide/index.rst": rst("Guide"),
        },
        "guide/old guide/index",
        0,
    ),
    "two toctrees of one page": (
        {"index.rst": rst("Home", toctree("old"), toctree("older")), "new.rst": rst("New")},
        "old new\nolder new",
        1,
    ),
    "one entry twice": (
        {"index.rst": rst("Home", toctree("old"), toctree("old")), "new.rst": rst("New")},
        "old new",
        0,
    ),
    "a slug on a page of rST": (
        {
            "index.rst": rst("Home", toctree("a", "new")),
            "a.md": "# A\n\n[x](old.md#part)\n",
            "new.rst": rst("New", "Part\n----\n"),
        },
        "old new",
        1,
    ),
    "a glob with ?": ({"index.rst": globbed("ch?"), **CHAPTERS}, "ch* part*", 0),
    "a glob with []": ({"index.rst": globbed("ch[12]"), **CHAPTERS}, "ch1 part1\nch2 part2", 0),
    "a glob that changes order": (
        {"index.rst": globbed("ch?"), **CHAPTERS},
        "ch1 part2\nch2 part1",
        1,
    ),
    "a colon in a name": (
        {"index.rst": rst("Home", ":doc:`faq:gpu`", toctree("new")), "new.rst": rst("New")},
        "faq:gpu new",
        0,
    ),
    "a role after its text": (
        {"index.rst": rst("Home", "`old`:doc:", toctree("new")), "new.rst": rst("New")},
        "old new",
        0,
    ),
    "a link to an HTML file": (
        {"index.rst": rst("Home", toctree("a", "new")), "a.md": "# A\n\n[x](old.html)\n", **HEADED},
        "old new",
        0,
    ),
    "a label with no heading": labelled("[x](old.md) [](old.md)", "Text.\n", 1),
    "a label with a heading": labelled("[x](old.md) [](old.md)", "Part\n----\n", 0),
    "a label that a slug hides": labelled("[x](old.md)\n\n## Spot", "Text.\n", 1),
    "an included toctree": (
        {
            "index.rst": rst("Home", toctree("old"), ".. include:: more.inc"),
            "more.inc": toctree("new"),
            "new.rst": rst("New"),
        },
        "old new",
        1,
    ),
}


def reading(built, with_texts):
    """The links and the neighbours of each page. An object's text is its name, so it changes."""
    return {
        page: (
            [link if with_texts else link[0] for link in built.links(f"{page}.html")],
            html.attribute(built.read(f"{page}.html"), "link[rel=prev], link[rel=next]", "href"),
        )
        for page in built.record["pages"]
        if with_texts or page != "genindex"
    }


def fix_and_compare(project, files, moves, strict=True, with_texts=True):
    """Returns the uncertain findings. With none, the sources must no longer need their moves."""
    project.use("myst_parser").configure(**{"myst_heading_anchors": 3, **project.settings})
    project.moves(moves)
    for name, text in files.items():
        project.write(name, text)
    before = project.build(out="before", strict=strict)
    ran = Folder(project.source).fix(".", "--root", ".", "--moves", "moves.txt")
    left = [finding for finding in ran.findings if finding["code"] != "fixed"]
    assert ran.status == bool(left)
    after = project.moves(moves if left else "").build(out="after", strict=strict)
    assert reading(after, with_texts) == reading(before, with_texts)
    assert len(after.warnings) <= len(before.warnings)
    return left


@pytest.mark.parametrize(("files", "moves", "uncertain"), PROJECTS.values(), ids=PROJECTS)
def test_a_build_after_fix_reads_the_same(project, files, moves, uncertain):
    assert len(fix_and_compare(project, files, moves)) == uncertain


SUMMARY = ".. currentmodule:: json\n\n.. autosummary::\n   :toctree: api\n\n   dumps\n"
NEW = {"index.rst": rst("Home", toctree("old")), "new.rst": rst("New")}


@pytest.mark.parametrize(
    ("settings", "files", "moves", "uncertain"),
    [
        ({"myst_heading_anchors": 0}, *linking("## Part", "part")[:2], 1),
        ({}, *linking("### C\n\n#### Deep", "deep")[:2], 1),
        ({"myst_heading_slug_func": "docutils.nodes.make_id"}, *linking("## A.b", "a-b")[:2], 1),
        ({"myst_enable_extensions": ["replacements"]}, *linking("## A -- b", "a-b")[:2], 1),
        ({}, *linking("## A -- b", "a-b")),
        ({"myst_enable_extensions": ["replacements"]}, *linking("## A `--b`", "a-b")),
        ({"exclude_patterns": ["drafts"]}, {**NEW, "drafts/a.rst": toctree("/new")}, "old new", 0),
        (
            {"extensions": ["sphinx_compiler_links", "sphinx.ext.autosummary"]},
            {"index.rst": rst("Home", toctree("old"), SUMMARY), "api/json.dumps.rst": rst("dumps")},
            "old api/json.dumps",
            1,
        ),
    ],
)
def test_the_settings_in_conf_py_count(project, settings, files, moves, uncertain):
    assert len(fix_and_compare(project.configure(**settings), files, moves)) == uncertain


API = rst(
    "API",
    ".. module:: pkg\n\n.. class:: New\n\n   .. method:: run()\n\n.. function:: f()\n",
    ".. glossary::\n\n   gadget\n      A thing.\n\n.. envvar:: NEW\n",
    ".. c:function:: void fresh()\n",
    ".. program:: tool\n\n.. option:: --fresh\n\n.. _proxy-settings:\n\nProxies\n-------\n",
)
RENAMED = "py:pkg.Old py:pkg.New\npy:pkg.compat.* py:pkg.*\napi#pkg.g api#pkg.f\n"
# A page, the moves, and how many references `fix` leaves as uncertain.
WITH_NAMES = {
    "Python's roles": (
        ":class:`pkg.Old` :py:meth:`~pkg.Old.run()` :func:`x <pkg.compat.f>` :any:`pkg.g`",
        RENAMED,
        0,
    ),
    "other domains": (
        ":term:`Widget` :envvar:`OLD` :c:func:`stale()` :option:`tool --stale`",
        "std:term:widget std:term:gadget\nstd:envvar:OLD std:envvar:NEW\n"
        "c:function:stale c:function:fresh\nstd:cmdoption:tool.--stale std:cmdoption:tool.--fresh",
        0,
    ),
    "default roles": (
        ".. default-role:: any\n\n`pkg.Old`\n\n.. default-role:: doc\n\n`old`",
        f"{RENAMED}old api",
        0,
    ),
    "links to objects": ("# A\n[](#pkg.Old) [x](pkg.g) [x](api.rst#pkg.Old.run)", RENAMED, 0),
    "a label that left": (
        ":ref:`cuts` :ref:`x <thing>`",
        "ref:cuts api#proxy-settings\nref:thing py:pkg.New",
        1,
    ),
    "links to a label that left": (
        "# A\n[x](#cuts) [x](#thing)",
        "ref:cuts api#proxy-settings\nref:thing py:pkg.New",
        0,
    ),
    "links to what has moved to a name": (
        "# A\n[x](faq.md#proxies) [x](big.md#pkg.f) [x](big.md) [x](old.md) {doc}`old`",
        "faq#proxies ref:proxy-settings\nbig#* py:*\nbig index\nold py:pkg.New",
        1,
    ),
}


@pytest.mark.parametrize(("text", "moves", "uncertain"), WITH_NAMES.values(), ids=WITH_NAMES)
def test_labels_and_objects_keep_their_links(project, text, moves, uncertain):
    page = {"a.md": text} if text.startswith("#") else {"a.rst": rst("A", text)}
    files = {"index.rst": rst("Home", toctree("a", "listed")), "api.rst": API, **page}
    left = fix_and_compare(project, files, f"{moves}\nlisted py:pkg.f", with_texts=False)
    assert len(left) == uncertain


def test_the_moves_of_redirect_from_count(project):
    new = rst("New", ".. redirect-from:: old\n", "Part\n----\n", ".. redirect-from:: merged\n")
    files = {"index.rst": rst("Home", ":doc:`old` :doc:`merged`", toctree("old")), "new.rst": new}
    assert [left["replacement"] for left in fix_and_compare(project, files, "")] == ["new#part"]
    assert (project.source / "index.rst").read_text().count("new") == 2


HEADINGS = {"The _fast_ path": "the-fast-path", "What's new?": "what-s-new", "`a.b` c": "a-b-c"}


def random_project(chance):
    pages = ["a", "b", "c1", "c2", "d/index", "d/e"]
    suffixes = {page: chance.choice([".rst", ".md"]) for page in pages}
    in_myst = [page for page in pages if suffixes[page] == ".md"]
    moves = {old: chance.choice(pages) for old in ("old", "k1", "k2", "d/was", "x:y")}
    if in_myst:
        moves["merged"] = f"{chance.choice(in_myst)}#{chance.choice([*HEADINGS.values()])}"
    names = [f"/{name}" for name in (*moves, *pages)]
    files = {}
    for number, page in enumerate(["index", *pages]):
        # Live entries lead only down the list, and each once, so the toctrees form a tree.
        entries = [f"/{later}" for later in pages[number : number + 1] if chance.random() < 0.6]
        entries += chance.sample([*names[: len(moves)], "/k?"], chance.randint(0, 2))
        one, two, three = chance.sample(names, 3)
        if suffixes.get(page) == ".md":
            listed = "".join(f"{entry}\n" for entry in entries)
            text = f"# {page}\n\n[x]({one}.md) {{doc}}`{two}` `[x]({three}.md)`\n\n"
            text += f"> ```{{note}}\n> [y][z]\n> ```\n\n[z]: {three}\n\n    [x]({one}.md)\n\n"
            text += "".join(f"## {heading}\n\n" for heading in HEADINGS)
            text += f"```{{toctree}}\n:glob:\n\n{listed}```\n"
        else:
            body = f":doc:`{one}` ``:doc:`{two}```\n\n.. note:: :doc:`x <{three}>`\n"
            text = rst(page, body, toctree(*entries, options="   :glob:\n"))
        files[page + suffixes.get(page, ".rst")] = text
    return files, "".join(f"{old} {new}\n" for old, new in moves.items())


@pytest.mark.parametrize("seed", range(10))
def test_on_random_sources_a_build_after_fix_has_the_same_links_and_navigation(project, seed):
    files, moves = random_project(random.Random(seed))
    left = fix_and_compare(project, files, moves, strict=False)
    assert any((project.source / name).read_text() != text for name, text in files.items())
    project.configure(compiler_links_warn_legacy=True)
    assert project.build(strict=False).codes.count("legacy") <= len(left)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("//docs.example.org/docs/old.html", "//docs.example.org/docs/new.html"),
        (f"{BASE}api/../old.html", f"{BASE}new.html"),
        (f"{BASE}./api/%2E%2E/old.html#b", f"{BASE}new.html#b"),
        (f"{BASE}/old.html", f"{BASE}new.html"),
        ("https://docs.example.org//docs/old.html#a", f"{BASE}new.html#b"),
        (f"{BASE}/new.html", f"{BASE}/new.html"),
        (f"{BASE}old.html#a:~:text=word", f"{BASE}new.html#b:~:text=word"),
        (f"{BASE}old.html#:~:text=word", f"{BASE}new.html#:~:text=word"),
        (f"{BASE}../old.html", f"{BASE}../old.html"),
        ("ftp://docs.example.org/docs/old.html", "ftp://docs.example.org/docs/old.html"),
    ],
)
def test_the_build_and_fix_read_a_url_as_a_browser_does(project, old, new):
    body = f'`x <{old}>`__\n\n.. raw:: html\n\n   <a href="{old}">y</a>'
    project.page("a", body).page("new", sections=["B"]).moves("old new\nold#a new#b\n")
    built = project.configure(html_baseurl=BASE).build()
    assert built.links("a.html") == [(new, "x"), (new, "y")]
    Folder(project.source).fix("a.rst", "--moves", built.out)
    assert body.replace(old, new) in (project.source / "a.rst").read_text()
