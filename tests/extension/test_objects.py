"""Moves of API objects, and labels and objects as targets, in a real build."""

import pytest

from sphinx_compiler_links.site.inventory import entries, unpack
from support.project import Project

API = """
.. py:module:: pkg

.. py:class:: New

   .. py:method:: run()

   .. py:attribute:: size

.. py:function:: helper()

.. py:module:: pkg.tools

.. py:function:: _hidden()
"""
THEIRS = "https://up.example/"
BUILDERS = pytest.mark.parametrize("builder", ["html", "dirhtml"])


@pytest.fixture
def api(project):
    return project.page("api", API).page("changes", sections=["Removed in 3"])


def inventory(built):
    body = unpack((built.out / "objects.inv").read_bytes(), "")[1]
    listed = [(f"{entry.kind} {entry.name}", entry.url) for entry in entries(body)]
    assert len(dict(listed)) == len(listed)
    return dict(listed)


def hrefs(built, file="user.html"):
    return [href for href, _ in built.links(file) if not href.startswith("#")]


def downstream(tmp_path, built, body):
    """The links of a project that has only intersphinx."""
    mapping = {"up": (THEIRS, str(built.out / "objects.inv"))}
    project = Project(tmp_path / "downstream").page("user", body)
    project.configure(extensions=["sphinx.ext.intersphinx"], intersphinx_mapping=mapping)
    return [href.removeprefix(THEIRS) for href in hrefs(project.build())]


@pytest.mark.parametrize(
    ("body", "anchor"),
    [
        (":class:`pkg.Old` :any:`pkg.Old` :obj:`~pkg.Old` :class:`.Old`", "pkg.New"),
        (":meth:`pkg.Old.run()` :meth:`text <pkg.Old.run>`", "pkg.New.run"),
        (".. currentmodule:: pkg\n\n:class:`Old` :any:`Old`", "pkg.New"),
        (".. py:function:: make(a: pkg.Old) -> list[pkg.Old]\n\n   :rtype: pkg.Old", "pkg.New"),
        (":func:`pkg.compat.helper` :func:`pkg.oldest`", "pkg.helper"),
        (":mod:`pkg.util`", "module-pkg.tools"),
    ],
)
def test_a_reference_by_the_old_name_resolves(api, body, anchor):
    api.moves(
        "py:pkg.Old py:pkg.New\npy:pkg.compat.* py:pkg.*\npy:pkg.util py:pkg.tools\n"
        "py:function:pkg.oldest py:pkg.compat.helper()"
    )
    assert set(hrefs(api.page("user", body).build())) == {f"api.html#{anchor}"}


def test_a_markdown_link_by_the_old_name_resolves(api):
    body = "---\norphan: true\n---\n# User\n\n[](#pkg.Old) [*it*](pkg.Old) {class}`pkg.Old`\n"
    built = api.use("myst_parser").write("user.md", body).moves("py:pkg.Old py:pkg.New").build()
    assert built.links("user.html")[-3:] == [
        ("api.html#pkg.New", text) for text in ("pkg.Old", "it", "pkg.Old")
    ]


@pytest.mark.parametrize("builder", ["text", "latex", "singlehtml", "epub"])
def test_other_builders_resolve_old_names(api, builder):
    api.write("index.rst", "Home\n====\n\n:class:`pkg.Old` :func:`pkg.cut`\n")
    api.moves("py:pkg.Old py:pkg.New\npy:pkg.cut changes#removed-in-3")
    assert "pkg." not in "".join(api.build("-n", builder=builder, strict=False).warnings)


def test_a_member_that_the_new_class_lacks_stays_missing(api):
    api.page("user", ":meth:`pkg.Old.stop`").moves("py:pkg.Old py:pkg.New")
    built = api.build("-n", strict=False)
    assert ["not found: pkg.Old.stop" in line for line in built.warnings] == [True]


def test_a_type_is_not_taken_for_an_old_method_of_its_name(api):
    body = ".. currentmodule:: pkg.Old\n\n.. py:function:: make(a: run)\n\n:exc:`.run` :meth:`.run`"
    built = api.page("user", body).moves("py:pkg.Old py:pkg.New").build("-n", strict=False)
    assert (hrefs(built), len(built.warnings)) == (["api.html#pkg.New.run"], 2)


def test_an_object_can_become_a_folder_or_a_file(api):
    api.pages("guide/index").write("static/a.pdf", "").configure(html_static_path=["static"])
    api.page("user", ":func:`pkg.a` :func:`pkg.größe`")
    built = api.moves(
        "py:pkg.a guide/\npy:pkg.größe _static/a.pdf\npy:pkg.maß py:pkg.helper"
    ).build()
    assert hrefs(built) == ["guide/index.html", "_static/a.pdf"]
    listed = inventory(built)
    assert listed["py:function pkg.a"] == "guide/index.html"
    assert listed["py:function pkg.größe"] == "./_static/a.pdf"
    assert built.record["derived_moves"] == ["api#pkg.masz"]


def test_an_inventory_that_did_not_load_is_named_as_a_cause(api):
    api.use("sphinx.ext.intersphinx").configure(intersphinx_mapping={"up": (THEIRS, "none.inv")})
    assert "could not load" in api.moves("py:a py:lib.a").build(strict=False).warnings[-1]


def test_other_projects_keep_building(api, tmp_path):
    moves = "py:pkg.Old py:pkg.New\npy:pkg.Old.go py:pkg.New.run\npy:pkg.util py:pkg.tools\n"
    moves += "py:pkg.cut changes#removed-in-3\npy:pkg.left https://other.example/x#y\npy:pkg.gone -"
    built = api.moves(moves).build()
    body = ":class:`pkg.Old` :meth:`pkg.Old.go` :attr:`pkg.Old.size` :mod:`pkg.util` "
    body += ":func:`pkg.util._hidden` :func:`pkg.cut` :exc:`pkg.cut` :func:`pkg.left`"
    assert downstream(tmp_path, built, body) == [
        "api.html#pkg.New",
        "api.html#pkg.New.run",
        "api.html#pkg.New.size",
        "api.html#module-pkg.tools",
        "api.html#pkg.tools._hidden",
        *["changes.html#removed-in-3"] * 2,
        "./_moved/py/pkg.left.html",
    ]
    assert built.refresh("_moved/py/pkg.left.html") == "https://other.example/x#y"
    listed = inventory(built)
    assert [name for name in listed if "pkg.Old" in name or "gone" in name] == [
        "py:class pkg.Old",
        "py:method pkg.Old.go",
        "py:method pkg.Old.run",
        "py:attribute pkg.Old.size",
    ]
    assert inventory(api.build()) == listed


OTHER_DOMAINS = """
.. glossary::

   Gadget box
      A thing.

.. envvar:: NEW_HOME

.. program:: tool

.. option:: -f, --fresh

.. c:struct:: point

   .. c:member:: int x

.. cpp:namespace:: ns

.. cpp:class:: New

   .. cpp:function:: void run()

.. js:class:: New()

   .. js:method:: run()

.. rst:directive:: fresh

   .. rst:directive:option:: deep
"""


def test_the_other_domains_move_with_their_members(project, tmp_path):
    moves = {
        "std:term:C# widget": "std:term:Gadget box",
        "std:envvar:OLD_HOME": "std:envvar:NEW_HOME",
        "std:cmdoption:tool.--stale": "std:cmdoption:tool.--fresh",
        "c:struct:pt": "c:struct:point",
        "cpp:class:ns::Old": "cpp:class:ns::New",
        "js:class:Old": "js:class:New",
        "rst:directive:stale": "rst:directive:fresh",
    }
    body = ":term:`c# Widget` :envvar:`OLD_HOME` :option:`tool --stale` :c:member:`pt.x` "
    body += ":cpp:func:`ns::Old::run` :js:meth:`Old.run` :rst:dir:`stale:deep`"
    built = project.page("api", OTHER_DOMAINS).page("user", body).moves(moves).build()
    ends = ["term-Gadget-box", "envvar-NEW_HOME", "cmdoption-tool-f", "c.point.x"]
    ends += ["_CPPv4N2ns3New3runEv", "New.run", "directive-option-fresh-deep"]
    assert hrefs(built) == [f"api.html#{end}" for end in ends]
    theirs = downstream(tmp_path, built, body.replace("tool --stale", "tool.--stale"))
    assert theirs == hrefs(built)
    assert built.record["derived_moves"] == [
        f"api#{anchor}"
        for anchor in (
            *("Old", "Old.run", "c.pt", "c.pt.x", "cmdoption-tool-stale"),
            *("directive-option-stale-deep", "directive-stale", "envvar-OLD_HOME", "term-C-widget"),
        )
    ]


def test_what_intersphinx_resolves_is_never_captured_and_can_be_a_target(api, tmp_path):
    upstream = Project(tmp_path / "up").page("lib", ".. class:: lib.Tool\n\n   .. method:: use()")
    mapping = {"up": (THEIRS, str(upstream.build().out / "objects.inv"))}
    api.use("sphinx.ext.intersphinx").configure(intersphinx_mapping=mapping)
    api.page("user", ":class:`lib.Tool` :meth:`pkg.Tool.use`")
    built = api.moves("py:lib.* py:pkg.New\npy:pkg.Tool py:lib.Tool").build()
    assert hrefs(built) == [f"{THEIRS}lib.html#lib.Tool", f"{THEIRS}lib.html#lib.Tool.use"]
    assert [name for name in inventory(built) if "pkg.Tool" in name] == [
        "py:class pkg.Tool",
        "py:method pkg.Tool.use",
    ]
    assert built.refresh("_moved/py/pkg.Tool.use.html") == f"{THEIRS}lib.html#lib.Tool.use"


@BUILDERS
def test_old_anchors_and_pages_arrive(api, builder, serve, arrives):
    api.page("generated/pkg.Own", ".. py:class:: pkg.Own\n\n   .. py:method:: go()")
    api.page("faq", sections=["Other"]).page("net", ".. _proxy-settings:\n\nProxies\n-------")
    api.moves(
        "py:pkg.Old py:pkg.New\npy:pkg.util py:pkg.tools\npy:pkg.Mine py:pkg.Own\nreference api\n"
        "big#* py:*\nbig index\nfaq#proxies ref:proxy-settings\ntools py:pkg.tools"
    )
    built = api.build(builder=builder)
    base, ending = serve(built.out), ".html" if builder == "html" else "/"
    for old, new in {
        "api#pkg.Old.run": "api#pkg.New.run",
        "api#module-pkg.util": "api#module-pkg.tools",
        "reference#pkg.Old": "api#pkg.New",
        "generated/pkg.Mine#": "generated/pkg.Own#",
        "generated/pkg.Mine#pkg.Mine.go": "generated/pkg.Own#pkg.Own.go",
        "big#pkg.Own.go": "generated/pkg.Own#pkg.Own.go",
        "big#pkg.Old": "api#pkg.New",
        "big#module-pkg.tools": "api#module-pkg.tools",
        "faq#proxies": "net#proxy-settings",
        "tools#": "api#module-pkg.tools",
    }.items():
        arrives(*(base + url.replace("#", f"{ending}#").removesuffix("#") for url in (old, new)))


def test_an_anchor_move_counts_as_its_objects_move(api):
    moves = "api#pkg.Old api#pkg.New\napi#pkg.v1.* api#pkg.*\napi#pkg.mine api#pkg.helper\n"
    moves += "py:pkg.mine py:pkg.New\nchanges#pkg.helper api#pkg.New\napi#v1.0 api#pkg.New\n"
    api.moves(moves + "api#pkg.New.cut api#pkg.New")
    listed = inventory(api.page("user", ":meth:`pkg.Old.run` :func:`pkg.v1.helper`").build())
    assert listed["py:method pkg.Old.run"] == "api.html#pkg.New.run"
    assert listed["py:class pkg.mine"] == listed["py:class pkg.New.cut"] == "api.html#pkg.New"
    assert listed["py:function pkg.helper"] == "api.html#pkg.helper"
    assert not [name for name in listed if "v1.0" in name or "cut." in name]


@pytest.mark.parametrize("flags", [(), ("-j2",)])
def test_a_target_is_where_its_object_is_in_this_build(api, flags):
    api.pages(*(f"filler{n}" for n in range(6))).page("one", ".. py:function:: pkg.roam()")
    api.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n")
    api.page("user", ":doc:`old` :func:`pkg.stay`").moves(
        "old py:pkg.roam\npy:pkg.stay py:pkg.roam"
    )
    for page in ("one", "two"):
        api.page("one").page(page, ".. py:function:: pkg.roam()")
        built, end = api.build(*flags), f"{page}.html#pkg.roam"
        assert [built.refresh("old.html"), *hrefs(built)] == [end] * 3
        assert hrefs(built, "index.html")[0] == f"{page}.html"
    assert "0 added, 0 changed" in api.build(*flags).log


def test_an_object_move_reads_no_toctree_again_that_it_does_not_change(api):
    api.extension(
        """
        def setup(app):
            app.connect("source-read", lambda app, name, text: print(f"<read {name}>"))
        """
    )
    api.write("index.rst", "Home\n====\n\n.. toctree::\n\n   api\n")
    assert api.moves("py:pkg.Old py:pkg.New").build().log.count("<read index>") == 1


def test_a_label_can_move_to_a_section_or_an_object(api, tmp_path):
    api.page("user", ":ref:`cuts` :ref:`the class <thing>`")
    built = api.moves("ref:cuts changes#removed-in-3\nref:thing py:pkg.New").build()
    ends = [("changes.html#removed-in-3", "Removed in 3"), ("api.html#pkg.New", "the class")]
    assert built.links("user.html") == ends
    assert downstream(tmp_path, built, ":ref:`cuts` :ref:`thing`") == [href for href, _ in ends]


def test_a_first_slash_names_a_page(api):
    built = api.pages("py:new").moves("/py:old api\nold /py:new\nfaq:gpu:cuda api").build()
    assert built.refresh("py:old.html") == built.refresh("faq:gpu:cuda.html") == "api.html"
    assert built.refresh("old.html") == "py%3Anew.html"
    assert built.record["moves"] == {"py:old": "api", "old": "py:new", "faq:gpu:cuda": "api"}


@pytest.mark.parametrize(
    ("move", "code", "words"),
    [
        ("py:pkg.Old py:pkg.Nwe", "missing_target", "did you mean 'py:pkg.New'"),
        ("py:pkg.Old py:lib.helper", "missing_target", "did you mean 'py:pkg.helper'"),
        ("py:pkg.Old pkg.New", "missing_target", "did you mean 'py:pkg.New'"),
        ("py:pkg.Old chnages", "missing_target", "did you mean 'changes'"),
        ("py:pkg.Old changes#removed-in-4", "missing_anchor", "did you mean 'removed-in-3'"),
        ("py:pkg.old.* py:lib.*", "missing_target", "matches nothing"),
        ("old#* py:lib.*", "missing_target", "matches nothing"),
        ("old#a ref:genindx", "missing_target", "did you mean 'ref:genindex'"),
        ("py:pkg.helper py:pkg.New", "shadowed", "delete the object"),
        ("api py:pkg.helper\nchanges py:pkg.helper", "shadowed", "delete the page"),
        ("py:a py:b\npy:b py:a", "cycle", "py:a -> py:b -> py:a"),
        ("py:a old#a\nold#a py:a", "cycle", "old#a"),
        ("py:pkg.Old#x py:pkg.New", "invalid", "py:pkg.Name"),
        ("std:trem:a -", "invalid", "did you mean 'std:term:'"),
        ("c:func:a -", "invalid", "did you mean 'c:function:'"),
        ("py: api", "invalid", "py:pkg.Name"),
        (":class:`pkg.Old` py:pkg.New", "invalid", "is a role"),
    ],
)
def test_a_bad_move_warns_at_its_line(api, move, code, words):
    built = api.moves(f"# A comment.\n{move}").build(strict=False)
    assert set(built.codes) == {code}
    assert words in built.warnings[0]
    assert any(f"moves.txt:{line}:" in built.warnings[0] for line in (2, 3))


def test_a_package_that_is_no_object_moves_its_members(project):
    project.page("api", ".. py:function:: new.run()").page("user", ":func:`old.run`")
    assert hrefs(project.moves("py:old py:new").build()) == ["api.html#new.run"]


def test_an_old_release_names_the_renamed_page_as_canonical(api, tmp_path):
    api.page("generated/pkg.Own", ".. py:class:: pkg.Own").moves("py:pkg.Mine py:pkg.Own")
    record = api.build().out / "compiler-links.json"
    old = Project(tmp_path / "old").page("generated/pkg.Mine", ".. py:class:: pkg.Mine")
    old.moves("py:pkg.Mine py:pkg.Own").configure(
        html_baseurl="https://x.example/1.0/",
        compiler_links_canonical_baseurl="https://x.example/stable/",
        compiler_links_canonical_inventory=str(record),
    )
    assert old.build().canonicals("generated/pkg.Mine.html") == [
        "https://x.example/stable/generated/pkg.Own.html"
    ]
