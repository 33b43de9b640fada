"""Other sites in the output folder stay as they are, and leftovers change no result."""

import pytest

from support.project import Project

RECORD = "compiler-links.json"


@pytest.fixture
def inner(tmp_path):
    return Project(tmp_path / "inner").pages("new").moves({"old": "new"})


def build_into(inner, project, **options):
    return inner.build(out=project.root / "html/1.0", **options)


def theirs(project):
    files = (project.root / "html/1.0").rglob("*")
    return {path: path.read_bytes() for path in files if path.is_file()}


@pytest.mark.parametrize("has_record", [True, False])
def test_a_damaged_record_claims_no_page_of_a_nested_site(project, inner, has_record):
    out = project.moves({"mine": "index"}).build().out
    build_into(inner, project)
    if not has_record:
        (out / "1.0" / RECORD).unlink()
    before = theirs(project)
    (out / RECORD).write_text("{")
    built = project.moves({}).build(strict=False)
    assert (built.codes, built.has("mine.html"), theirs(project)) == (["invalid"], False, before)


def test_a_nested_sites_damaged_record_claims_no_page_of_the_site_above(project, inner):
    out = build_into(inner, project).out
    project.moves({"1.0/gone": "index"}).build()
    (out / RECORD).write_text("{")
    built = build_into(inner.moves({}), project, strict=False)
    assert (built.has("gone.html"), built.has("old.html")) == (True, False)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("kind", ["record", "no record", "plain Sphinx"])
def test_no_move_replaces_or_removes_a_nested_sites_file(project, inner, kind, is_first):
    project.moves({"1.0/old": "index", "1.0/new": "index", "1.0": "index"})
    project.configure(compiler_links_server_files=["netlify"])
    if not is_first:
        project.build()
    if kind == "plain Sphinx":
        inner.pages("old").configure(extensions=[])
    out = build_into(inner, project).out
    if kind == "no record":
        (out / RECORD).unlink()
    before = theirs(project)
    built = project.build(strict=False)
    assert (built.codes, theirs(project)) == (["shadowed"] * 2, before)
    sources = [line.split()[0] for line in built.read("_redirects").splitlines()]
    assert sources == ["#", "/1.0.html", "#"]
    project.moves({}).build()
    assert theirs(project) == before


def test_our_own_page_in_a_nested_sites_folder_comes_and_goes(project, inner):
    build_into(inner, project)
    before = theirs(project)
    for _ in range(2):
        built = project.moves({"1.0/gone": "index"}).build()
        assert built.refresh("1.0/gone.html") == "../index.html"
    project.moves({}).build()
    assert theirs(project) == before


def test_a_nested_sites_rules_stay_in_a_joined_file(project, inner):
    inner.configure(html_baseurl="/1.0/", compiler_links_server_files=["netlify"])
    rules = build_into(inner, project).read("_redirects")
    out = (
        project.moves({"a": "index"}).configure(compiler_links_server_files=["netlify"]).build().out
    )
    (out / "_redirects").write_text((out / "_redirects").read_text() + rules)
    joined = project.moves({"b": "index"}).build().read("_redirects")
    assert joined == project.build(out="clean").read("_redirects") + rules


def writing(event, condition="True"):
    return f"""
        def write(app, *_):
            path = app.outdir / "report.html"
            if {condition} and not path.exists():
                app.outdir.mkdir(exist_ok=True)
                path.write_text("<title>Report</title>")

        def setup(app):
            app.connect("{event}", write)
        """


EVENTS = ["builder-inited", "doctree-read", "build-finished"]
COLLECT = """
    def setup(app):
        app.connect("html-collect-pages", lambda app: [("report", {}, "page.html")])
    """
WRITERS = {
    **{event: {"code": writing(event)} for event in EVENTS},
    "collected": {"code": COLLECT},
    "additional": {"html_additional_pages": {"report": "page.html"}},
    "extra": {"html_extra_path": ["report.html"]},
}


def assert_as_clean(project, *flags):
    built, clean = project.build(*flags, strict=False), project.build(out="clean", strict=False)
    assert (built.codes, built.record) == (clean.codes, clean.record)
    assert not clean.has("report.html") or built.read("report.html") == clean.read("report.html")
    return built


@pytest.mark.parametrize("moves", [{}, {"report": "new"}], ids=["then moved", "moved all along"])
@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_a_page_that_is_no_longer_written_gives_way_to_its_move(project, writer, moves):
    project.pages("new").write("report.html", "<title>Report</title>").moves(moves)
    assert project.configure(**writer).build(strict=False).refresh("report.html") is None
    project.configure("", html_additional_pages={}, html_extra_path=[]).moves({"report": "new"})
    built = assert_as_clean(project)
    assert (built.codes, built.refresh("report.html")) == ([], "new.html")


@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_nor_is_it_a_target(project, writer):
    project.write("report.html", "<title>Report</title>").moves({"old": "report"})
    project.configure(**writer).build()
    project.configure("", html_additional_pages={}, html_extra_path=[])
    assert assert_as_clean(project).codes == ["missing_target"]


@pytest.mark.parametrize("flags", [[], ["-E", "-a"]])
def test_a_hook_may_stay_and_only_stop_writing(project, flags):
    project.pages("new").configure(writing("build-finished")).build()
    project.configure(writing("build-finished", "False")).moves({"report": "new"})
    assert assert_as_clean(project, *flags).refresh("report.html") == "new.html"


@pytest.mark.parametrize("event", EVENTS)
def test_a_hook_that_skips_an_existing_file_keeps_it(project, event):
    project.pages("new").configure(writing(event)).build()
    project.moves({"report": "new"})
    for flags in ([], [], ["-E"]):
        built = project.build(*flags, strict=False)
        assert (built.codes, built.read("report.html")) == (["shadowed"], "<title>Report</title>")


def test_a_new_hook_may_write_over_a_redirect_page(project):
    project.pages("new").moves({"report": "new"}).build()
    project.configure(writing("build-finished").replace(" and not path.exists()", ""))
    assert assert_as_clean(project).codes == ["shadowed"]


@pytest.mark.parametrize("event", EVENTS)
def test_taking_one_of_sphinxs_extensions_away_costs_no_hook_its_file(project, event):
    project.pages("new").moves({"old": "report"}).use("sphinx.ext.todo")
    project.configure(writing(event)).build()
    built = project.configure(extensions=["sphinx_compiler_links"]).build()
    assert built.refresh("old.html") == "report.html"


@pytest.mark.parametrize(("first", "then"), [("html", "dirhtml"), ("dirhtml", "html")])
def test_a_redirect_page_of_an_earlier_layout_goes_with_its_move(project, first, then):
    file = {"html": "old.html", "dirhtml": "old/index.html"}[first]
    project.pages("new").moves({"old": "new"}).build(builder=first, out="site")
    for _ in range(2):
        assert project.build(builder=then, out="site").has(file)
    assert not project.moves({}).build(builder=then, out="site").has(file)


def test_a_damaged_record_is_reported_beside_a_hooks_page(project):
    project.pages("new").moves({"old": "new"}).configure(writing("build-finished"))
    (project.build().out / "compiler-links.json").write_text("broken")
    built = project.moves({}).build(strict=False)
    assert (built.codes, built.has("old.html")) == (["invalid"], False)
