"""A rebuild writes the pages that a change concerns, and then equals a clean build."""

import random

import pytest

from support import html

BASE = "https://d.example/"
# Sphinx writes these in any build, and the home page too before 8.0.
ALWAYS = {"index", "genindex", "search", "py-modindex", "_modules/index"}


def written_by_rebuild(project, **options):
    def stamps():
        out = project.root / "html"
        return {path.relative_to(out).as_posix(): path.stat() for path in out.rglob("*.html")}

    before = {file: status.st_mtime_ns for file, status in stamps().items()}
    built = project.build(strict=False, **options)
    files = (file for file, status in stamps().items() if before.get(file) != status.st_mtime_ns)
    written = {file.removesuffix(".html") for file in files} - ALWAYS
    assert_equals_clean(built, project.build(out="clean", strict=False))
    return written


def assert_equals_clean(incremental, clean):
    expected, found = clean.files(), incremental.files()
    del expected["searchindex.js"]
    assert {name: found.get(name) for name in expected} == expected
    leftovers = [found[name] for name in found.keys() - expected.keys() if name.endswith(".html")]
    assert not any(html.refresh(content) for content in leftovers)
    assert incremental.codes == clean.codes


def toctree(*entries):
    return ".. toctree::\n\n" + "".join(f"   {entry}\n" for entry in entries)


@pytest.fixture
def site(project):
    """Each way to link, by a name that is old already and by one that has no move yet."""
    project.use("myst_parser").configure(html_baseurl=BASE, compiler_links_warn_legacy=True)
    project.page("new", ".. _label:\n\nPart\n----\n\n.. py:function:: pkg.f()")
    project.page("other").page("listing", toctree("listed", "former", "genindex"))
    project.write("listed.rst", "Listed\n======\n").write("renamed.rst", "Renamed\n=======\n")
    for name in ("known", "unknown"):
        project.page(f"{name}/doc", f":doc:`/{name}-page`")
        project.page(f"{name}/any", f":any:`/{name}-page`")
        project.page(f"{name}/url", f"{BASE}{name}-page.html#part")
        project.page(f"{name}/label", f":ref:`{name}-label`")
        project.page(f"{name}/object", f".. py:currentmodule:: pkg\n\n:func:`{name}`")
        project.write(f"{name}/myst.md", f"---\norphan: true\n---\n# M\n[x](../{name}-page.md)")
    project.moves(MOVES).build(strict=False)
    return project


MOVES = "former renamed\nknown-page new\nref:known-label ref:label\npy:pkg.known py:pkg.f\n"
BY_PAGE = ("doc", "any", "url", "myst")


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        (f"{MOVES}unused new", {"unused"}),
        (f"{MOVES}folder/* known/*", {f"folder/{n}" for n in (*BY_PAGE, "label", "object")}),
        (f"{MOVES}py:pkg.unused py:pkg.f", {"new"}),
        (f"{MOVES}unknown-page new", {"unknown-page", *(f"unknown/{n}" for n in BY_PAGE)}),
        (f"{MOVES}ref:unknown-label ref:label", {"unknown/label"}),
        (f"{MOVES}py:pkg.unknown py:pkg.f", {"unknown/object", "new"}),
        (MOVES.replace("page new", "page other"), {"known-page", *(f"known/{n}" for n in BY_PAGE)}),
    ],
)
def test_a_move_writes_the_pages_that_refer_to_it(site, moves, expected):
    # The page that has an object forwards its old anchor, on its old names too.
    assert written_by_rebuild(site.moves(moves)) - {"known-page"} == expected - {"known-page"}


def test_a_new_document_writes_itself_and_the_pages_that_waited_for_it(site):
    site.page("added", ".. _unknown-label:\n\nPart\n----\n\n.. py:function:: other.f()")
    assert written_by_rebuild(site) == {"added", "unknown/label"}


def test_a_new_entry_of_a_toctree_writes_its_neighbours(project):
    project.pages("a", "b", "c", "d").page("index", toctree("a", "b", "c", "d")).build()
    project.page("new").page("index", toctree("a", "b", "c", "new", "d"))
    assert written_by_rebuild(project) == {"c", "new", "d"}


@pytest.mark.parametrize(
    ("theme", "expected"), [("basic", {"b", "d"}), ("alabaster", {"a", "b", "d", "orphan"})]
)
@pytest.mark.parametrize("entry", ["c", "new"])
def test_a_rename_writes_the_pages_that_showed_the_old_name(project, theme, expected, entry):
    project.configure(html_theme=theme).page("user", "[note]_").page("c", ".. [note] A book.")
    project.pages("a", "b", "d", "orphan").page("index", toctree("a", "b", "c", "d")).build()
    project.delete("c.rst").page("new", ".. [note] A book.").moves({"c": "new"})
    if entry == "new":
        project.page("index", toctree("a", "b", "new", "d"))
    assert written_by_rebuild(project) == {"c", "new", "user", *expected}


def test_a_move_that_lists_a_page_writes_the_sidebars(project):
    project.configure(html_theme="alabaster").pages("a", "b", "orphan")
    project.page("index", toctree("a", "old")).build(strict=False)
    assert written_by_rebuild(project.moves({"old": "b"})) == {"a", "b", "old", "orphan"}


def test_a_new_title_with_its_move_writes_the_links_that_show_it(project):
    project.page("a", title="Old").page("user", ":doc:`a`").page("other").build()
    project.page("a", title="New").moves({"a#old": "a#new"})
    assert written_by_rebuild(project) == {"a", "user"}


def test_a_live_object_that_changes_pages_writes_its_users(project):
    function = ".. py:function:: pkg.f()"
    project.page("a", function).page("b").page("user", ":py:func:`.f`").page("other").build()
    assert written_by_rebuild(project.page("a").page("b", function)) == {"a", "b", "user"}


def test_a_move_writes_the_pages_whose_canonical_link_changes(project):
    hook = """
        def choose(app, page, template, context, doctree):
            if page == "copy":
                context["pageurl"] = "https://d.example/stable/original.html"

        def setup(app):
            app.connect("html-page-context", choose)
    """
    project.configure(hook, html_baseurl=f"{BASE}1.0/").pages("a", "b", "copy", "other")
    project.configure(compiler_links_canonical_baseurl=f"{BASE}stable/")
    project.configure(compiler_links_canonical_inventory=False)
    project.moves({"original": "b"}).build()
    project.moves({"original": "other", "a": "later"})
    assert written_by_rebuild(project) == {"a", "copy", "original"}


def test_source_pages_are_written_only_if_their_links_change(project):
    for name in ("one", "two"):
        project.write(f"{name}.py", "def f():\n    pass\n")
        project.page(f"api-{name}", f".. autofunction:: {name}.f")
    project.use("sphinx.ext.autodoc", "sphinx.ext.viewcode")
    project.configure(f"import sys; sys.path.insert(0, {str(project.source)!r})").build()
    project.page("api-one").page("new", ".. autofunction:: one.f").moves({"old": "new"})
    assert written_by_rebuild(project) == {"api-one", "new", "old", "_modules/one"}


def test_a_page_of_a_build_that_failed_is_written_again(project):
    stop = """
        import os

        def setup(app):
            app.connect("build-finished", lambda *_: os.environ.get("STOP") and os._exit(9))
    """
    project.configure(stop).pages("a", "b").page("user", ":doc:`old`").moves({"old": "a"}).build()
    stopped = project.moves({"old": "b"}).build(env={"STOP": "1"}, strict=False)
    assert stopped.links("user.html") == [("b.html", "Title of b")]
    assert written_by_rebuild(project.moves({"old": "a"})) == {"user"}


PAGES = ["a", "b", "c", "d/a", "d/index", "e/a"]
OBJECTS = ["pkg.f", "pkg.g", "pkg.h"]
FILES = ["_static/one.txt", "_static/two.txt", "_static/sub/one.txt"]


class History:
    """A project that changes at random, as its authors would change it, mistakes included."""

    def __init__(self, project, seed):
        self.project, self.rng, self.moves = project, random.Random(seed), {}
        self.sections = dict.fromkeys(PAGES[:4], "One")
        self.objects = {OBJECTS[0]: "a", OBJECTS[1]: "b"}
        self.old_names = {}
        self.files = {FILES[0]}
        self.written = {}
        for name in PAGES:
            links = f":doc:`x </{name}>` {BASE}{name}.html#one"
            project.page(f"to-{name.replace('/', '-')}", links)
        for name in OBJECTS:
            project.page(f"to-{name}", f":py:func:`{name}` {BASE}a.html#{name}")
        project.page("to-files", " ".join(BASE + file for file in FILES))
        project.write("index.rst", f"Home\n====\n\n{toctree('a', 'd/a')}")
        project.write("_static/kept.txt", "Kept.").configure(html_static_path=["_static"])
        project.configure(html_baseurl=BASE, compiler_links_server_files=["nginx"])
        self.save()

    def save(self):
        """Only what differs, since Sphinx writes each page whose source was touched."""
        sources = {file: file for file in self.files}
        for page, section in self.sections.items():
            lines = [":orphan:", f"{page}\n{'=' * 9}"]
            lines += (f".. redirect-from:: /{n}" for n, at in self.old_names.items() if at == page)
            lines += (f".. py:function:: {n}()" for n, at in self.objects.items() if at == page)
            sources[f"{page}.rst"] = "\n\n".join([*lines, f"{section}\n---\n"])
        for file in self.written.keys() - sources.keys():
            self.project.delete(file)
        for file, text in sources.items() - self.written.items():
            self.project.write(file, text)
        self.written = sources
        self.project.moves("".join(f"{old} {new}\n" for old, new in self.moves.items()))

    def change(self):
        changes = [self.rename, self.rename, self.delete, self.restore, self.retitle, self.forget]
        changes += [self.move_folder, self.move_object, self.move_file, self.declare_in_page]
        for change in self.rng.sample(changes, self.rng.choice([1, 1, 2])):
            change()
        self.save()

    def live(self):
        return self.rng.choice(sorted(self.sections))

    def restore(self):
        self.sections.setdefault(page := self.rng.choice(PAGES), "One")
        return page

    def delete(self):
        page = self.live()
        if len(self.sections) > 1:
            del self.sections[page]
        return page

    def rename(self):
        self.moves[self.delete()] = self.restore() + self.rng.choice(["", "", "#one"])

    def retitle(self):
        self.sections[page := self.live()] = self.rng.choice(["One", "Two"])
        self.moves[f"{page}#one"] = f"{self.live()}#two"

    def forget(self):
        for declared in filter(None, [self.moves, self.old_names]):
            del declared[self.rng.choice(sorted(declared))]

    def move_folder(self):
        self.moves[self.rng.choice(["d/*", "f/*"])] = "e/*"

    def move_object(self):
        old, new = self.rng.choice(sorted(self.objects)), self.rng.choice(OBJECTS)
        page = self.objects.pop(old)
        self.objects[new] = self.live()
        self.moves |= {f"{page}#*": "py:*"} if old == new else {f"py:{old}": f"py:{new}"}

    def move_file(self):
        old, new = self.files.pop(), self.rng.choice(FILES)
        self.files.add(new)
        if old != new:
            self.moves.pop(new, None)
            self.moves[old] = new

    def declare_in_page(self):
        self.old_names[self.rng.choice([self.delete(), "f/a"])] = self.live()


@pytest.mark.parametrize("seed", range(4))
def test_after_any_history_an_incremental_build_equals_a_clean_one(project, seed):
    history, builder = History(project, seed), ("html", "dirhtml")[seed % 2]
    project.build(builder=builder, strict=False)
    for step in range(7):
        history.change()
        incremental = project.build(builder=builder, strict=False)
        clean = project.build(builder=builder, out=f"clean{step}", strict=False)
        assert_equals_clean(incremental, clean)
