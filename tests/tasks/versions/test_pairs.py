"""Which names each version learns to answer to, and where they lead."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.site.page import parse_redirect
from support.prose import page, section
from support.versions import BASE, Versions


def end_of(site, file, fragment):
    return parse_redirect(site.read(file).encode()).link_for(fragment)


def test_both_directions_without_the_extension(site):
    site.version("1.0", "setup", "dropped").version("2.0", "guide/install", "fresh")
    assert site.finish("setup guide/install") == {
        "1.0/guide/install.html": "../setup.html",
        "2.0/setup.html": "guide/install.html",
    }


def test_the_moves_of_all_versions_are_chained(site):
    site.version("1.0", "a").version("2.0", "b", a="b.html").version("3.0", "c", b="c.html")
    assert site.version("main", "d", c="d.html").finish() == {
        **{f"1.0/{name}.html": "a.html" for name in "bcd"},
        **{f"2.0/{name}.html": "b.html" for name in "cd"},
        **{f"3.0/{name}.html": "c.html" for name in "ad"},
        **{f"main/{name}.html": "d.html" for name in "ab"},
    }


def test_a_move_that_was_edited_instead_of_chained(site):
    site.version("1.0", "a").version("2.0", "b", a="b.html").version("3.0", "c", a="c.html")
    found = site.finish()
    assert (found["2.0/c.html"], found["3.0/b.html"]) == ("b.html", "c.html")


def test_a_wildcard(site):
    site.version("1.0", "howto/a").version("2.0", "guides/a", "guides/b")
    assert site.finish("howto/* guides/*") == {
        "1.0/guides/a.html": "../howto/a.html",
        "2.0/howto/a.html": "../guides/a.html",
    }


def test_a_page_that_was_only_sent_to_an_index_is_no_pair(site):
    site.version("0.9", "upgrading", "orm").version("1.0", "upgrading", "guide/index", "orm")
    site.version("2.0", "guide/index", "orm/index")
    assert site.finish("upgrading guide/index\norm orm/index") == {
        "0.9/orm/index.html": "../orm.html",
        "1.0/orm/index.html": "../orm.html",
        "2.0/orm.html": "orm/index.html",
    }


def test_a_later_merge_does_not_lead_an_older_version_astray(site):
    site.version("1.0", "a", "all").version("2.0", "b", "new", "all").version("3.0", "all")
    found = site.finish("a b\nb all\nnew all")
    assert {file: to for file, to in found.items() if file[0] == "1"} == {"1.0/b.html": "a.html"}
    assert found["3.0/new.html"] == "all.html"


def test_a_page_is_what_it_was_and_not_what_became_its_section(site):
    site.version("1.0", "appendix", "manual").write("2.0/guide.html", page("G", section("More")))
    found = site.finish("appendix guide#more\nmanual guide")
    assert (found["1.0/guide.html"], found["2.0/appendix.html"]) == (
        "manual.html",
        "guide.html#more",
    )
    assert end_of(site, "1.0/guide.html", "more") == "appendix.html"


def test_sections_follow_their_moves_as_far_as_each_version_has_them(site):
    site.write("1.0/setup.html", page("Setup", section("Proxies"), section("Linux")))
    site.write("1.0/faq.html", page("FAQ", section("Why")))
    site.write("2.0/setup.html", page("Setup", section("Proxy"), section("Linux")))
    site.write("3.0/install.html", page("Install", *map(section, ("Network", "Linux", "Reasons"))))
    moves = "setup#proxies setup#proxy\nsetup#proxy install#network\nfaq#why install#reasons\n"
    site.finish(f"{moves}setup install")
    for file, fragment, end in [
        ("1.0/install.html", "network", "setup.html#proxies"),
        ("1.0/install.html", "reasons", "faq.html#why"),
        ("1.0/install.html", "linux", "setup.html#linux"),
        ("2.0/install.html", "network", "setup.html#proxy"),
        ("3.0/setup.html", "proxies", "install.html#network"),
        ("3.0/setup.html", "linux", "install.html#linux"),
    ]:
        assert end_of(site, file, fragment) == end


def test_a_page_that_was_split_off_leads_to_its_section(site):
    site.write("1.0/guide.html", page("Guide", section("Tuning", section("Cache"))))
    site.version("2.0", "guide", "tuning")
    assert site.finish("guide#tuning tuning")["1.0/tuning.html"] == "guide.html#tuning"
    assert end_of(site, "1.0/tuning.html", "cache") == "guide.html#cache"


def test_it_does_so_by_its_title_s_id_and_under_a_later_name(site):
    site.write("1.0/guide.html", page("Guide", section("Tuning"), section("Other")))
    site.version("2.0", "guide").write("2.0/tuning.html", page("Tuning it"))
    site.version("3.0", "guide").write("3.0/speed.html", page("Tuning it"))
    site.write("3.0/misc.html", page("Misc", section("Other")))
    found = site.finish("guide#tuning tuning#tuning-it\ntuning speed\nguide#other misc#other")
    assert found["1.0/tuning.html"] == found["1.0/speed.html"] == "guide.html#tuning"
    assert "1.0/misc.html" not in found


def test_a_name_that_a_later_version_uses_for_another_page(site):
    site.version("1.0", "api", "other").version(
        "2.0", "ref", "new", api="ref.html", other="new.html"
    )
    site.version("3.0", "ref", "api", new="api.html", other="api.html")
    assert site.finish()["1.0/new.html"] == "other.html"


def test_versions_with_different_builders_answer_to_each_other_s_paths(site):
    site.version("1.0", "setup").write(
        "2.0/_static/documentation_options.js", "BUILDER: 'dirhtml',"
    )
    for name in ("home", "install"):
        site.write(f"2.0/{name}/index.html", page(name))
    assert site.finish("setup install") == {
        "1.0/home/index.html": "../home.html",
        "1.0/install/index.html": "../setup.html",
        "2.0/home.html": "home/",
        "2.0/setup.html": "install/",
    }


def test_a_folder_of_redirect_pages_gets_its_own_in_one_hop(site):
    site.version("1.0", "setup").version("2.0", "install")
    site.redirects("stable", home="../2.0/home.html", install="../2.0/install.html")
    assert site.finish("setup install")["stable/setup.html"] == "../2.0/install.html"
    site.mend("--moves", "moves.txt")
    assert site.named_by("1.0/setup") == "stable/install"


@pytest.mark.parametrize("name", ["größe & <b>", "a'b\"c", "100%"])
def test_names_stay_text(site, name):
    site.version("1.0", name).version("2.0", "new", "index")
    site.redirects("2.0", **{name: "new.html"}).finish()
    assert site.run("check", ".", "--base-url", BASE).status == 0
    assert "<b>" not in site.read("1.0/new.html")


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.sampled_from(["keep", "move", "drop"]), min_size=3, max_size=3),
        min_size=1,
        max_size=3,
    )
)
def test_each_page_is_found_from_every_version_that_has_it(steps):
    with tempfile.TemporaryDirectory() as folder:
        site, names = Versions(Path(folder)), {number: f"p{number}" for number in range(3)}
        site.version("1.0", *names.values())
        history = {"1.0": names}
        for number, step in enumerate(steps, 2):
            fates = {key: step[key] for key in names if step[key] != "drop"}
            now = {key: names[key] + "x" * (fate == "move") for key, fate in fates.items()}
            moved = {names[key]: f"{now[key]}.html" for key in now if now[key] != names[key]}
            site.version(f"{number}.0", *now.values(), **moved)
            history[f"{number}.0"] = names = now
        site.finish()
        for version, own in history.items():
            for key, name in {pair for other in history.values() for pair in other.items()}:
                path = site.path / version / f"{name}.html"
                assert path.exists() == (key in own)
                if key in own and own[key] != name:
                    assert parse_redirect(path.read_bytes()).target == f"{own[key]}.html"
