import pytest

from support import html


@pytest.fixture
def moved(project):
    project.page("guide/new", ".. _new-label:\n\nPart\n----", ["What's new in v2.0"], title="New")
    return project.moves({"docs/old": "guide/new"})


@pytest.fixture
def myst(moved):
    return moved.use("myst_parser").configure(myst_heading_anchors=3)


def markdown(project, body, name="docs/user"):
    return project.write(f"{name}.md", f"---\norphan: true\n---\n# User\n\n{body}\n")


def test_doc_and_any_roles(moved):
    moved.page("docs/user", ":doc:`old` :doc:`Mine </docs/old>` :any:`old` :std:doc:`../docs/old`")
    assert moved.build().links("docs/user.html") == [
        ("../guide/new.html", text) for text in ("New", "Mine", "New", "New")
    ]


def test_myst_links(myst):
    markdown(myst, "[](old.md) [**Mine**](old) <project:old.md> [x](/docs/old.rst) {doc}`old`")
    assert myst.build().links("docs/user.html") == [
        ("../guide/new.html", text) for text in ("New", "Mine", "New", "x", "New")
    ]


@pytest.mark.parametrize("target", ["rst", "md"])
def test_a_myst_link_by_heading_slug(myst, target):
    if target == "md":
        markdown(myst.delete("guide/new.rst"), "## What's new in v2.0", "guide/new")
    markdown(myst, "[](old.md#whats-new-in-v20) [](old.md#what-s-new-in-v2-0)")
    links = myst.build().links("docs/user.html")
    assert [href for href, _ in links] == ["../guide/new.html#what-s-new-in-v2-0"] * 2
    assert links[0][1].endswith("s new in v2.0")


def test_a_myst_slug_follows_an_anchor_move(myst):
    markdown(myst, "## Stays", "docs/live")
    markdown(myst, "[a](live.md#whats-up-in-v10) [b](live.md#stays) [c](#was-here)")
    myst.moves({"docs/live#what-s-up-in-v1-0": "guide/new#part", "docs/user#was-here": "guide/new"})
    assert myst.build().links("docs/user.html") == [
        ("../guide/new.html#part", "a"),
        ("live.html#stays", "b"),
        ("../guide/new.html", "c"),
    ]


def test_a_myst_link_to_a_section_that_is_lost_still_warns(myst):
    built = markdown(myst, "[x](old.md#nowhere)").build(strict=False)
    assert len(built.warnings) == 1
    assert "nowhere" in built.warnings[0]


def test_a_reference_gets_the_targets_anchor_or_url(moved):
    moved.moves({"v4": "guide/new#part", "forum": "https://f.example/?a=1", "list": "genindex"})
    moved.page("user", ":doc:`v4` :doc:`Ask <forum>` :doc:`All <list>`")
    assert moved.build().links("user.html") == [
        ("guide/new.html#part", "Part"),
        ("https://f.example/?a=1", "Ask"),
        ("genindex.html", "All"),
    ]


def test_labels(myst):
    myst.moves(
        {"ref:Oldest": "ref:old-label", "ref:old-label": "ref:new-label", "ref:x-*": "ref:new-*"}
    )
    myst.page("user", ":ref:`OLDEST` :any:`old-label` :ref:`Mine <x-label>`")
    built = markdown(myst, "[](#old-label)").build()
    assert built.links("user.html") == [
        ("guide/new.html#new-label", text) for text in ("Part", "Part", "Mine")
    ]
    assert built.links("docs/user.html") == [("../guide/new.html#new-label", "Part")]


def test_a_name_that_is_live_as_another_kind_is_not_captured(myst):
    myst.moves({"thing": "guide/new", "topic": "guide/new"})
    myst.page("api", ".. py:function:: thing()\n\n.. _topic:\n\nTopic\n-----")
    built = markdown(myst.page("user", ":any:`thing` :any:`topic`"), "[x](topic)", "md").build()
    assert [href for href, _ in built.links("user.html")] == ["api.html#thing", "api.html#topic"]
    assert built.links("md.html") == [("api.html#topic", "x")]


def test_a_reference_to_a_page_that_is_gone_still_warns(project):
    built = project.moves({"old": "-"}).page("user", ":doc:`old`").build(strict=False)
    assert len(built.warnings) == 1
    assert "unknown document" in built.warnings[0]


OLD_URL = "https://pytorch.org/docs/master/dynamo/faq.html#why-is-my-code-crashing"
NEW_URL = "https://pytorch.org/docs/stable/torch.compiler_faq.html#why-is-my-code-crashing"


def test_absolute_urls_change_and_code_does_not(project):
    project.use("sphinx.ext.extlinks").configure(
        compiler_links_presets=["pytorch@2.1"],
        extlinks={"torch": ("https://pytorch.org/docs/master/%s", None)},
    )
    body = f"""
        {OLD_URL} `FAQ <{OLD_URL}>`__ :torch:`dynamo/faq.html#why-is-my-code-crashing` named_

        ``{OLD_URL}``

        .. _named: {OLD_URL}

        .. code-block:: text

           {OLD_URL}

        .. raw:: html

           <A HREF='{OLD_URL}'>{OLD_URL}</A> <code>{OLD_URL}</code>
    """
    built = project.page("user", body).build()
    texts = (NEW_URL, "FAQ", NEW_URL, "named", NEW_URL)
    assert built.links("user.html") == [(NEW_URL, text) for text in texts]
    assert built.read("user.html").count(OLD_URL) == 3


def test_absolute_urls_in_markdown(myst):
    myst.configure(compiler_links_presets=["pytorch@2.1"])
    markdown(myst, f'<{OLD_URL}> [{OLD_URL}]({OLD_URL}) <a href="{OLD_URL}">{OLD_URL}</a>')
    assert myst.build().links("docs/user.html") == [(NEW_URL, NEW_URL)] * 3


def test_links_under_the_sites_own_bases(moved):
    moved.configure(
        html_baseurl="https://d.example/dev",
        compiler_links_legacy_baseurls=["https://old.example/{language}/"],
    )
    urls = [
        "d.example/dev/docs/old.html",
        "old.example/en/docs/old.html",
        "old.example/en/index.html",
    ]
    moved.page("user", " ".join(f"https://{url}" for url in urls))
    assert [href for href, _ in moved.build(builder="dirhtml").links("user/index.html")] == [
        "https://d.example/dev/guide/new/",
        "https://d.example/dev/guide/new/",
        "https://old.example/en/index.html",
    ]


@pytest.mark.parametrize(
    ("builder", "file", "expected"),
    [
        ("latex", "p.tex", "guide/new:part"),
        ("epub", "docs/user.xhtml", "../guide/new.xhtml#part"),
        ("singlehtml", "index.html", "part"),
        ("text", "docs/user.txt", "New Part"),
        ("json", "docs/user.fjson", "guide/new/#part"),
    ],
)
def test_other_builders_resolve_references_and_write_no_pages(moved, builder, file, expected):
    moved.moves({"docs/old": "guide/new", "v4": "guide/new#part"})
    moved.configure(project="p", version="1", copyright="c").page(
        "docs/user", ":doc:`old` :doc:`/v4`"
    )
    moved.write("index.rst", "Home\n====\n\n.. toctree::\n\n   docs/user\n   docs/old\n")
    built = moved.build(builder=builder)
    assert expected in built.read(file).replace("*", "")
    assert not [name for name in built.files() if "old" in name or "compiler-links" in name]


def test_linkcheck_sees_the_new_url(project, serve, tmp_path):
    (tmp_path / "new.html").write_text("Here.")
    base = serve(tmp_path)
    project.moves({f"{base}old.html": f"{base}new.html"}).page("user", f"{base}old.html")
    checked = project.build(builder="linkcheck").read("output.json")
    assert f"{base}new.html" in checked
    assert "old.html" not in checked


def test_legacy_references_warn_on_request_and_again_on_a_rebuild(moved):
    moved.configure(compiler_links_warn_legacy=True).page("user", f":doc:`docs/old`\n\n{OLD_URL}")
    moved.write("index.rst", "Home\n====\n\n.. toctree::\n\n   docs/old\n")
    first = moved.build(strict=False)
    assert first.codes == ["legacy"] * 3
    assert "user.rst:6" in first.warnings[1]
    assert html.attribute(first.read("index.html"), "link[rel=next]", "href") == ["guide/new.html"]
    assert moved.build(strict=False).warnings == first.warnings
    assert moved.page("user", ":doc:`guide/new`").build(strict=False).codes == ["legacy"]


def test_a_parsed_literal_keeps_its_text(project):
    project.configure(compiler_links_presets=["pytorch@2.1"])
    built = project.page("user", f".. parsed-literal::\n\n   *curl* {OLD_URL}").build()
    assert f'href="{NEW_URL}">{OLD_URL}</a>' in built.read("user.html")


def test_a_static_file_is_a_target(project):
    project.write("static/api/index.html", "API").configure(html_static_path=["static"])
    built = project.moves({"api": "_static/api/"}).page("user", ":doc:`API <api>`").build()
    assert built.links("user.html") == [("_static/api/index.html", "API")]
    assert built.refresh("api.html") == "_static/api/index.html"
