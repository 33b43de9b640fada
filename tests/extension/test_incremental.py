import zlib

import pytest

BASE = "https://d.example/"


def stamps(built, *files):
    return [(built.out / file).stat().st_mtime_ns for file in files]


def inventory(built):
    return zlib.decompress((built.out / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()


def test_a_moved_page_becomes_a_redirect_and_unchanged_pages_follow(project):
    project.pages("old", "new").page("user", ":doc:`old`")
    project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   old\n").build()
    built = project.delete("old.rst").moves({"old": "new"}).build()
    assert built.refresh("old.html") == "new.html"
    assert built.links("user.html") == built.links("index.html") == [("new.html", "Title of new")]


def test_a_deleted_move_takes_its_page_and_its_folder_away(project):
    project.moves("a/b/old index\nkept index\n").build()
    built = project.moves("kept index\n").build()
    assert (built.has("a"), built.has("kept.html")) == (False, True)
    assert "a/b/old" not in inventory(built)


def test_a_page_that_comes_back_stands(project):
    project.moves({"old": "index"}).build()
    assert "Title of old" in project.moves({}).page("old").build().read("old.html")


def test_a_file_that_is_no_longer_ours_is_not_removed(project):
    (project.moves({"old": "index"}).build().out / "old.html").write_text("Mine now.")
    assert project.moves({}).build().read("old.html") == "Mine now."


def test_a_redirect_page_that_was_deleted_or_edited_is_restored(project):
    first = project.moves({"a": "index", "b": "index"}).build()
    before = first.files()
    (first.out / "a.html").unlink()
    (first.out / "b.html").write_bytes(before["b.html"].replace(b"index", b"xedni"))
    assert project.build().files() == before


def test_a_build_with_no_change_redoes_nothing(project):
    project.write("source_module.py", "def f():\n    pass\n").write("_templates/more.html", "More")
    project.use("sphinx.ext.autodoc", "sphinx.ext.viewcode").configure(
        f"import sys; sys.path.insert(0, {str(project.source)!r})",
        templates_path=["_templates"],
        html_additional_pages={"more": "more.html"},
        html_baseurl=BASE,
    )
    project.page("api", ".. autofunction:: source_module.f", ["New"]).page("user", ":doc:`code`")
    project.moves(
        {"code": "_modules/source_module#f", "extra": "more", "api#old": "api#new", "x": "y"}
    )
    first = project.build(strict=False)
    watched = ("user.html", "api.html", "code.html", "extra.html", "compiler-links.json")
    files, times = first.files(), stamps(first, *watched)
    assert first.codes == ["missing_target"]
    assert first.links("user.html")[0][0] == "_modules/source_module.html#f"
    for _ in range(2):
        again = project.build(strict=False)
        assert "0 added, 0 changed, 0 removed" in again.log
        changed = {name for name, content in again.files().items() if files.get(name) != content}
        assert changed <= {"searchindex.js"}  # Sphinx's own, which it loads and dumps again.
        assert again.warnings == first.warnings
        assert stamps(again, *watched) == times
    assert inventory(again).count("extra std:doc") == 1


def test_anchors_are_checked_and_followed_on_a_rebuild(project):
    project.use("myst_parser").write("user.md", "---\norphan: true\n---\n# U\n[x](forms.rst#old)")
    project.page("forms", sections=["New"]).moves({"forms#old": "forms#new"})
    assert project.build().links("user.html") == [("forms.html#new", "x")]
    retitled = project.page("forms", sections=["Newer"]).build(strict=False)
    assert retitled.codes == ["missing_anchor"]
    restored = project.page("forms", sections=["Old", "New"]).build(strict=False)
    assert restored.codes == ["shadowed"]
    assert restored.links("user.html") == [("forms.html#old", "x")]
    assert "data-compiler-links" not in restored.read("forms.html")


def test_builders_that_share_doctrees_each_catch_up(project):
    shared = ["-d", str(project.root / "shared")]
    project.pages("a", "b").page("user", ":doc:`old`").moves({"old": "a"}).build(*shared)
    project.build(*shared, builder="text")
    project.moves({"old": "b"})
    assert "Title of b" in project.build(*shared, builder="text").read("user.txt")
    assert project.build(*shared).links("user.html") == [("b.html", "Title of b")]


@pytest.mark.parametrize(
    ("builder", "flags", "file"),
    [("dirhtml", [], "old/index.html"), ("html", ["-Dhtml_file_suffix=.htm"], "old.htm")],
)
def test_another_layout_in_the_same_folder_loses_no_url(project, builder, flags, file):
    moves = {"old": "new", "api": "api/index", "dropped": "new"}
    project.pages("new", "api/index").moves(moves).build()
    del moves["dropped"]
    built = project.moves(moves).build(*flags, builder=builder, out="html")
    assert (built.refresh("old.html"), built.refresh("api.html")) == ("new.html", "api/index.html")
    assert (built.has("new.html"), built.has(file), built.has("dropped.html")) == (
        True,
        True,
        False,
    )
    assert "such as api.html, stay" in built.log
    back = project.moves({}).build()
    assert (back.has("old.html"), back.has(file)) == (False, False)
    assert back.record == project.build(out="clean").record


def test_a_myst_link_follows_a_page_that_comes_back(project):
    start = "---\norphan: true\n---\n# Title\n"
    project.use("myst_parser").configure(myst_heading_anchors=2).page("new", sections=["Sec"])
    project.write("user.md", f"{start}[x](old.md) [y](old.md#sec)").moves({"old": "new"}).build()
    built = project.write("old.md", f"{start}## Sec").moves({}).build()
    assert built.links("user.html") == [("old.html", "x"), ("old.html#sec", "y")]


def test_many_pages_replace_leftovers_in_one_go(project):
    moves = {f"old/{number % 7}/{number}": "index" for number in range(1500)}
    for old in moves:
        (project.root / f"html/{old}").parent.mkdir(parents=True, exist_ok=True)
        (project.root / f"html/{old}.html").write_text("Left over.")
    built = project.moves(moves).build()
    assert "(1,500 written, 0 removed)" in built.log
    assert {built.refresh(f"{old}.html") for old in moves} == {"../../index.html"}
