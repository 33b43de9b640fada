"""The gate and `diff` on labels, objects and files. What `--write` adds makes a build green."""

import json
import shutil

import pytest

from support.command import run
from support.prose import prose

A, B, C, D = (prose(subject, 30) for subject in "abcd")


def entry(kind, name, text="", *members, options=""):
    lines = "\n\n".join([text, *members]).splitlines()
    return f".. {kind}:: {name}\n   {options}\n\n" + "".join(f"   {line}\n" for line in lines)


def widget(name, *more, **options):
    members = entry("py:method", "run()", B), entry("py:attribute", "size", C)
    return entry("py:class", name, A, *members, *more, **options)


def api(*entries):
    return "\n\n".join(entries)


class Release:
    """A project's published build, and the moves that its next one needs."""

    def __init__(self, project, builder="html"):
        self.project, self.builder = project, builder
        self.file = project.source / "moves.txt"
        if not self.file.exists():
            project.moves("")
        self.old = self.build("old").out

    def build(self, out="new", **options):
        return self.project.build(builder=self.builder, out=out, **options)

    def diff(self, *options, old=None):
        return run("diff", old or self.old, self.project.root / "new", *options)

    def write(self, *options, old=None):
        """The lines that are added. A second run adds none."""
        before = len(self.file.read_text())
        self.build(strict=False)
        self.diff("--write", self.file, *options, old=old)
        lines = self.file.read_text()[before:].splitlines()
        assert "Added 0 moves and 0 comments" in (
            self.diff("--write", self.file, *options, old=old).stderr
        )
        return [line.partition("  #")[0] for line in lines]

    def gate(self, baseline="", **options):
        self.project.configure(compiler_links_baseline=str(self.old / baseline))
        return self.build(**options)

    def is_mended(self, *options):
        """With the comments taken too."""
        self.file.write_text(self.file.read_text().replace("\n# ", "\n").removeprefix("# "))
        assert self.diff("--moves", self.file, *options).status == 0
        self.gate()
        return self.diff(*options).status == 0


@pytest.mark.parametrize("baseline", ["", "compiler-links.json", "objects.inv"])
def test_a_lost_class_is_one_warning_and_its_aliases_count(project, baseline):
    project.page("api", widget("pkg.Old")).moves("py:pkg.Older py:pkg.Old\nref:first ref:second\n")
    release = Release(project.page("guide", ".. _second:\n\nText."))
    project.page("api", widget("pkg.New")).moves("")
    built = release.gate(baseline, strict=False)
    lost = [line for line in built.warnings if "lost_reference" in line]
    assert "api.rst:6: " in lost[0]
    assert "'py:pkg.Old' is lost, with 'py:pkg.Old.run', 'py:pkg.Old.size'; " in lost[0]
    lines = [line.partition(" (`")[0].partition(" [")[0].rpartition(": ")[2] for line in lost]
    assert lines == ["py:pkg.Old py:pkg.New", "py:pkg.Older py:pkg.New", "ref:first ref:second"]
    project.moves("\n".join(lines)).build(out="new")


@pytest.mark.parametrize("line", ["py:pkg.Old -", "py:pkg.* -", "api#* -", "api -"])
def test_a_dash_covers_an_object_its_members_and_their_anchors(project, line):
    release = Release(project.page("api", widget("pkg.Old", options=":canonical: impl.Old")))
    project.delete("api.rst") if line == "api -" else project.page("api")
    assert release.gate(strict=False).codes == ["lost", "lost_reference"]
    project.moves(line).build(out="new")
    assert release.diff().status == 0


@pytest.mark.parametrize(("code", "left"), [("lost", []), ("lost_reference", ["lost"])])
def test_suppressing_lost_suppresses_lost_references(project, code, left):
    release = Release(project.page("api", widget("Old")))
    project.page("api").configure(suppress_warnings=[f"compiler_links.{code}"])
    assert release.gate(strict=False).codes == left


def test_a_record_of_the_first_release_takes_the_inventory_beside_it(project, serve):
    release = Release(project.page("api", ".. _label:\n\nText.\n\n" + widget("Old")))
    record = json.loads((release.old / "compiler-links.json").read_text())
    del record["objects"], record["assets"]
    (release.old / "compiler-links.json").write_text(json.dumps(record))
    project.page("api").configure(compiler_links_baseline_files=["*.pdf"])
    project.configure(compiler_links_baseline=serve(release.old) + "compiler-links.json")
    built = release.build(strict=False)
    assert built.codes.count("lost_reference") == 2
    assert "files were not compared" in built.log
    (release.old / "objects.inv").unlink()
    built = release.build(strict=False)
    assert built.codes.count("lost_reference") == 1
    assert "objects were not compared" in built.log
    assert (
        "objects were not compared" in release.diff(old=release.old / "compiler-links.json").stderr
    )


def test_what_still_resolves_is_not_lost(project):
    body = ".. py:module:: pkg\n\n.. glossary::\n\n   {}\n      Text."
    release = Release(project.page("api", body.format("Widget")))
    project.page("api", body.format("widget")).configure(html_domain_indices=False)
    release.gate("objects.inv")


def test_a_changed_type_is_noted_and_an_old_name_keeps_every_type(project):
    release = Release(project.page("api", entry("py:class", "W", options=":canonical: a.W")))
    project.page("api", entry("py:data", "W"))
    assert release.write() == ["py:a.W api#W"]
    assert "a role for the old type no longer finds 'py:W'" in release.gate().log


DOMAIN = """
from sphinx.domains import Domain

class Routes(Domain):
    name = "http"
    def get_objects(self):
        if self.env.config.project == "old":
            yield "/users", "/users", "get", "api", "get-users", 1

def setup(app):
    app.add_domain(Routes)
"""


def test_an_object_that_no_move_can_name_goes_with_its_anchor(project):
    project.extension(DOMAIN).page("api", sections=["Get users"]).configure(project="old")
    release = Release(project)
    project.page("api").configure(project="new")
    [warning] = release.gate("objects.inv", strict=False).warnings
    assert "'http:get:/users' is lost; no move can name it" in warning
    assert "api#get-users -" in warning
    assert release.write() == ["# api#get-users -"]
    assert release.is_mended()


def test_such_an_object_with_no_anchor_gets_no_line(project):
    project.extension(DOMAIN.replace("get-users", "")).page("api").configure(project="old")
    release = Release(project)
    project.configure(project="new").page("api", "Text.")
    assert release.write() == []
    assert "or accept the loss" in release.gate(strict=False).warnings[0]


F, G = entry("py:function", "load()", B), entry("py:function", "dump()", D)
NOTICE = "Deprecated since version 2.0: this function will be removed in a future release."
CHANGES = {
    "a class": (widget("pkg.Old"), widget("pkg.New"), ["py:pkg.Old py:pkg.New"]),
    "a module": (
        api(".. py:module:: old", widget("Widget"), F),
        api(".. py:module:: new", widget("Widget"), F),
        ["py:old py:new"],
    ),
    "a package that is no object": (
        api(".. py:currentmodule:: old.sub", F, G),
        api(".. py:currentmodule:: new.sub", F, G),
        ["py:old.* py:new.*"],
    ),
    "one function of a module": (
        api(".. py:module:: a", F, G),
        api(".. py:module:: a", F, ".. py:module:: b", G),
        ["py:a.dump py:b.dump"],
    ),
    "a class and a method": (
        widget("Old", entry("py:method", "stop()", D), entry("py:method", "gone()", prose("e"))),
        widget("New", entry("py:method", "halt()", D)),
        ["py:Old py:New", "py:Old.stop py:New.halt", "# py:Old.gone -"],
    ),
    "a class into one that was there": (
        api(
            widget("Multi", entry("py:method", "list()", D)),
            entry("py:class", "Group", prose("g"), entry("py:method", "list()")),
        ),
        widget("Group", entry("py:method", "list()"), entry("py:method", "complete()", D)),
        ["py:Multi py:Group"],
    ),
    "the members of a class that stays": (
        widget("Base"),
        api(entry("py:class", "Base", "Deprecated."), widget("Command")),
        ["py:Base.* py:Command.*"],
    ),
    "a method with a twin in another class": (
        api(widget("Command", entry("py:method", "info()", D)), entry("py:class", "Choice")),
        api(widget("Command"), entry("py:class", "Choice", "", entry("py:method", "info()", D))),
        ["# py:Command.info py:Choice.info"],
    ),
    "another class with the same members": (
        widget("Old"),
        entry("py:class", "New", D, *(entry("py:method", n, prose(n)) for n in ("run", "size"))),
        ["# py:Old -"],
    ),
    "a function from the same template": (
        entry("py:function", "width()", "Return the width of the widget in pixels."),
        entry("py:function", "height()", "Return the height of the widget in pixels."),
        ["# py:width py:height"],
    ),
    "a canonical name": (
        widget("pkg.W", options=":canonical: pkg.a.W"),
        widget("pkg.W", options=":canonical: pkg.b.W"),
        ["py:pkg.a.W py:pkg.W"],
    ),
    "a class that keeps its name as the canonical one": (
        widget("pkg.a.W"),
        widget("pkg.W", options=":canonical: pkg.a.W"),
        ["api#pkg.a.W api#pkg.W", "py:pkg.a.W.* py:pkg.W.*"],
    ),
    "a C function with parameters": (
        entry("c:function", "int old(int x, int y)", A),
        entry("c:function", "int fresh(int x, int y)", A),
        ["c:function:old c:function:fresh"],
    ),
    "a C parameter": (
        entry("c:function", "int f(int x)", A),
        entry("c:function", "int f(int y)", A),
        [],
    ),
    "a deprecation notice": (
        entry("py:function", "load()", NOTICE),
        entry("py:function", "save()", NOTICE),
        ["# py:load py:save"],
    ),
    "a C++ function that is gone": (
        api(entry("cpp:function", "int f(int x)", A), entry("cpp:function", "int f(char c)", B)),
        "",
        ["# cpp:function:f -"],
    ),
    "a term": (
        f".. glossary::\n\n   C# widget*\n      {A}",
        f".. glossary::\n\n   gadget\n      {A}",
        ['"std:term:C%23 widget%2a" std:term:gadget'],
    ),
    "a label": (
        f".. _old label:\n\nPart\n----\n\n{A}",
        f".. _new:\n\nPart\n----\n\n{A}",
        ["api#old-label api#part", '"ref:old label" ref:new'],
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_lines_for(project, change):
    before, after, lines = CHANGES[change]
    release = Release(project.page("api", before))
    project.page("api", after)
    assert release.write() == lines
    assert release.is_mended()


def test_anchors_that_left_their_page_with_their_objects_get_one_line(project):
    release = Release(project.page("api", api(widget("pkg.Old"), G)), "dirhtml")
    project.page("api").page("core", widget("pkg.New")).page("io", G)
    assert release.write() == ["api#* py:*", "py:pkg.Old py:pkg.New"]
    findings = release.diff("--format", "json").findings
    assert [(row["link"], row["replacement"], row["code"]) for row in findings] == [
        ("api#dump", "io#dump", "lost"),
        ("api#pkg.Old", "core#pkg.New", "lost"),
        ("py:pkg.Old", "py:pkg.New", "lost"),
    ]
    release.diff("--html", project.root / "report.html")
    assert "lost object, confident" in (project.root / "report.html").read_text()
    assert release.is_mended()


def test_a_page_that_is_named_after_an_object_follows_it(project):
    for name, body in (("pkg.Old", widget("pkg.Old")), ("pkg.gone", entry("py:data", "pkg.gone"))):
        project.page(f"generated/{name}", body, sections=["Notes"])
    release = Release(project)
    project.delete("generated/pkg.Old.rst").delete("generated/pkg.gone.rst")
    project.page("generated/pkg.New", widget("pkg.New"), sections=["Notes"])
    assert release.write() == ["py:pkg.Old py:pkg.New", "# py:pkg.gone -"]
    assert release.is_mended()


def test_such_a_page_needs_its_own_line_to_become_an_entry(project):
    release = Release(project.page("api").page("generated/pkg.Old", widget("pkg.Old")))
    project.delete("generated/pkg.Old.rst").page("api", widget("pkg.New"))
    assert release.write() == ["generated/pkg.Old api#pkg.New", "py:pkg.Old py:pkg.New"]
    assert release.is_mended()


def test_the_next_release_builds_on_the_moves_of_this_one(project):
    project.page("api").page("core", api(widget("pkg.B"), G))
    release = Release(project.moves("py:pkg.A py:pkg.B\napi#* py:*\n"))
    project.page("core", widget("pkg.C"))
    assert release.write() == ["py:pkg.B py:pkg.C", "# py:dump -"]
    assert release.is_mended()


@pytest.mark.parametrize("prefix", [False, True])
@pytest.mark.parametrize("baseline", ["", "compiler-links.json"])
def test_one_write_mends_the_labels_of_autosectionlabel(project, prefix, baseline):
    project.use("sphinx.ext.autosectionlabel").configure(autosectionlabel_prefix_document=prefix)
    body = "{}\n{line}\n\n" + A + "\n\nSteady\n{line}\n\n" + B + "\n\n{}\n{line}\n\n" + C
    project.page("faq", body.format("Use C# *now*", "日本", line="-" * 20), title="FAQ")
    release = Release(project.page("Setup", D, sections=["Proxies"], title="Setup"))
    project.page("faq", body.format("Use C# *today*", "中国", line="-" * 20), title="Questions")
    project.delete("Setup.rst").page("guide/setup", D, sections=["Proxies"], title="Setup")
    lines = release.write(old=release.old / baseline)
    assert len(lines) == (7 if prefix else 5)
    # A record does not say which section has an id from a counter.
    guesses = [line for line in lines if line.startswith("#")]
    assert ["日本" in line for line in guesses] == [True] * bool(baseline)
    assert release.is_mended()


@pytest.mark.parametrize("suffix", [".pdf", ".ipynb"])
def test_a_lost_file_gets_the_one_with_its_bytes_or_its_name(project, suffix):
    def write(same, edited, text):
        project.write(same + suffix, "Same.").write(edited + suffix, text)
        project.page("a", f":download:`{same}{suffix}` :download:`{edited}{suffix}`")

    project.configure(html_static_path=["static"], compiler_links_baseline_files=["_downloads/*"])
    project.write("static/logo.svg", "<svg/>").write("static/unasked.txt", "")
    write("guide", "notes", "First.")
    release = Release(project)
    project.delete("static/logo.svg").delete("static/unasked.txt")
    write("manual", "more/notes", "Second.")
    assert release.gate("compiler-links.json", strict=False).codes == ["lost", "lost"]
    options = "--files", f"*{suffix}", "--files", "logo.*", "--files", "*.zip"
    assert "no file of the old site matches '*.zip'" in release.diff(*options).stderr
    lines = [[name.rpartition("/")[2] for name in line.split()] for line in release.write(*options)]
    assert lines == [
        [f"guide{suffix}", f"manual{suffix}"],
        ["#", f"notes{suffix}", f"notes{suffix}"],
        ["#", "logo.svg", "-"],
    ]
    assert release.is_mended(*options)
    [copy] = (project.root / "new").glob(f"_downloads/*/guide{suffix}")
    assert copy.read_text() == "Same."


@pytest.mark.parametrize(("before", "after"), [("html", "dirhtml"), ("dirhtml", "html")])
def test_a_legacy_layout_keeps_the_urls_of_the_other_builder(project, before, after):
    release = Release(project.page("a", sections=["Part"]).pages("old", "404"), before)
    release.builder = after
    project.delete("old.rst").moves("old a\n")
    [warning] = release.gate(strict=False).warnings
    assert f'set compiler_links_legacy_layouts = ["{before}"]' in warning
    project.configure(compiler_links_legacy_layouts=[before])
    release.old = shutil.copytree(release.gate().out, project.root / "both")
    done = release.diff(old=project.root / "old")
    assert done.status == 0
    assert "it counts as kept, but check where your host looks" in done.stderr
    project.configure(compiler_links_legacy_layouts=[])
    assert release.gate(strict=False).codes == ["lost"]


def test_a_label_on_a_counted_id_follows_the_text(project):
    def sections(*pairs):
        return api(*(f"{title}\n{'-' * 20}\n\n{text}" for title, text in pairs))

    project.use("sphinx.ext.autosectionlabel")
    release = Release(project.page("g", sections(("3.0", D), ("2.0", A), ("日本", B))))
    project.page("g", sections(("4.0", C), ("Version 3.0", D), ("2.0 (2025)", A), ("中国", B)))
    warnings = release.gate("compiler-links.json", strict=False).warnings
    assert len(warnings) == 3
    assert not [line for line in warnings if "add the move" in line]
    lines = ['ref:2.0 "ref:2.0 (2025)"', 'ref:3.0 "ref:version 3.0"', "ref:日本 ref:中国"]
    assert release.write() == lines


def test_only_telling_names_are_confident_without_text(project):
    def owner(kind, name, *members):
        inner = "py:method" if kind == "class" else "py:function"
        return api(entry(f"py:{kind}", name), *(entry(inner, f"{name}.{m}") for m in members))

    cases = [
        ("", "class", "a.Widget", "b.Widget", "run"),
        ("", "class", "p.Old", "p.New", "add_row", "drop_row"),
        ("", "function", "c.parse_header", "d.parse_header"),
        ("# ", "class", "p.Socket", "p.ProgressBar", "open", "close"),
        ("# ", "class", "db.Error", "jobs.Error"),
        ("# ", "function", "net.main", "ui.main"),
    ]

    def write(side):
        project.page("api", api(*(owner(c[1], c[side], *c[4:]) for c in cases)))
        module = f".. py:module:: mod{side}"
        project.page("io", api(module, entry("py:function", "pack"), entry("py:function", "load")))

    write(2)
    release = Release(project)
    write(3)
    lines = {f"{mark}py:{old} py:{new}" for mark, _, old, new, *_ in cases}
    assert set(release.write()) == {*lines, "py:mod2 py:mod3"}


def test_a_damaged_or_missing_inventory_is_never_green(project):
    release = Release(project.page("api", ".. _lab:\n\n" + widget("W")))
    inventory = release.build().out / "objects.inv"
    for content in (inventory.read_bytes()[:-9], None):
        inventory.write_bytes(content) if content else inventory.unlink()
        done = release.diff("--write", release.file)
        assert done.status == 1
        assert "objects.inv is missing, damaged or out of date" in done.stdout
        assert not release.file.read_text()
    (release.old / "compiler-links.json").unlink()
    (release.old / "objects.inv").write_bytes((release.old / "objects.inv").read_bytes()[:-9])
    assert release.diff().status == 2
    built = release.gate(strict=False)
    assert built.codes == ["unavailable"]
    assert "cut short" in built.warnings[0]


def test_a_chain_of_any_kind_gets_one_more_line(project):
    def write(name):
        project.page("api", widget(f"p.{name}")).write(f"static/{name}.pdf", "Same.")
        project.page("g", f"Part {name}\n------\n\n{D}").page(name, prose("page"), title="Page")

    def lines(old, new):
        forms = ("{}", "g#part-{}", "_static/{}.pdf", "py:p.{}", '"ref:part {}"')
        return [f"{form.format(old)} {form.format(new)}" for form in forms]

    project.use("sphinx.ext.autosectionlabel").configure(html_static_path=["static"])
    write("b")
    release = Release(project.moves("\n".join([*lines("a", "b"), ""])))
    project.delete("b.rst").delete("static/b.pdf")
    write("c")
    release.build(strict=False)
    assert release.diff("--files", "*.pdf", "--write", release.file).status == 0
    assert sorted(release.file.read_text().splitlines()[5:]) == sorted(lines("b", "c"))
    assert release.is_mended("--files", "*.pdf")


def test_a_member_renamed_after_its_class_and_a_deleted_line(project):
    project.page("api", widget("p.B", entry("py:method", "stop()", D)))
    release = Release(project.moves("py:p.A py:p.B\n"))
    project.moves("")
    assert release.write() == ["py:p.A py:p.B"]
    project.page("api", widget("p.B", entry("py:method", "halt()", D)))
    assert release.write() == ["py:p.B.stop py:p.B.halt"]
    assert release.is_mended()


def test_a_move_to_another_type_is_noted_with_a_cure(project):
    release = Release(project.page("api", entry("py:function", "f()", A)))
    project.page("api", entry("py:class", "G", A)).moves("py:f py:G\n")
    assert "listed under every type: py:f api#G" in release.gate().log
    project.moves("py:f api#G\napi#f api#G\n")
    assert "old type" not in release.gate().log


def test_an_anchor_follows_the_move_of_its_label(project):
    release = Release(project.page("a", f".. _old:\n\n{A}").page("b"))
    project.page("a").page("b", f".. _new:\n\n{B}").moves("ref:old ref:new\n")
    assert release.write() == ["a#old b#new"]


def test_an_excluded_object_takes_its_anchor_along(project):
    release = Release(project.page("api", F))
    project.page("api").build(out="new")
    assert release.diff("--exclude", "py:load").status == 0


def test_a_record_knows_what_a_lost_copy_was_of(project):
    project.configure(html_static_path=["static"], compiler_links_baseline_files=["*.pdf"])
    release = Release(project.write("static/b.pdf", "B").moves("_static/a.pdf _static/b.pdf\n"))
    assert "compiler_links_baseline is not set" in release.build().log
    project.moves("")
    [warning] = release.gate("compiler-links.json", strict=False).warnings
    assert "add the move: _static/a.pdf _static/b.pdf" in warning


def test_an_anchor_does_not_follow_an_equal_title_elsewhere(project):
    project.use("sphinx.ext.autosectionlabel")
    release = Release(project.page("a", f"Notes\n-----\n\n{A}"))
    project.page("a", f"Remarks\n-------\n\n{A}").page("b", B, title="Notes")
    assert release.write() == ["a#notes a#remarks"]
