"""Moves that a document declares, through a directive of the project's own."""

import pytest

DIRECTIVE = """
    from sphinx.util.docutils import SphinxDirective
    from sphinx_compiler_links.extension.documents import declare_move
    from sphinx_compiler_links.moves.names import parse_move

    class Was(SphinxDirective):
        required_arguments = 1

        def run(self):
            file, line = self.get_source_info()
            declare_move(self.env, parse_move(self.arguments[0], self.env.docname, (), file, line))
            return []

    def setup(app):
        app.add_directive("was", Was)
        return {"parallel_read_safe": True}
    """
TO_NEW = [("new.html", "Title of new")]


@pytest.fixture
def site(project):
    """The toctree is read before the page that declares its entry's move."""
    project.extension(DIRECTIVE).page("user", ":doc:`old`").pages(*"abcdefgh")
    return project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n")


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_the_move_comes_and_goes_with_its_directive(site, jobs):
    for _ in range(2):
        built = site.page("new", ".. was:: old").build(jobs)
        assert built.links("index.html") == built.links("user.html") == TO_NEW
        assert (built.refresh("old.html"), built.record["moves"]) == ("new.html", {"old": "new"})
        assert "0 added, 0 changed, 0 removed" in site.build(jobs).log

        built = site.page("new").build(jobs, strict=False)
        assert built.links("index.html") == built.links("user.html") == []
        assert not built.has("old.html")
        assert built.warnings
        assert sorted(built.warnings) == sorted(
            site.build("-E", out="clean", strict=False).warnings
        )


def test_the_move_goes_with_its_document(site):
    site.page("new", ".. was:: old").build()
    assert not site.delete("new.rst").build(strict=False).has("old.html")


def test_a_fault_is_reported_at_the_directive(site):
    built = site.page("new", ".. was:: old\n.. was:: a").build(strict=False)
    assert built.codes == ["shadowed"]
    assert "new.rst:7: WARNING" in built.warnings[0]


@pytest.mark.parametrize("jobs", ["-j1", "-j3"])
def test_sphinx_still_reports_an_unknown_entry_once_at_its_line(site, jobs):
    site.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n   typo\n")
    [warning] = site.page("new", ".. was:: old").build(jobs, strict=False).warnings
    assert "index.rst:4: WARNING: toctree contains reference to nonexisting" in warning
    assert "'typo'" in warning
