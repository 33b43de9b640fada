import os

import pytest

from support import html

BASE = "https://docs.example.org/stable/"


def test_the_page_is_html5_with_a_title_a_link_and_a_canonical(project):
    project.page("guide/setup", title="Setting up").moves({"old/setup": "guide/setup"})
    built = project.configure(html_baseurl=BASE).build()
    text = built.read("old/setup.html")
    assert text.startswith("<!DOCTYPE html>")
    assert html.attribute(text, "meta[charset]", "charset") == ["utf-8"]
    assert "<title>Moved to Setting up</title>" in text
    assert html.attribute(text, "body a", "href") == ["../guide/setup.html"]
    assert built.refresh("old/setup.html") == "../guide/setup.html"
    assert built.canonicals("old/setup.html") == [f"{BASE}guide/setup.html"]
    assert built.canonicals("guide/setup.html") == [f"{BASE}guide/setup.html"]
    assert "noindex" not in text
    assert "noscript" not in text


def test_one_summary_line_says_what_was_done(project):
    project.page("new", ":doc:`old`").moves({"old": "new"})
    summaries = [line for line in project.build().log.splitlines() if "compiler-links:" in line]
    assert summaries == [
        "compiler-links: 1 move, 1 link mapped, 1 redirect page (1 written, 0 removed)"
    ]


def test_a_chain_takes_one_hop(project):
    built = project.pages("d").moves({"a": "b", "b": "x/c", "x/c": "d"}).build()
    assert [built.refresh(f) for f in ("a.html", "b.html", "x/c.html")] == [
        "d.html",
        "d.html",
        "../d.html",
    ]


def test_spellings_of_one_move_give_one_page(project):
    project.pages("new").moves("a/old new\na/old.md new.rst\n/a/old.html /new/\na\\old new.html\n")
    built = project.build()
    assert [file for file in built.files() if file.startswith("a/")] == ["a/old.html"]


def test_an_external_target_is_exactly_that_url(project):
    url = "https://other.example/p?a=1&b=2#x"
    built = project.moves({"old": url}).build(builder="dirhtml")
    assert built.refresh("old/index.html") == url
    assert built.canonicals("old/index.html") == ["https://other.example/p?a=1&b=2"]


def test_dirhtml_targets_and_canonicals_end_in_a_slash(project):
    project.pages("about", "a/index").moves({"x": "about", "y": "index", "z/index": "a/index"})
    built = project.configure(html_baseurl=BASE).build(builder="dirhtml")
    for old, new, end in (("x", "about/", "about/"), ("y", "", ""), ("z", "a/", "a/")):
        assert built.refresh(f"{old}/index.html") == f"../{end}"
        assert built.canonicals(f"{old}/index.html") == [BASE + end]
        assert built.canonicals(f"{new}index.html") == [BASE + end]


def test_a_page_that_became_a_folder(project):
    project.page("api/index").page("user", ":doc:`api`").moves({"api": "api/index"})
    assert project.build().refresh("api.html") == "api/index.html"
    folders = project.build(builder="dirhtml")
    assert folders.refresh("api/index.html") is None
    assert folders.record["redirects"] == []
    assert folders.links("user/index.html") == [("../api/", "Title of api index")]


def test_a_last_slash_names_the_page_or_its_index(project):
    project.pages("guide/index", "faq").moves("old/ guide/\nquestions/ faq/\n")
    built = project.build()
    assert built.refresh("old.html") == "guide/index.html"
    assert built.refresh("old/index.html") == "../guide/index.html"
    assert built.refresh("questions.html") == "faq.html"


@pytest.mark.parametrize(
    ("settings", "file", "link"),
    [
        ({"html_file_suffix": ".xhtml"}, "old.xhtml", "new.xhtml"),
        ({"html_link_suffix": ""}, "old.html", "new"),
    ],
)
def test_files_and_links_follow_the_suffix_settings(project, settings, file, link):
    project.pages("new").moves({"old": "new"})
    built = project.configure(html_baseurl=BASE, **settings).build()
    assert built.refresh(file) == link
    assert built.canonicals(file) == [BASE + link]


def test_a_subclass_of_an_html_builder_gets_pages(project):
    project.pages("new").moves({"old": "new"}).extension(
        """
        from sphinx.builders.dirhtml import DirectoryHTMLBuilder

        class Hosted(DirectoryHTMLBuilder):
            name = "hosted"

        def setup(app):
            app.add_builder(Hosted)
        """
    )
    assert project.build(builder="hosted").refresh("old/index.html") == "../new/"


def test_redirect_pages_stay_out_of_the_sitemap_and_the_search_index(project):
    project.use("sphinx_sitemap").pages("current").moves({"former": "current"})
    built = project.configure(html_baseurl=BASE).build()
    for file in ("sitemap.xml", "searchindex.js"):
        assert "current" in built.read(file)
        assert "former" not in built.read(file)


def test_a_page_that_is_gone_has_no_redirect(project):
    built = project.moves({"old": "-", "older": "old"}).build()
    assert built.record["redirects"] == []
    assert not built.has("old.html")


def test_a_page_that_came_back_is_no_cycle(project):
    built = project.pages("a").moves({"a": "b", "b": "a"}).build()
    assert built.refresh("b.html") == "a.html"
    assert built.refresh("a.html") is None


def test_extra_files_and_generated_pages_are_targets(project):
    project.write("extra/files/report.pdf", b"%PDF").write(
        "extra/hand.html", '<h1 id="x">Hand</h1>'
    )
    project.write("_templates/landing.html", "<h1>Landing</h1>")
    project.moves({"a": "files/report.pdf", "b": "hand#x", "c": "landing", "d": "genindex"})
    built = project.configure(
        html_extra_path=["extra"],
        templates_path=["_templates"],
        html_additional_pages={"landing": "landing.html"},
    ).build()
    assert [built.refresh(f"{old}.html") for old in "abcd"] == [
        "files/report.pdf",
        "hand.html#x",
        "landing.html",
        "genindex.html",
    ]


def test_a_rename_in_case_only_never_overwrites_the_real_page(project):
    built = project.pages("api").moves({"API": "api"}).build()
    assert built.refresh("api.html") is None
    # Two names for one file are what a file system that ignores case gives.
    if not os.path.samefile(built.out / "API.html", built.out / "api.html"):
        assert built.refresh("API.html") == "api.html"
        (built.out / "API.html").unlink()
        os.link(built.out / "api.html", built.out / "API.html")
    again = project.build()
    assert again.refresh("API.html") is None
    assert again.record["redirects"] == []


def test_the_record_is_the_same_wherever_it_is_built(project, tmp_path):
    project.page("new", sections=["Part one"]).moves("b new\na new#part-one\n")
    first = project.build()
    assert first.record["moves"] == {"a": "new#part-one", "b": "new"}
    assert first.record["pages"]["new"]["sections"] == {"part-one": "Part one"}
    assert str(tmp_path) not in first.read("compiler-links.json")
    second = project.moves("a new#part-one\nb new\n").build("-j2", out="elsewhere")
    assert second.read("compiler-links.json") == first.read("compiler-links.json")
