"""Where `diff` says that content went."""

from dataclasses import replace

import pytest

from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.tasks.diff import evidence
from sphinx_compiler_links.tasks.diff.compare import (
    OutlineCache,
    find_losses,
    serve,
    with_suggestions,
)
from sphinx_compiler_links.tasks.progress import no_progress
from support.prose import entry, page, prose, redirect, section, write_inventory, write_site

SURE, UNSURE = True, False
A, B, C, D = map(prose, "abcd")


@pytest.fixture
def diff(tmp_path):
    def suggestions(old, new, by_text=True):
        """`old` may be the lines of an inventory."""
        if isinstance(old, list):
            write_inventory(tmp_path, old)
            before = tmp_path / "objects.inv"
        else:
            before = write_site(tmp_path / "old", old)
        folders = str(before), str(write_site(tmp_path / "new", new))
        serving, _ = serve(open_site(folders[1]), Catalog(), MoveSet())
        found = replace(find_losses(open_site(folders[0]), serving, None, ()), by_text=by_text)
        found = with_suggestions(found, serving, None, OutlineCache(no_progress))
        return {row.link: (row.replacement, row.confident) for row in found.findings()}

    return suggestions


def test_a_renamed_page_is_one_loss_with_the_anchors_that_go_along(diff):
    body = A, section("Proxy", B)
    old, new = {"setup": page("Setup", *body)}, {"guide/install": page("Getting it", *body)}
    assert diff(old, new) == {"setup": ("guide/install", SURE)}


def test_text_beats_names_that_were_swapped(diff):
    old = {"a/one": page("Apples", A), "a/two": page("Pears", B)}
    new = {"b/one": page("Pears", B), "b/two": page("Apples", A)}
    assert diff(old, new) == {"a/one": ("b/two", SURE), "a/two": ("b/one", SURE)}


def test_a_rewritten_page_is_found_by_its_subject_and_title(diff):
    new = {"x": page("Caching", prose("a", wording=1)), "y": page("Logging", B)}
    assert diff({"cache": page("Caching", A)}, new) == {"cache": ("x", SURE)}


def test_a_page_with_nothing_in_common_is_guessed_from_its_neighbours(diff):
    def chapter(folder, middle, text):
        return {
            f"{folder}/first": f'<link rel="next" href="{middle}.html">' + page("First", A),
            f"{folder}/{middle}": '<link rel="prev" href="first.html">' + page(middle, text),
        }

    found = diff(chapter("old", "two", "Soon."), chapter("new", "sequel", "Later."))
    assert found["old/two"] == ("new/sequel", UNSURE)


def test_equal_texts_are_told_apart_by_their_paths(diff):
    def versions(root):
        return {
            f"{root}/{version}/{name}": page(name, prose(name))
            for version in ("v1", "v2")
            for name in ("setup", "usage")
        } | {f"{root}/{version}/index": page(version, prose(version)) for version in ("v1", "v2")}

    old = versions("docs")
    assert diff(old, versions("archive")) == {
        name: (name.replace("docs", "archive"), SURE) for name in old
    }


def test_two_equal_copies_leave_a_doubt(diff):
    found = diff({"a": page("Setup", A)}, {"x": page("Setup", A), "y": page("Setup", A)})
    assert found == {"a": ("x", UNSURE)}


def test_a_split_page_sends_each_section_to_its_own_page(diff):
    old = {"big": page("Big", A, section("One", B), section("Two", C, section("Deep", D, level=3)))}
    new = {
        "big/index": page("Big", A),
        "big/one": page("One", B),
        "big/two": page("Second", C, section("Deep", D)),
    }
    assert diff(old, new) == {
        "big": ("big/index", SURE),
        "big#one": ("big/one", SURE),
        "big#two": ("big/two", SURE),
        "big#deep": ("big/two#deep", SURE),
    }


def test_which_piece_stands_for_a_split_page_is_left_to_the_user(diff):
    old = {"big": page("Big", section("One", A), section("Two", B))}
    found = diff(old, {"x": page("Ex", section("One", A)), "y": page("Why", section("Two", B))})
    assert found == {"big": ("x", UNSURE), "big#one": ("x#one", SURE), "big#two": ("y#two", SURE)}


@pytest.mark.parametrize("host_existed", [True, False])
def test_merged_pages_lead_to_their_sections(diff, host_existed):
    old = {"v4": page("Version 4", A), "v5": page("Version 5", B)}
    old |= {"upgrade": page("Upgrade", C)} if host_existed else {}
    new = {"upgrade": page("Upgrade", C, section("Version 4", A), section("To five", B))}
    assert diff(old, new) == {"v4": ("upgrade#version-4", SURE), "v5": ("upgrade#to-five", SURE)}


def test_a_deleted_page_gets_the_nearest_index(diff):
    kept = {"guide/index": page("Guide", A), "guide/other": page("Other", B)}
    old = kept | {
        "guide/deep/old": page("Old", C, section("Part", D)),
        "top": page("Top", prose(1)),
    }
    assert diff(old, kept) == {"guide/deep/old": ("guide/index", UNSURE), "top": ("index", UNSURE)}


def test_the_nearest_index_follows_its_folder(diff):
    old = {"howto/index": page("How to", A), "howto/old": page("Old", B)}
    assert diff(old, {"guides/index": page("How to", A), "faq": page("FAQ")})["howto/old"] == (
        "guides/index",
        UNSURE,
    )


@pytest.mark.parametrize("folder", ["api", "reference"])
def test_a_deleted_page_is_not_taken_for_a_sibling_from_the_same_template(diff, folder):
    def function(name):
        return page(name, prose("template", 200), prose(name, 10))

    old = {f"api/{name}": function(name) for name in ("conv1d", "conv2d")}
    found = diff(old, {f"{folder}/conv2d": function("conv2d")})
    assert found["api/conv1d"][1] is UNSURE


def test_a_deleted_page_is_not_taken_for_a_new_one_from_the_same_template(diff):
    def functions(*names):
        return {name: page(name, prose("template", 100), prose(name, 15)) for name in names}

    kept = [f"f{number}" for number in range(10)]
    assert diff(functions(*kept, "load"), functions(*kept, "save"))["load"][1] is UNSURE


def test_a_common_name_on_a_page_about_something_else_is_only_a_guess(diff):
    kept = {f"{folder}/overview": page("Overview", prose(folder)) for folder in "xyz"}
    old, new = (
        kept | {"a/overview": page("Overview", A)},
        kept | {"b/overview": page("Overview", B)},
    )
    assert diff(old, new) == {"a/overview": ("b/overview", UNSURE)}


@pytest.mark.parametrize("text", [B, "Run it before you save the form."])
def test_a_retitled_section_is_found(diff, text):
    def forms(heading):
        return {"forms": page("Forms", A, section(heading, text), section("Last", C))}

    assert diff(forms("Old way"), forms("Validation")) == {
        "forms#old-way": ("forms#validation", SURE)
    }


def test_a_section_that_left_its_page_is_found(diff):
    old = {"guide": page("Guide", A, section("Install", B)), "setup": page("Setup", C)}
    new = {"guide": page("Guide", A), "setup": page("Setup", C, section("From source", B))}
    assert diff(old, new) == {"guide#install": ("setup#from-source", SURE)}


def test_a_section_that_lost_its_heading_leads_to_the_one_that_has_its_text(diff):
    old = {"a": page("A", section("Usage", A, section("Details", B, level=3)))}
    assert diff(old, {"a": page("A", section("Usage", A, B))}) == {"a#details": ("a#usage", SURE)}


def test_a_replaced_section_is_not_confident(diff):
    old = {"a": page("A", A, section("Windows", B), section("End", D))}
    new = {"a": page("A", A, section("Docker", C), section("End", D))}
    assert diff(old, new)["a#windows"][1] is UNSURE


def test_a_deleted_section_is_not_taken_for_a_namesake_elsewhere(diff):
    other = {"b": page("B", C, section("Examples", D))}
    found = diff({"a": page("A", A, section("Examples", B)), **other}, {"a": page("A", A), **other})
    assert found == {"a#examples": ("a", UNSURE)}


def test_a_removed_label_leads_to_its_section(diff):
    old = {"a": page("A", section("Usage", A, label="how"))}
    assert diff(old, {"a": page("A", section("Usage", A))}) == {"a#how": ("a#usage", SURE)}


def test_a_labelled_figure_is_followed_out_of_its_section(diff):
    figure = '<figure id="chart"><img src="c.png"></figure>'
    old = {"a": page("A", section("Usage", A, figure)), "b": page("B", B)}
    new = {"a": page("A", section("Usage", A)), "b": page("B", B, figure)}
    assert diff(old, new) == {"a#chart": ("b#chart", SURE)}


@pytest.mark.parametrize("by_text", [True, False])
def test_api_entries_are_followed_to_their_own_pages(diff, by_text):
    entries = {name: entry(name, prose(name, 8)) for name in ("pkg.load", "pkg.loads", "pkg.dump")}
    old = {"api": page("API", *entries.values())}
    new = {f"generated/{name}": page(name, html, anchor="top") for name, html in entries.items()}
    assert diff(old, new | {"api": page("API")}, by_text) == {
        f"api#{name}": (f"generated/{name}#{name}", SURE) for name in entries
    }


def test_api_entries_are_followed_into_a_renamed_module(diff):
    def api(module, *names):
        return {"api": page("API", *(entry(f"{module}.{n}", prose(n, 12)) for n in names))}

    found = diff(api("old", "load", "dump", "gone"), api("new", "dump", "load", "fresh"))
    assert found.pop("api#old.gone")[1] is UNSURE
    assert found == {f"api#old.{name}": (f"api#new.{name}", SURE) for name in ("load", "dump")}


def test_text_without_spaces_is_matched(diff):
    one = "安装之前请先确认系统已经具备所需的编译工具和足够的磁盘空间"
    two = "日志文件默认保存在用户目录下面并且每天自动轮换一次"
    old = {"a": page("甲", one), "b": page("乙", two)}
    new = {"x": page("丙", two + "以免过大"), "y": page("丁", "注意" + one)}
    assert diff(old, new) == {"a": ("y", SURE), "b": ("x", SURE)}


def test_a_dropped_redirect_follows_its_target(diff):
    old = {"mid": page("Mid", A), "first": redirect("mid.html"), "home": redirect("index.html")}
    old |= {"out": redirect("https://example.org/x"), "broken": redirect("missing.html")}
    assert diff(old, {"last": page("Mid", A)}) == {
        "first": ("last", SURE),
        "mid": ("last", SURE),
        "home": ("index", SURE),
        "out": ("https://example.org/x", SURE),
    }


def test_another_tools_redirect_keeps_a_page_but_not_a_retitled_anchor(diff):
    old = {"a": page("A", section("Kept", A), section("Before", B))}
    new = {"b": page("A", section("Kept", A), section("After", B)), "a": redirect("b.html")}
    assert diff(old, new) == {"a#before": ("b#after", SURE), "a#kept": ("b#kept", SURE)}
    new["a"] += "<script>location.replace('b.html' + location.hash)</script>"
    assert diff(old, new) == {"a#before": ("b#after", SURE)}


@pytest.mark.parametrize("target", ["missing.html", "a.html"])
def test_a_redirect_that_ends_nowhere_is_a_loss(diff, target):
    new = {"b": page("A", A), "a": redirect(target)}
    assert diff({"a": page("A", A)}, new) == {"a": ("b", SURE)}


def test_names_and_titles_alone_give_suggestions(diff):
    old = {"setup": page("Setup"), "faq": page("Questions", section("Install"), section("End"))}
    new = {
        "guide/setup": page("Setup"),
        "faq": page("Questions", section("Installation"), section("End")),
    }
    assert diff(old, new, by_text=False) == {
        "setup": ("guide/setup", SURE),
        "faq#install": ("faq#installation", SURE),
    }


def test_a_title_alone_finds_a_page_that_became_a_section(diff):
    old = {"v4": page("Version 4"), "upgrade": page("Upgrade")}
    new = {"upgrade": page("Upgrade", section("Version 4"))}
    assert diff(old, new, by_text=False) == {"v4": ("upgrade#version-4", SURE)}


def test_a_page_does_not_become_the_section_that_only_got_its_label(diff):
    body = A, section("Usage", B), section("Limits", C)
    new = page("Paths", *body, section("Legacy", D, label="tmpdir"))
    assert diff({"old": page("Folders", *body, label="tmpdir")}, {"new": new})["old"] == (
        "new",
        SURE,
    )


def test_a_page_is_guessed_from_where_its_sections_went(diff):
    old, new = page("Setup", section("Proxies")), page("Installing", section("Proxies"))
    found = diff({"setup": old}, {"guide/install": new}, by_text=False)
    assert found == {"setup": ("guide/install", UNSURE)}


def test_names_are_spelled_so_that_a_moves_file_reads_them_back(diff):
    old = {"README.md": page("Read me", A, section("Times", B, anchor="op*"))}
    new = {"about.rst": page("Read me", A, section("Times", B))}
    assert diff(old, new) == {
        "README.md.html": ("about.rst.html", SURE),
        "README.md#op*": (None, UNSURE),
    }


def test_the_shortcuts_for_large_sites_give_the_same_answers(diff, monkeypatch):
    monkeypatch.setattr(evidence, "_WORDS_IN_FULL", 2000)
    monkeypatch.setattr(evidence, "_SEARCHED_IN_FULL", 10)
    old = {f"a{n}": page(f"Old {n}", prose(n, 200)) for n in range(40)}
    new = {f"b{99 - n}": page("New", prose(n, 200, wording=n % 2)) for n in range(40)}
    found = {name: place for name, (place, _) in diff(old, new).items()}
    assert found == {f"a{n}": f"b{99 - n}" for n in range(40)}


def link(lead_in, page):
    return f'<p>{lead_in} <a href="{page}.html">here</a>.</p>'


def toctree(*pages):
    return "".join(f'<li class="toctree-l1"><a href="{page}.html">Next</a></li>' for page in pages)


@pytest.mark.parametrize("by_text", [True, False])
def test_a_rewritten_page_is_found_by_a_part_of_its_name(diff, by_text):
    old = {"security-privacy": page("Security and privacy", A)}
    new = {"security": page("Security", B), "cloud": page("Cloud", C)}
    assert diff(old, new, by_text)["security-privacy"][0] == "security"


def test_a_rewritten_page_is_found_by_the_sentences_that_linked_to_it(diff):
    def faq(target):
        return page("FAQ", D, link("To keep your data safe, see", target))

    old = {"backup": page("Backup", "Copy it."), "faq": faq("backup")}
    new = {"x": page("Ex", "Ask us."), "y": page("Why", "Save it."), "faq": faq("y")}
    assert diff(old, new)["backup"][0] == "y"


def test_an_index_follows_the_pages_that_it_listed(diff):
    kept = {"one": page("One", A), "two": page("Two", B), "three": page("Three", C)}
    old = kept | {"basics": page("Basics", toctree(*kept))}
    new = kept | {"learn": page("Learn", toctree(*kept)), "about": page("About", D)}
    assert diff(old, new)["basics"][0] == "learn"


def test_a_deleted_page_gets_the_page_that_listed_it(diff):
    old = {"guide": page("Guide", A, toctree("python2")), "python2": page("Python 2", B)}
    assert diff(old, {"guide": page("Guide", A)}) == {"python2": ("guide", UNSURE)}


def test_a_stub_is_no_successor_and_goes_where_it_pointed(diff):
    old = {"a/setup": page("Setup", A), "first": page("First", link("It moved to", "a/setup"))}
    new = {"install": page("Install", A), "setup": page("Setup", link("It moved to", "install"))}
    assert diff(old, new) == {"a/setup": ("install", SURE), "first": ("install", SURE)}


@pytest.mark.parametrize("by_text", [True, False])
def test_a_section_on_one_of_several_near_equal_pages_follows_its_page(diff, by_text):
    def systems(folder, heading):
        return {
            f"{folder}/{name}": page(name, prose(name), section(heading, A), section("End", B))
            for name in ("linux", "macos", "windows")
        }

    found = diff(systems("old", "Get it"), systems("new", "Get it now"), by_text)
    for name in ("linux", "macos", "windows"):
        assert found[f"old/{name}#get-it"] == (f"new/{name}#get-it-now", SURE)


@pytest.mark.parametrize("by_text", [True, False])
def test_a_generic_heading_does_not_lead_to_an_unrelated_page(diff, by_text):
    old = {"a": page("A", A, section("Troubleshooting", "Turn it off.")), "b": page("B", B)}
    new = {"a": page("A", A), "b": page("B", B, section("Troubleshooting", C))}
    assert diff(old, new, by_text) == {"a#troubleshooting": ("a", UNSURE)}


def test_an_automatic_id_is_never_suggested(diff):
    def tools(*parts):
        return {"a": page("A", section("Usage", A), section("Tools", B, *parts))}

    old, new = (
        tools(section("Hints", C, level=3)),
        tools(section("Usage", C, anchor="id2", level=3)),
    )
    assert diff(old, new) == {"a#hints": ("a#tools", UNSURE)}


def test_a_section_that_was_cut_up_leads_to_its_likeliest_piece(diff):
    old = {"a": page("A", A, section("All of it", B, C, D))}
    new = {"a": page("A", A, section("Most", B, C), section("Rest", D))}
    assert diff(old, new) == {"a#all-of-it": ("a#most", SURE)}


def test_a_section_that_got_subsections_leads_to_their_heading(diff):
    old = {"a": page("A", A, section("Version control", B, C, D))}
    pieces = section("Git", B), section("Mercurial", C), section("Bazaar", D)
    new = {"a": page("A", A), "vcs": page("Version control", *pieces)}
    assert diff(old, new) == {"a#version-control": ("vcs", SURE)}


def test_a_section_whose_text_became_entries_leads_to_the_section_around_them(diff):
    entries = entry("opt-x", B), entry("opt-y", C), entry("opt-z", D)
    old = {"cli": page("CLI", A, section("Flags", B, C, D))}
    new = {"cli": page("CLI", A, section("Options", *entries))}
    assert diff(old, new) == {"cli#flags": ("cli#options", SURE)}


def test_a_bare_heading_follows_its_entries(diff):
    one, two, three = entry("load", A), entry("dump", B), entry("scan", C)
    old = {"api": page("API", section("Functions", one), section("Helpers", two, three))}
    new = {"api": page("API", section("Functions", one, two, three))}
    assert diff(old, new) == {"api#helpers": ("api#functions", SURE)}


def test_a_section_that_was_a_copy_leads_to_the_one_that_is_left(diff):
    copy = section("Proxy settings", B)
    old = {"a": page("A", A, copy), "b": page("B", C, copy)}
    new = old | {"a": page("A", A)}
    assert diff(old, new) == {"a#proxy-settings": ("b#proxy-settings", SURE)}


def test_the_piece_with_the_opening_and_the_name_stands_for_a_split_page(diff):
    opening, rest = prose("opening", 100), prose("rest", 300)
    old = {"documenting": page("Documenting", opening, section("Markup", rest))}
    new = {"start-documenting": page("First steps", opening), "markup": page("Markup", rest)}
    assert diff(old, new)["documenting"] == ("start-documenting", SURE)


def test_a_page_is_not_sure_to_follow_a_piece_if_another_went_to_an_old_page(diff):
    old = {"basics": page("Basics", A, section("Stubs", B, C)), "tour": page("Tour", D)}
    new = {"stubs": page("Stubs", B, C), "tour": page("Tour", A, D)}
    assert diff(old, new)["basics"][1] is UNSURE


@pytest.mark.parametrize(("name", "end"), [("guide/old", "guide/index"), ("old", "far/away")])
def test_a_faint_guess_gives_way_to_the_index_of_a_chapter(diff, name, end):
    kept = {"guide/index": page("Guide", C)}
    old = kept | {name: page("Style", "Be brief.")}
    new = kept | {"far/away": page("Style of code and prose", "Use tabs.")}
    assert diff(old, new) == {name: (end, UNSURE)}


def test_an_inventory_finds_a_page_by_its_objects(diff):
    names = "pkg.load", "pkg.dump"
    old = ["io std:doc -1 io.html Files", *(f"{n} py:function 1 io.html#$ -" for n in names)]
    new = {"storage": page("Storage", *(entry(n, A) for n in names)), "faq": page("FAQ")}
    assert diff(old, new)["io"][0] == "storage"


def test_a_label_further_down_in_an_inventory_does_not_stand_for_its_page(diff):
    old = ["cache std:doc -1 cache.html Cache", "keys std:label -1 cache.html#$ -"]
    new = {"how/cache": page("How to cache", A, section("Naming", B, label="keys"))}
    assert diff(old, new)["cache"] == ("how/cache", SURE)


def test_an_inventory_guesses_the_section_that_has_a_pages_title(diff):
    old = ["badge std:doc -1 badge.html Show your style", "faq std:doc -1 faq.html FAQ"]
    found = diff(old, {"faq": page("FAQ", section("Show your style"))})
    assert found == {"badge": ("faq#show-your-style", UNSURE)}
