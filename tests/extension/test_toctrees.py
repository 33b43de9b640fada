from support import html

OLD_URL = "https://a.example/old"


def with_toctree(project, *lines, name="index"):
    entries = "".join(f"   {line}\n" for line in lines)
    return project.write(f"{name}.rst", f"Top\n===\n\n.. toctree::\n{entries}")


def hrefs(built, file="index.html"):
    return [href for href, _ in built.links(file)]


def test_entries_reach_the_body_the_sidebar_and_next_and_previous(project):
    project.pages("first", "new/b", "last").configure(html_theme="alabaster")
    project.moves({"old/b": "new/b", OLD_URL: "https://b.example/new"})
    with_toctree(project, "", "first", "Mine <old/b.rst>", "last", OLD_URL, "self")
    built = project.build("-j2")
    assert built.links("index.html")[1] == ("new/b.html", "Mine")
    assert html.attribute(built.read("first.html"), "link[rel=next]", "href") == ["new/b.html"]
    assert html.attribute(built.read("last.html"), "link[rel=prev]", "href") == ["new/b.html"]
    sidebar = html.attribute(built.read("last.html"), ".sphinxsidebar .toctree-l1 a", "href")
    assert sidebar[:4] == ["first.html", "new/b.html", "#", "https://b.example/new"]


def test_a_page_is_listed_once_and_never_below_itself(project):
    project.page("guide/new", sections=["Part"])
    moves = {"a": "guide/new", "b": "guide/new#part", "c": "guide/index", "d": "index"}
    project.moves({f"guide/{old}": new for old, new in moves.items()})
    with_toctree(project, "", "guide/index")
    with_toctree(project, ":titlesonly:", "", "a", "new", "b", "c", "d", name="guide/index")
    assert hrefs(project.build(), "guide/index.html") == ["new.html"]


def test_an_entry_may_leave_the_site(project):
    with_toctree(project.moves({"forum": "https://f.example/"}), "", "Ask <forum>")
    assert project.build().links("index.html") == [("https://f.example/", "Ask")]


def test_a_glob_of_old_names_lists_their_new_pages(project):
    project.pages("new/a", "new/b", "kept/c").moves({"old/*": "new/*", "c": "kept/c"})
    with_toctree(project, ":glob:", "", "old/*", "kept/*", "c")
    assert hrefs(project.build()) == ["new/a.html", "new/b.html", "kept/c.html"]


def test_a_toctree_in_markdown(project):
    project.use("myst_parser").pages("new").moves({"old": "new"}).delete("index.rst")
    project.write("index.md", "# Top\n\n```{toctree}\nold.md\n```\n")
    assert hrefs(project.build()) == ["new.html"]


def test_another_extensions_toctree_still_does_its_work(project):
    project.pages("new").moves({"old": "new"}).extension(
        """
        from sphinx.directives.other import TocTree

        class Captioned(TocTree):
            def run(self):
                self.options["caption"] = "By the other extension"
                return super().run()

        def setup(app):
            app.add_directive("toctree", Captioned, override=True)
        """
    )
    built = with_toctree(project, "", "old").build()
    assert hrefs(built) == ["new.html"]
    assert "By the other extension" in built.read("index.html")


def test_sphinx_external_toc_gets_its_urls_mapped_but_needs_current_docnames(project):
    project.use("sphinx_external_toc").pages("new")
    project.moves({"old": "new", OLD_URL: "https://b.example/new"})
    toc = "root: index\noptions:\n  hidden: false\nentries:\n- file: %s\n- url: " + OLD_URL
    built = project.write("_toc.yml", toc % "new").build(strict=False)
    assert hrefs(built) == ["new.html", "https://b.example/new"]
    assert built.refresh("old.html") == "new.html"
    stale = project.write("_toc.yml", toc % "old").build(strict=False)
    assert "nonexisting document 'old'" in stale.log


def test_a_page_merged_into_an_ancestor_makes_no_circle(project):
    with_toctree(project.moves({"old": "guide"}), "", "guide")
    with_toctree(project, "", "a", name="guide")
    with_toctree(project, "", "old", name="a")
    assert hrefs(project.build("-j2"), "a.html") == []


def test_an_old_entry_gives_way_to_another_toctree_for_as_long_as_that_lists_the_page(project):
    project.page("b", sections=["Part"]).moves({"old": "b#part"})
    with_toctree(project, "", "old", name="a")
    with_toctree(project, ":numbered:", "", "a", "b")
    assert hrefs(project.build(), "a.html") == []
    assert "0 added, 0 changed" in project.build().log
    with_toctree(project, ":numbered:", "", "a")
    assert hrefs(project.build(), "a.html")[0] == "b.html"


def test_two_toctrees_of_one_page_list_it_once(project):
    tree = "\n.. toctree::\n\n   %s\n"
    project.pages("b").moves({"old": "b"}).write("index.rst", "T\n=\n" + tree % "b" + tree % "old")
    assert hrefs(project.build()) == ["b.html"]
