import os

import pytest


def test_all_faults_come_in_one_run_after_the_files_are_written(project):
    project.page("guide/setup", sections=["Proxy"]).pages("alive").moves(
        """\
        good guide/setup
        lonely
        twice alive
        twice index
        a b
        b c
        c a
        typo guide/setpu
        section guide/setup#prxy
        alive index
        ../outside index
        arrow -> index
        """
    )
    built = project.build("-W", "--keep-going", strict=False)
    assert built.status == 1
    expected = {
        2: ("invalid", "one name"),
        4: ("conflict", "moves.txt:3"),
        5: ("cycle", "a -> b -> c -> a"),
        8: ("missing_target", "did you mean 'guide/setup'?"),
        9: ("missing_anchor", "did you mean 'proxy'?"),
        10: ("shadowed", "delete the page"),
        11: ("invalid", "leaves the site"),
        12: ("invalid", "arrow"),
    }
    assert len(built.warnings) == len(expected)
    for line, (code, text) in expected.items():
        (warning,) = [w for w in built.warnings if f"moves.txt:{line}: WARNING" in w]
        assert text in warning
        assert f"[compiler_links.{code}]" in warning
    assert built.refresh("good.html") == "guide/setup.html"
    assert built.refresh("alive.html") is None
    assert not (built.out.parent / "outside.html").exists()
    assert project.build(strict=False).warnings == built.warnings


def test_plain_w_fails_the_build_with_the_files_in_place(project):
    built = project.moves({"good": "index", "bad": "nowhere"}).build("-W", strict=False)
    assert built.status != 0
    assert built.refresh("good.html") == "index.html"


def test_a_subtype_can_be_suppressed(project):
    project.moves({"bad": "nowhere"}).configure(suppress_warnings=["compiler_links.missing_target"])
    assert project.build().warnings == []


def test_a_move_in_a_dict_has_its_line(project):
    project.configure(
        'compiler_links_moves = [{\n"a": "index",\n"b.md": "nowhere",\n"c": None}]\nx = {"c": 1}'
    )
    assert sorted(w.split("conf.py:")[1][0] for w in project.build(strict=False).warnings) == [
        "5",
        "6",
    ]


@pytest.mark.parametrize(
    ("moves", "code"),
    [
        ("a/* b/x/*\nb/* a/*", "cycle"),
        ("a/* b/*\nb/* a/*", "cycle"),
        ("a a", "cycle"),
        ("ref:a ref:b\nref:b ref:a", "cycle"),
        ("https://a.example/ https://b.example/\nhttps://b.example/ https://a.example/", "cycle"),
        ("a b\nb c\nc nowhere", "missing_target"),
        ("old/* gide/*", "missing_target"),
        ("ref:a ref:nowhere", "missing_target"),
        ("index#x guide/page#nowhere", "missing_anchor"),
        ("old/* guide/*#nowhere", "missing_anchor"),
        ("*#old *#nowhere", "missing_anchor"),
        ("guide/page#part index", "shadowed"),
        ("ref:here ref:genindex", "shadowed"),
        ("search index", "shadowed"),
    ],
)
def test_one_fault_gets_one_warning(project, moves, code):
    project.page("guide/page", ".. _here:\n\nPart\n----")
    assert project.moves(moves).build(strict=False).codes == [code]


@pytest.mark.parametrize(
    "moves",
    ["guide/* guide/v1/*", "* guide/*", "guide/* old/*\nold/* guide/*", "index#x -\nold/* -"],
)
def test_ordinary_moves_get_none(project, moves):
    assert project.pages("guide/v1/page").moves(moves).build().warnings == []


def test_a_header_row_is_named_as_such(project):
    built = project.moves("From\tTo\nold\tindex\n").build(strict=False)
    assert len(built.warnings) == 1
    assert "header row" in built.warnings[0]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("compiler_links_moves", 42),
        ("compiler_links_moves", [["a", "b"]]),
        ("compiler_links_moves", {1: "index"}),
        ("compiler_links_presets", "pytorch"),
        ("compiler_links_presets", ["pytorch@soon"]),
        ("compiler_links_legacy_baseurls", ["old.example"]),
        ("compiler_links_canonical_baseurl", ["https://a.example/"]),
        ("compiler_links_canonical_inventory", True),
        ("compiler_links_baseline", 3),
        ("compiler_links_warn_legacy", "yes"),
        ("compiler_links_redirect_template", "missing.html"),
        ("compiler_links_server_files", ["iis"]),
        ("rediraffe_redirects", ["a"]),
        ("rediraffe_template", 1),
    ],
)
def test_a_wrong_setting_gets_one_warning(project, setting, value):
    built = project.configure(**{setting: value}).build(strict=False)
    (warning,) = built.warnings
    assert "conf.py:3: WARNING" in warning
    assert setting in warning
    assert (built.status, built.codes) == (0, ["invalid"])


def test_settings_from_the_command_line(project):
    project.write("m.txt", "old index").page("user", ":doc:`old`")
    options = ["moves=m.txt", "presets=pytorch@2.1", "warn_legacy=1", "canonical_inventory=0"]
    built = project.build(*(f"-Dcompiler_links_{option}" for option in options), strict=False)
    assert (len(built.warnings), built.codes) == (1, ["legacy"])


@pytest.mark.parametrize("damage", ["missing", "folder", "binary", "latin-1"])
def test_an_unreadable_list_fails_the_build_and_loses_nothing(project, damage):
    before = project.moves("old index\n").page("user", ":doc:`old`").build().files()
    project.delete("moves.txt")
    if damage == "folder":
        (project.source / "moves.txt").mkdir()
    elif damage != "missing":
        project.write("moves.txt", b"\0\1" if damage == "binary" else b"caf\xe9 index")
    built = project.build(strict=False)
    assert (built.status, built.codes, len(built.warnings)) == (1, ["invalid"], 1)
    assert built.files() == before
    if damage != "folder":
        assert not project.moves("").page("user").build().has("old.html")


@pytest.mark.parametrize("obstacle", ["linked folder", "linked file", "folder", "file"])
def test_what_stands_in_the_way_is_left_alone(project, tmp_path, obstacle):
    out, outside = project.build().out, tmp_path / "outside"
    outside.mkdir()
    (outside / "old.html").write_text("Mine.")
    if obstacle == "linked folder":
        os.symlink(outside, out / "a")
    elif obstacle == "file":
        (out / "a").write_text("Mine.")
    elif obstacle == "folder":
        (out / "a/old.html").mkdir(parents=True)
    else:
        (out / "a").mkdir()
        os.symlink(outside / "old.html", out / "a/old.html")
    built = project.moves("fine index\na/old index\n").build(strict=False)
    assert built.codes == ["invalid"]
    assert "moves.txt:2" in built.warnings[0]
    assert built.record["redirects"] == ["fine"]
    project.moves("").build()
    assert (outside / "old.html").read_text() == "Mine."


def test_a_file_from_html_extra_path_is_live(project):
    project.write("extra/old.html", "Mine.").configure(html_extra_path=["extra"])
    built = project.moves({"old": "index"}).build(strict=False)
    assert (built.codes, built.read("old.html")) == (["shadowed"], "Mine.")


def test_two_moves_of_one_dirhtml_url_conflict(project):
    project.pages("x", "y").moves({"a": "x", "a/index": "y"})
    assert project.build(builder="dirhtml", strict=False).codes == ["conflict"]


@pytest.mark.parametrize(
    "content", ["", '{"format_version": 1, "pa', "[]", '{"format_version": 1}']
)
def test_a_damaged_record_is_set_aside_and_rebuilt(project, content):
    out = project.moves({"a": "index", "b": "index"}).build().out
    (out / "compiler-links.json").write_text(content)
    built = project.moves({"a": "index"}).build(strict=False)
    assert built.codes == ["invalid"]
    assert built.read("compiler-links.json.damaged") == content
    assert (built.record["redirects"], built.has("b.html")) == (["a"], False)
    assert project.build().warnings == []


def test_a_record_from_a_later_release_is_kept(project):
    out = project.moves({"a": "index"}).build().out
    (out / "compiler-links.json").write_text('{"format_version": 2}')
    built = project.moves({"b": "index"}).build(strict=False)
    assert built.codes == ["invalid"]
    assert "later release" in built.warnings[0]
    assert (built.record, built.has("a.html"), built.has("b.html")) == (
        {"format_version": 2},
        True,
        True,
    )


def test_what_another_extension_writes_is_live(project):
    project.pages("y/cov").moves({"old": "report", "x/*": "y/*", "report": "index"}).extension(
        """
        def write(app, exception):
            for path in (app.outdir / "report.html", app.outdir / "x/cov.html"):
                if not path.exists():
                    path.parent.mkdir(exist_ok=True)
                    path.write_text("Theirs.")

        def setup(app):
            app.connect("build-finished", write)
        """
    )
    for _ in range(2):
        built = project.build(strict=False)
        assert built.codes == ["shadowed"]
        assert built.refresh("old.html") == "report.html"
        assert built.read("report.html") == built.read("x/cov.html") == "Theirs."


def test_html_left_from_an_earlier_build_is_not_live(project):
    out = project.pages("left").build().out
    (out / "stale.html").write_text("Stale.")
    project.delete("left.rst").moves({"a": "left", "stale": "index"})
    for _ in range(2):
        built = project.build(strict=False)
        assert (built.codes, built.refresh("stale.html")) == (["missing_target"], "index.html")


def test_a_loop_through_the_sites_own_url(project):
    base = "https://d.example/"
    project.moves({"a": f"{base}b.html", "b": f"{base}a.html", "fine": f"{base}older.html"})
    project.configure(html_baseurl=base, rediraffe_redirects={"older": "index"})
    built = project.build(strict=False)
    assert set(built.codes) == {"cycle"}
    assert built.record["redirects"] == ["fine", "older"]
    assert built.refresh("fine.html") == "index.html"


def test_a_target_that_names_a_folder_is_pointed_to_its_index(project):
    project.pages("start/index", "start/ex").moves("install start")
    (warning,) = project.build(strict=False).warnings
    assert "did you mean 'start/index'?" in warning
