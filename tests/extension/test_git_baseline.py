"""`compiler_links_baseline = "git:REV"`: a build fails when a name of that revision is lost."""

import re
import shlex

import pytest

from support.command import run
from support.repository import Repository, myst, rst

A = ":orphan:\n\n" + rst("A", Setup="setup")


@pytest.fixture
def repo(project):
    project.moves("").configure(compiler_links_baseline="git:main")
    return Repository(project.root, "source").write({"../.gitignore": "/*\n!/source\n"})


def on_a_branch(repo, files):
    repo.commit(files).git("switch", "-c", "topic")
    return repo


def test_the_build_fails_until_the_command_in_its_hint_has_run(project, repo):
    on_a_branch(repo, {"a.rst": A})
    project.build()
    repo.write({"a.rst": None, "b.rst": A.replace("Setup", "Start")})
    result = project.build(strict=False)
    assert result.codes == ["lost", "lost"]
    assert "add the move: a b " in result.warnings[0]
    assert "add the move: a#setup b#start " in result.warnings[1]
    command = shlex.split(re.search("`(compiler-links history .*)`", result.warnings[1])[1])
    assert run(*command[1:]).status == 0
    assert project.build().refresh("a.html") == "b.html"


def test_pages_that_main_gained_later_are_not_lost(project, repo):
    repo.commit().git("branch", "topic")
    repo.commit({"a.rst": A}).git("switch", "topic")
    assert project.build().warnings == []


def test_an_id_that_only_the_sources_seem_to_have_is_no_loss(project, repo):
    text = (
        f"{A}.. only:: latex\n\n   .. _printing:\n\n   .. rubric:: Paper\n\n.. ifconfig:: False\n\n"
    )
    text += "   .. _never:\n\n   Text.\n"
    project.use("sphinx.ext.ifconfig")
    on_a_branch(repo, {"a.rst": text, "b.rst": text.replace("_never", "_no").replace("_pr", "_")})
    repo.write({"a.rst": f"{text}\nMore.\n"}).move("b.rst", "c.rst")
    result = project.moves("b c\n").build()
    assert 'id="never"' not in result.read("a.html")


def test_what_the_build_has_is_not_lost_though_it_left_the_sources(project, repo):
    on_a_branch(repo, {"a.rst": A}).write(
        {"a.rst": A.split("Setup")[0] + ".. function:: setup()\n"}
    )
    assert 'id="setup"' in project.build().read("a.html")


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("exclude_patterns = ['dra' + 'fts']", "drafts/a.rst"),
        ("include_patterns = ['index.' + 'rst']", "a.rst"),
        ("include_patterns = ['index.rst']", "a.rst"),
        ("", "notes.md"),
        ("", "demo.ipynb"),
    ],
)
def test_a_file_that_was_never_built_is_no_loss(project, repo, code, file):
    project.configure(code)
    on_a_branch(repo, {file: A}).write({file: None})
    assert project.build().warnings == []


def test_markdown_is_held_to_the_ids_that_the_build_makes(project, repo):
    project.use("myst_parser").configure(myst_heading_anchors=2)
    text = "---\norphan: true\n---\n" + myst("A", **{"Version_2.0": "news"})
    had = on_a_branch(repo, {"a.md": text}) and project.build().record["pages"]["a"]["sections"]
    repo.write({"a.md": text.replace("Version 2.0", "News")})
    lost = re.findall("the anchor 'a#(.*?)' is lost", project.build(strict=False).log)
    assert sorted(lost) == sorted(had)


def test_a_revision_and_a_build_together_give_one_warning_for_each_loss(project, repo):
    project.configure(compiler_links_baseline="").pages("older")
    repo.write({"a.rst": A})
    project.build(out="published")
    on_a_branch(repo, {"older.rst": None, "newer.rst": A.replace("Setup", "Other")})
    repo.move("a.rst", "b.rst").write({"newer.rst": None})
    project.configure(compiler_links_baseline=["git:main", "../published"])
    lost = re.findall("the page '(.*?)' is lost", project.build(strict=False).log)
    assert lost == ["a", "newer", "older"]


@pytest.mark.parametrize("revision", ["origin/main", ""])
def test_an_unknown_revision_is_unavailable(project, repo, revision):
    repo.commit()
    result = project.configure(compiler_links_baseline=f"git:{revision}").build(strict=False)
    assert result.codes == ["unavailable"]
    assert f"no revision '{revision}'" in result.warnings[0]
