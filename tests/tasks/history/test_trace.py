"""Where `history` finds a page or a section, whatever way it took."""

import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.prose import prose
from support.repository import Repository, myst, rst

GUIDE = rst("Guide", Setup="setup", Tuning="tuning")


def other_work(repo, commits):
    for number in range(commits):
        repo.commit({"news.rst": rst("News", f"news {number}")})


def test_renames_and_retitles_are_chained_to_the_working_tree(repo):
    repo.commit({"a.rst": GUIDE}).move("a.rst", "b.rst").commit()
    repo.commit({"b.rst": rst("Guide", First_steps="setup", Tuning="tuning")})
    repo.write({"b.rst": None, "user/c.rst": rst("Guide", Installing="setup", Tuning="tuning")})
    assert repo.losses() == {
        "a": "user/c",
        "a#setup": "user/c#installing",
        "b": "user/c",
        "b#first-steps": "user/c#installing",
        "b#setup": "user/c#installing",
    }


def test_small_steps_lead_to_a_page_that_has_nothing_left_of_the_old_one(repo):
    for step in range(5):
        parts = {f"Part_{number}": f"part {number}" for number in range(step, step + 4)}
        gone = {f"v{step - 1}.rst": None} if step else {}
        repo.commit({f"v{step}.rst": rst(f"Name {step}", f"lead {step}", **parts), **gone})
    assert repo.losses()["v0"] == "v4"


def test_rst_that_became_markdown(repo):
    repo.commit({"guide.rst": GUIDE, "faq.rst": rst("Questions", Speed="speed")})
    repo.write({"guide.rst": None, "guide.md": myst("Guide", Setup="setup", Tuning="tuning")})
    repo.commit({"faq.rst": None, "help.md": myst("Answers", "Questions", Why_so_slow="speed")})
    assert repo.losses() == {"faq": "help", "faq#speed": "help#why-so-slow"}


def test_a_slug_is_an_old_name_but_no_target(repo):
    section = f"## What's new in v2.0\n\n{prose('news')}\n"
    repo.commit({"a.md": myst("A") + section, "b.md": myst("B")})
    repo.commit({"a.md": myst("A"), "b.md": myst("B") + section})
    lost = ["a#whats-new-in-v20", "a#what-s-new-in-v2-0"]
    assert repo.losses() == dict.fromkeys(lost, "b#what-s-new-in-v2-0")


@pytest.mark.parametrize("first", [{}, {"conf.py": "extensions = ['recommonmark']"}])
def test_there_were_no_slugs_before_a_setting_asked_for_them(repo, first):
    repo.commit({"a.md": myst("A", **{"Version_2.0": "news"}), **first})
    repo.commit({"conf.py": "extensions = ['myst_parser']"})
    assert repo.losses() == {}


def test_a_deleted_section_goes_to_the_page_that_had_it_last(repo):
    repo.commit({"a.rst": GUIDE, "b.rst": rst("B")})
    repo.commit({"a.rst": rst("Guide"), "b.rst": rst("B", Tuning="tuning")})
    repo.commit({"b.rst": rst("B")}).move("a.rst", "c.rst").history("--write", "moves.txt")
    lines = (repo.root / "moves.txt").read_text().splitlines()
    assert "# a#setup c  # no successor found" in lines
    assert "# a#tuning b  # a guess" in lines


@pytest.mark.parametrize("commits_between", [0, 3, 25])
@pytest.mark.parametrize("adds_first", [True, False])
def test_a_delete_and_its_add_in_different_commits(repo, adds_first, commits_between):
    repo.commit({"guide.rst": GUIDE})
    steps = [
        {"guide.rst": None},
        {"manual.rst": rst("Manual", "Guide", Start="setup", Tuning="tuning")},
    ]
    repo.commit(steps[adds_first])
    other_work(repo, commits_between)
    repo.commit(steps[not adds_first])
    assert repo.losses() == {"guide": "manual", "guide#setup": "manual#start"}


def test_a_section_that_went_to_another_page_and_on(repo):
    repo.commit({"guide.rst": GUIDE, "speed.rst": rst("Speed")})
    repo.commit({"guide.rst": rst("Guide", Setup="setup")})
    repo.commit({"speed.rst": rst("Speed", Going_faster="tuning")})
    repo.move("speed.rst", "advanced.rst").commit()
    assert repo.losses()["guide#tuning"] == "advanced#going-faster"


def test_a_page_that_became_a_section_and_a_section_that_became_a_page(repo):
    repo.commit({"guide.rst": GUIDE, "faq.rst": rst("Questions")})
    guide = rst("Guide", Setup="setup", Questions="Questions")
    repo.commit({"faq.rst": None, "guide.rst": guide, "tuning.rst": rst("Tuning", "tuning")})
    assert repo.losses() == {"faq": "guide#questions", "guide#tuning": "tuning"}


def test_a_section_that_became_the_title_leads_to_the_top(repo):
    repo.commit({"a.rst": rst("A", Setup="setup")}).commit({"a.rst": rst("Setup", "setup")})
    assert repo.losses() == {}
    assert repo.commit({"a.rst": rst("Start", "setup")}).losses() == {"a#setup": "a"}


def test_a_name_that_came_back_is_not_lost(repo):
    repo.commit({"a.rst": GUIDE}).move("a.rst", "b.rst").commit().move("b.rst", "a.rst").commit()
    assert repo.losses() == {"b": "a"}


def test_a_chain_follows_the_page_and_not_a_later_one_of_its_name(repo):
    repo.commit({"a.rst": GUIDE}).move("a.rst", "b.rst").commit().move("b.rst", "c.rst").commit()
    assert repo.commit({"b.rst": rst("Unrelated")}).losses()["a"] == "c"


def test_a_deleted_page_goes_to_the_page_that_listed_it_and_never_confidently(repo):
    tools = rst("Tools") + ".. toctree::\n\n   hammer\n"
    repo.commit({"tools.rst": tools, "hammer.rst": rst("Hammer")})
    repo.commit({"tools.rst": rst("Tools"), "hammer.rst": None, "saw.rst": rst("Saw")})
    repo.move("tools.rst", "kit.rst").commit()
    assert repo.losses() == {"hammer": "kit?", "tools": "kit"}


def test_pages_from_one_template_are_no_rename(repo):
    def release(name):
        return rst(f"Release {name}", name, License="license", Support="support", Thanks="thanks")

    repo.commit({f"{name}.rst": release(name) for name in ("aardvark", *"uvwxyz")})
    repo.commit({"aardvark.rst": None, "dingo.rst": release("dingo")})
    assert repo.losses()["aardvark"].endswith("?")


def test_nor_are_two_stubs_for_autodoc(repo):
    options = "   :members:\n   :undoc-members:\n   :show-inheritance:\n   :inherited-members:\n"
    stubs = {f"{n}.rst": f"{n}\n====\n\n.. automodule:: pkg.{n}\n{options}" for n in ("ant", "bee")}
    repo.commit(stubs).commit({"ant.rst": None, "cow.rst": stubs["ant.rst"].replace("ant", "cow")})
    assert repo.losses()["ant"].endswith("?")


def test_a_merged_branch_is_one_step_with_its_own_renames_as_evidence(repo):
    repo.commit({"a.rst": GUIDE}).git("switch", "-c", "topic")
    repo.move("a.rst", "draft.rst").commit().move("draft.rst", "b.rst").commit()
    repo.commit({"b.rst": rst("Handbook", Basics="basics")}).git("switch", "main")
    other_work(repo, 1)
    repo.git("merge", "--no-ff", "-m", "Merge", "topic")
    losses = repo.losses()
    assert losses["a"] == "b"
    assert "draft" not in losses


@pytest.mark.parametrize("folders", [("doc", "docs/source"), (".", "docs"), ("docs/src", "docs")])
def test_a_docs_folder_that_moved(tmp_path, folders):
    repo = Repository(tmp_path, folders[0])
    pages = {"index.rst": rst("Home"), "faq.rst": rst("FAQ"), "user/index.rst": rst("User")}
    repo.commit({**pages, "a.rst": GUIDE}).move("a.rst", "b.rst").commit()
    repo.write(dict.fromkeys([*pages, "b.rst"])).docs = folders[1]
    assert repo.commit({**pages, "c.rst": GUIDE}).losses() == {"a": "c", "b": "c"}


def test_a_docs_folder_that_was_gone_for_a_commit(repo):
    pages = {"index.rst": rst("Home"), "faq.rst": rst("FAQ")}
    repo.commit({**pages, "a.rst": GUIDE}).git("tag", "v1")
    repo.commit(dict.fromkeys([*pages, "a.rst"])).docs = "doc"
    assert repo.commit({**pages, "b.rst": GUIDE}).losses("--from", "v1") == {"a": "b"}


def test_a_site_that_became_a_part_of_a_larger_one(tmp_path):
    repo = Repository(tmp_path, "docs/guide")
    repo.commit({"conf.py": "x = 1", "index.rst": rst("Guide"), "a.rst": GUIDE}).docs = "docs"
    repo.commit({"guide/conf.py": None, "conf.py": "x = 1", "index.rst": rst("Home")})
    assert repo.losses() == {"a": "guide/a"}


def test_a_subfolder_that_was_flattened_is_no_former_root(repo):
    pages = {f"{name}.rst": rst(name) for name in ("install", "usage", "api")}
    below = {f"guide/{file}": text for file, text in {**pages, "index.rst": rst("All")}.items()}
    repo.commit(below).commit(dict.fromkeys(below) | pages)
    moves = {f"guide/{name}": name for name in ("install", "usage", "api")}
    assert repo.losses() == moves | {"guide/index": "index?"}


def test_a_new_site_does_not_inherit_the_history_of_one_beside_it(repo):
    pages = {"index.rst": rst("Home"), "faq.rst": rst("FAQ"), "conf.py": "x = 1"}
    repo.commit({**pages, "a.rst": GUIDE}).docs = "docs-fr"
    assert repo.commit(pages).losses() == {}
    assert "found no pages of this folder in 'HEAD~1'" in repo.history("--from", "HEAD~1").stderr


def test_a_symlink_to_a_folder(repo):
    repo.commit({"examples/a.rst": GUIDE}).git("mv", "docs/examples", "examples")
    (repo.root / "docs/examples").symlink_to("../examples")
    assert repo.losses() == repo.commit().losses() == {}
    repo.move("../examples/a.rst", "../examples/b.rst")
    assert repo.losses() == repo.commit().losses() == {"examples/a": "examples/b"}


def test_an_included_fragment_is_part_of_its_page_and_no_page_itself(repo):
    part = "Setup\n-----\n\n" + prose("setup")
    repo.commit({"a.rst": rst("A") + ".. include:: parts/setup.rst\n", "parts/setup.rst": part})
    repo.commit({"parts/setup.rst": part.replace("Setup", "Start")})
    assert repo.losses() == {"a#setup": "a#start"}
    repo.commit({"a.rst": rst("A") + part.replace("Setup", "Start"), "parts/setup.rst": None})
    assert repo.losses() == {"a#setup": "a#start"}


def test_a_file_outside_the_folder_counts_where_it_is_included_or_linked(repo):
    repo.write({"../CHANGES.md": myst("Changes", Fixes="fixes"), "../README.rst": GUIDE})
    (repo.root / "docs/readme.rst").symlink_to("../README.rst")
    repo.commit({"changes.md": "```{include} ../CHANGES.md\n```\n"})
    repo.write({"../CHANGES.md": myst("Changes", Mended="fixes")})
    repo.write({"../README.rst": GUIDE.replace("Setup", "Start")})
    assert repo.losses() == {"changes#fixes": "changes#mended", "readme#setup": "readme#start"}


@pytest.mark.parametrize(
    ("stub", "end"),
    [
        (".. include:: manual.rst\n", "manual"),
        ("Old\n===\n\nThis page has moved to :doc:`manual`.\n", "manual"),
        ("Old\n===\n\nThis is now in :ref:`the manual <fast>`.\n", "manual#fast"),
        ("Manual\n======\n\nSee :doc:`/manual`.\n", "manual"),
        ("Old\n===\n\nSee :doc:`manual`.\n", "manual?"),
        (
            '.. raw:: html\n\n   <meta http-equiv="refresh" content="0; url=manual.html">\n',
            "manual",
        ),
        ("Old\n===\n\nThis has moved to https://example.org/new.\n", "https://example.org/new?"),
    ],
)
def test_a_stub_that_is_deleted_leads_where_it_pointed(repo, stub, end):
    repo.commit({"manual.rst": rst("Manual") + ".. _fast:\n\nSpeed\n-----\n", "old.rst": stub})
    assert repo.commit({"old.rst": None}).losses() == {"old": end}


def test_a_short_page_with_a_link_that_is_renamed_keeps_its_readers(repo):
    text = "Python 2\n========\n\nWe no longer support it. Our servers moved, see :doc:`index`.\n"
    repo.commit({"py2.rst": text}).commit({"py2.rst": None, "legacy.rst": f"{text}Sorry.\n"})
    assert repo.losses() == {"py2": "legacy"}


def test_a_chain_passes_through_a_page_that_became_a_stub(repo):
    repo.commit({"a.rst": GUIDE}).move("a.rst", "b.rst").commit()
    repo.commit({"b.rst": "Guide\n=====\n\nMoved to :doc:`c`.\n", "c.rst": GUIDE})
    assert repo.losses() == {"a": "c", "b#setup": "c#setup", "b#tuning": "c#tuning"}


@pytest.mark.parametrize("link", ["Moved to :doc:`{}`.", ".. toctree::\n\n   {}"])
def test_pages_that_lead_to_each_other_end_at_an_index(repo, link):
    pages = {f"{a}.rst": f"{a}\n===\n\n{link.format(b)}\n" for a, b in ("ab", "ba")}
    repo.commit(pages).commit(dict.fromkeys(pages))
    assert repo.losses() == {"a": "index?", "b": "index?"}


def test_a_label_on_a_title_is_lost_only_if_it_went_elsewhere(repo):
    repo.commit({"a.rst": f".. _start:\n\n.. _top:\n\n{rst('A')}", "b.rst": rst("B")})
    repo.commit({"a.rst": rst("Another title", "A"), "b.rst": rst("B") + ".. _start:\n\nC\n---\n"})
    assert repo.losses() == {"a#start": "b#start"}


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", " \t\n").rstrip().encode() + b" caf\xe9",
    ],
)
def test_however_a_file_was_saved(repo, saved):
    repo.commit({"größe 1.rst": saved(GUIDE)})
    repo.commit({"größe 1.rst": None, "b.rst": GUIDE.replace("Setup", "Start")})
    assert repo.losses() == {"größe 1": "b", "größe 1#setup": "b#start"}


def test_each_commit_is_read_with_its_own_settings(repo):
    conf = "exclude_patterns = ['drafts']\nsource_suffix = ['.rst', '.rest']\n"
    unbuilt = {name: rst(name) for name in ("drafts/a.rst", "_templates/b.rst", "README.md")}
    repo.commit({"conf.py": conf, "c.rest": rst("C"), "old.rst": rst("Old"), **unbuilt})
    repo.commit({"conf.py": "exclude_patterns = ['old.rst']\n", **dict.fromkeys(unbuilt)})
    assert repo.losses() == {"c": "index?", "old": "index?"}


@pytest.mark.parametrize(
    "conf",
    [
        "exclude_patterns = []\nexclude_patterns += ['drafts']",
        "exclude_patterns = ['_build']\nexclude_patterns.append('drafts')",
        "exclude_patterns = []\nexclude_patterns.extend(('drafts',))",
        "mine = ['drafts']\nexclude_patterns: list[str] = ['_build'] + mine",
    ],
)
def test_an_excluded_file_is_no_page(repo, conf):
    repo.commit({"conf.py": conf, "drafts/a.rst": GUIDE})
    assert repo.move("drafts/a.rst", "drafts/b.rst").losses() == {}


@pytest.mark.parametrize("suffix", [".md", ".ipynb"])
def test_a_file_that_no_extension_reads_is_a_page_only_if_a_toctree_lists_its_kind(repo, suffix):
    repo.commit({"conf.py": "extensions = ['some_theme']", f"a{suffix}": myst("A")})
    assert repo.move(f"a{suffix}", f"b{suffix}").losses() == {}
    assert repo.write({"index.rst": rst("Home") + ".. toctree::\n\n   b\n"}).losses() == {"a": "b"}


NAMES = st.sampled_from(["a", "b", "c/index", "c/d", "e"])
HEADINGS = st.sampled_from(["One", "Two", "Three", "Four"])
TEXTS = st.one_of(
    st.builds(
        lambda title, sections: rst(title, **sections),
        HEADINGS,
        st.dictionaries(HEADINGS, HEADINGS, max_size=3),
    ),
    st.builds("Stub\n====\n\nMoved to :doc:`/{}`.\n".format, NAMES),
    st.builds(".. include:: /{}.rst\n".format, NAMES),
)


@settings(max_examples=60)
@given(st.lists(st.dictionaries(NAMES, TEXTS, max_size=4), min_size=2, max_size=5))
def test_taking_every_line_leaves_no_loss(states):
    with tempfile.TemporaryDirectory() as root:
        repo, had = Repository(root).write({"conf.py": "x = 1", "index.rst": rst("Home")}), {}
        for state in states:
            files = {f"{name}.rst": text for name, text in state.items()}
            repo.commit(dict.fromkeys(had) | files)
            had = files
        assert repo.losses().keys() >= set().union(*states) - states[-1].keys()
        moves = repo.root / "moves.txt"
        moves.touch()
        repo.history("--write", moves)
        first = moves.read_text()
        repo.history("--write", moves)
        assert moves.read_text() == first
        moves.write_text("".join(line.removeprefix("# ") for line in first.splitlines(True)))
        assert repo.losses("--moves", moves) == {}
