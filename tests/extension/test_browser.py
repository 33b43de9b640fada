"""What a visitor sees, in real Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

FILLER = "\n\n".join(["A paragraph."] * 80)


def test_query_and_fragment_are_kept_and_back_goes_back(project, serve, tab):
    project.page("guide/setup", sections=["Proxy"]).moves({"setup": "guide/setup"})
    base = serve(project.build().out)
    tab.goto(f"{base}index.html")
    tab.goto(f"{base}setup.html?q=1#proxy", wait_until="commit")
    expect(tab).to_have_url(f"{base}guide/setup.html?q=1#proxy")
    tab.wait_for_load_state()
    tab.go_back()
    expect(tab).to_have_url(f"{base}index.html")


def test_without_scripts_the_refresh_takes_over(project, serve, browser):
    base = serve(project.pages("new").moves({"old": "new"}).build().out)
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(f"{base}old.html", wait_until="commit")
        tab.wait_for_url(f"{base}new.html")
        assert tab.title().startswith("Title of new")


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_it_works_from_disk(project, arrives, builder):
    project.page("new", sections=["A"]).moves({"x/old": "new", "v4": "new#a"})
    base = project.build(builder=builder).out.as_uri()
    suffix = ".html" if builder == "html" else "/index.html"
    arrives(f"{base}/x/old{suffix}#a", f"{base}/new{suffix}#a")
    arrives(f"{base}/v4{suffix}", f"{base}/new{suffix}#a")


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_awkward_names_stay_names(project, serve, arrives, tab, builder):
    names = ["a b", "it's", 'say "x"', "100%41", "a&amp;b", "x</script>y", "größe日本", "ns::f"]
    for name in names:
        project.page(f"new {name}", sections=["A"], title="</title><script>alert(1)</script>")
    moves = {f"old {name}": f"new {name}" for name in names}
    project.moves(moves | {f"split#{name}": f"new {name}#a" for name in names})
    base = serve(project.build(builder=builder).out)
    suffix = ".html" if builder == "html" else "/"
    dialogs = []
    tab.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
    for name in names:
        new = base + quote(f"new {name}") + suffix
        arrives(base + quote(f"old {name}") + suffix, new)
        arrives(f"{base}split{suffix}#{quote(name)}", f"{new}#a")
    assert dialogs == []


def test_a_split_page_picks_by_fragment(project, serve, arrives):
    project.pages("one", "two", "three").moves({"big#a": "one", "big#b": "two", "big": "three"})
    base = serve(project.build().out)
    arrives(f"{base}big.html#a", f"{base}one.html")
    arrives(f"{base}big.html?q=1#b", f"{base}two.html?q=1")
    for fragment in ("", "#other", "#constructor", "#__proto__", "#%E0"):
        arrives(f"{base}big.html{fragment}", f"{base}three.html{fragment}")


def test_a_split_page_with_no_move_of_its_own_lists_its_sections(project, serve, arrives, tab):
    base = serve(project.pages("one", "two").moves({"big#a": "one", "big#b": "two"}).build().out)
    arrives(f"{base}big.html#b", f"{base}two.html")
    tab.goto(f"{base}big.html")
    assert tab.locator("a").all_inner_texts() == ["a: Title of one", "b: Title of two"]


def test_a_page_that_became_a_section(project, serve, arrives, tab):
    project.page("new", FILLER, ["Intro", "X"]).page("other", sections=["Z"])
    base = serve(project.moves({"gone": "new#intro", "gone#y": "other#z"}).build().out)
    arrives(f"{base}gone.html#y", f"{base}other.html#z")
    arrives(f"{base}gone.html#x", f"{base}new.html#x")
    arrives(f"{base}gone.html#lost", f"{base}new.html#intro")
    arrives(f"{base}gone.html?q=1", f"{base}new.html?q=1#intro")
    expect(tab.locator("#intro h2")).to_be_in_viewport()


def test_a_live_page_forwards_a_lost_anchor(project, serve, arrives, tab):
    project.page("forms", FILLER, ["New"]).page("other", sections=["There"])
    built = project.moves({"forms#old": "forms#new", "forms#left": "other#there"}).build()
    base = serve(built.out)
    arrives(f"{base}forms.html?q=1#old", f"{base}forms.html?q=1#new")
    expect(tab.locator("#new h2")).to_be_in_viewport()
    arrives(f"{base}forms.html#unknown", f"{base}forms.html#unknown")
    tab.evaluate("location.hash = '#left'")
    expect(tab).to_have_url(f"{base}other.html#there")
    assert [file for file, text in built.files().items() if b"data-compiler-links" in text] == [
        "forms.html"
    ]


def test_one_api_page_became_a_page_for_each_function(project, serve, arrives):
    project.page("api", sections=["Summary"]).page("generated/pkg.f", ".. py:function:: pkg.f()")
    base = serve(project.moves({"api#*": "generated/*#*", "older": "api"}).build().out)
    arrives(f"{base}api.html#pkg.f", f"{base}generated/pkg.f.html#pkg.f")
    arrives(f"{base}older.html#pkg.f", f"{base}generated/pkg.f.html#pkg.f")
    arrives(f"{base}api.html#summary", f"{base}api.html#summary")
    arrives(f"{base}api.html#pkg.g", f"{base}api.html#pkg.g")


def test_folders(project, serve, arrives):
    project.pages("one", "two/x", "two/b/y", "two/fresh").moves({"a/*": "two/*", "a/x": "one"})
    base = serve(project.build().out)
    arrives(f"{base}a/x.html", f"{base}one.html")
    arrives(f"{base}a/b/y.html", f"{base}two/b/y.html")
    project.pages("a/fresh").build()
    arrives(f"{base}a/fresh.html", f"{base}a/fresh.html")


def test_an_external_target_keeps_its_own_query(project, serve, arrives, tmp_path):
    (tmp_path / "p.html").write_text("Elsewhere.")
    other = f"{serve(tmp_path)}p.html"
    project.moves({"a": f"{other}?a=1&b=2#x", "b": other, "api#*": f"{other}?name=*"})
    base = serve(project.build(builder="dirhtml").out)
    arrives(f"{base}a/", f"{other}?a=1&b=2#x")
    arrives(f"{base}a/?q=3#y", f"{other}?a=1&b=2&q=3#x")
    arrives(f"{base}b/#y", f"{other}#y")
    arrives(f"{base}api/#f", f"{other}?name=f")


def test_an_old_pytorch_section_in_todays_tree(project, serve, arrives):
    project.pages("user_guide/torch_compiler/torch.compiler_troubleshooting")
    base = serve(
        project.page("torch.compiler_troubleshooting_old", "", ["Graph Breaks"]).build().out
    )
    old = f"{base}dynamo/troubleshooting.html"
    arrives(f"{old}#graph-breaks", f"{base}torch.compiler_troubleshooting_old.html#graph-breaks")
    arrives(old, f"{base}user_guide/torch_compiler/torch.compiler_troubleshooting.html")


def test_anchor_moves_work_with_a_template_that_knows_nothing_of_them(project, serve, arrives):
    project.write("t.html", "<script>location.href='{{rel_url}}'+location.hash</script>")
    project.pages("one").page("two", sections=["B"]).configure(rediraffe_template="t.html")
    base = serve(project.moves({"big#a": "one", "big": "two#b"}).build().out)
    arrives(f"{base}big.html#a", f"{base}one.html")
    arrives(f"{base}big.html#x", f"{base}two.html#b")
    arrives(f"{base}big.html", f"{base}two.html#b")


def test_the_name_of_a_meta_tag_is_no_anchor(project, serve, arrives):
    project.page("forms", sections=["About"]).pages("gen")
    project.moves({"forms#viewport": "forms#about", "big#generator": "gen", "big": "forms"})
    base = serve(project.build().out)
    arrives(f"{base}forms.html#viewport", f"{base}forms.html#about")
    arrives(f"{base}big.html#generator", f"{base}gen.html")


@pytest.mark.parametrize(
    ("builder", "moves"),
    [("dirhtml", {"f": "f/index", "f#a": "g"}), ("dirhtml", {"f#a": "g"}), ("html", {"f/#a": "g"})],
)
def test_a_section_that_left_as_its_page_became_a_folder(project, serve, arrives, builder, moves):
    base = serve(project.pages("f/index", "g").moves(moves).build(builder=builder).out)
    arrives(f"{base}f/#a", f"{base}g/" if builder == "dirhtml" else f"{base}g.html")
