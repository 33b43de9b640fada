"""`history`: what counts as declared, and what it writes."""

import shlex
import sys
from pathlib import Path

import pytest
import yaml

from support.command import COMMAND, run
from support.prose import page, section, write_site
from support.repository import rst

A = rst("A", Setup="setup")


@pytest.fixture
def renamed(repo):
    repo.commit({"a.rst": A}).git("branch", "base")
    return repo.move("a.rst", "b.rst")


def test_the_daily_step(renamed):
    step, moves = ["--from", "base", "--write", "docs/moves.txt"], renamed.root / "docs/moves.txt"
    assert renamed.history("--from", "base").status == 1
    assert (renamed.history(*step).status, moves.read_text()) == (0, "a b\n")
    renamed.commit().move("b.rst", "c.rst")
    assert (renamed.history(*step).status, moves.read_text()) == (0, "a b\nb c\n")
    for heading, line in [("Start", "a#setup c#start"), ("Begin", "c#start c#begin")]:
        before = moves.read_text()
        renamed.commit().write({"c.rst": A.replace("Setup", heading)})
        assert (renamed.history(*step).status, moves.read_text()) == (0, f"{before}{line}\n")
    assert renamed.losses("--from", "base", "--moves", moves) == {}


def test_the_file_is_made_even_if_nothing_is_lost(repo):
    assert repo.history("--write", "moves.txt").status == 0
    assert (repo.root / "moves.txt").read_text() == ""


def test_a_guess_is_a_comment_and_fails(repo):
    ran = repo.commit({"a.rst": A}).write({"a.rst": None}).history("--write", "moves.txt")
    assert ran.status == 1
    assert (repo.root / "moves.txt").read_text().startswith("# a index  # no successor found\n")


def test_the_report(renamed):
    assert renamed.history("--from", "base", "--html", "report.html").status == 1
    assert "base → docs" in (renamed.root / "report.html").read_text(encoding="utf-8")


def test_redirect_from_and_exclude(renamed):
    assert renamed.losses("--exclude", "a") == {}
    assert renamed.write({"b.rst": f".. redirect-from:: a\n\n{A}"}).losses() == {}


def test_redirect_from_takes_an_address_of_the_site(renamed):
    renamed.write({"b.rst": f".. redirect-from:: https://example.org/docs/a.html\n\n{A}"})
    assert renamed.losses("--base-url", "https://example.org/docs/") == {}


@pytest.mark.parametrize(
    "rival", [{"c.rst": f".. redirect-from:: a\n\n{rst('C')}"}, {"moves.txt": "a index\n"}]
)
def test_redirect_from_may_conflict_as_in_a_build(renamed, rival):
    renamed.write({"b.rst": f".. redirect-from:: a\n\n{A}", "moves.txt": "", **rival})
    ran = renamed.history("--moves", "docs/moves.txt", "--format", "json")
    assert (ran.status, [found["code"] for found in ran.findings]) == (2, ["conflict"])


@pytest.mark.parametrize(
    ("moves", "lost"),
    [
        ("a -", []),
        ("a https://example.org/", []),
        ("a typo", ["a"]),
        ("a api", ["a#setup"]),
        ("a b\na#setup b#typo", ["a#setup"]),
        ("a index\na#setup index#typo", ["a#setup"]),
        ("a ref:start\na#setup ref:start", []),
        ("a py:pkg.run\na#setup api#module-pkg", []),
        ("a generated/pkg.run\na#setup genindex", []),
    ],
)
def test_a_move_to_what_only_a_build_shows_is_taken_at_its_word(renamed, moves, lost):
    api = ".. automodule:: pkg\n\n.. autosummary::\n   :toctree: generated\n\n   pkg.run\n"
    renamed.write({"api.rst": f".. _start:\n\n{rst('API')}{api}", "moves.txt": moves})
    assert list(renamed.losses("--moves", "docs/moves.txt")) == lost


def test_a_build_adds_what_it_generates_and_a_stale_one_gets_a_note(renamed, tmp_path):
    renamed.write({"b.rst": None, "new.rst": rst("New")})
    site = write_site(tmp_path / "html", {"a": page("A", section("Setup"))})
    assert "a" in renamed.losses()
    ran = renamed.history("--site", site)
    assert ran.status == 0
    assert "lacks 'new'; a build that is older than the sources" in ran.stderr


def test_a_move_to_a_page_that_the_build_lacks_is_a_guess(renamed, tmp_path):
    assert renamed.losses("--site", write_site(tmp_path / "html", {})) == {"a": "b?"}


def test_a_page_that_git_ignores_is_live(renamed):
    renamed.commit({"../.gitignore": "a.rst"})
    assert renamed.write({"a.rst": A}).losses() == {}


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("nowhere", "nowhere is not a folder"),
        ("docs/index.rst", "is not a folder"),
        (".", "has no conf.py and no index; did you mean ./docs?"),
        (".git", "has no .rst or .md files"),
    ],
)
def test_a_wrong_folder_is_refused(repo, folder, message):
    ran = run("history", folder, cwd=repo.root)
    assert ran.status == 2
    assert message in ran.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the hook here is a shell script")
def test_the_hook_runs_in_a_commit(renamed):
    hooks = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    [hook] = [hook for hook in hooks if hook["id"] == "compiler-links-history"]
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
    script = renamed.root / ".git/hooks/pre-commit"
    script.write_text(
        f"#!/bin/sh\n{shlex.join([*COMMAND, *hook['entry'].split()[1:], *hook['args']])}"
    )
    script.chmod(0o755)
    renamed.git("update-ref", "refs/remotes/origin/main", "base")
    renamed.git("commit", "-a", "-m", "Rename")
    assert (renamed.root / "docs/moves.txt").read_text() == "a b\n"
