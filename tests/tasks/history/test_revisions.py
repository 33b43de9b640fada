"""Which names `--from` counts, and the repositories that `history` refuses."""

import pytest

from support.command import run
from support.repository import Repository, git, rst

A, B = rst("A", Setup="setup"), rst("B")


def test_only_the_names_of_the_revision_count_and_later_commits_are_evidence(repo):
    repo.commit({"first.rst": A}).move("first.rst", "a.rst").commit().git("branch", "base")
    repo.move("a.rst", "b.rst").commit().move("b.rst", "c.rst")
    assert repo.losses("--from", "base") == {"a": "c"}
    assert repo.losses("--from", "HEAD") == {"b": "c"}
    assert repo.losses("--from", "HEAD", "--from", "HEAD~2") == {"first": "c", "b": "c"}


def test_a_branch_is_not_blamed_for_what_main_gained_later(repo):
    repo.commit({"a.rst": A}).git("branch", "topic")
    repo.commit({"b.rst": B, "a.rst": rst("A", Setup="setup", More="more")}).git("switch", "topic")
    assert repo.move("a.rst", "c.rst").commit().losses("--from", "main") == {"a": "c"}


def test_once_main_is_merged_in_its_pages_count(repo):
    repo.git("branch", "topic")
    repo.commit({"b.rst": B}).git("switch", "topic")
    repo.commit({"a.rst": A}).git("merge", "-m", "Merge", "main")
    repo.move("a.rst", "x.rst").move("b.rst", "y.rst").commit()
    assert repo.losses("--from", "main") == {"b": "y"}


def test_during_a_merge_the_changes_of_main_are_not_the_branch_s(repo):
    repo.commit({"a.rst": A}).git("branch", "topic")
    repo.move("a.rst", "renamed.rst").commit().git("switch", "topic")
    repo.commit({"b.rst": B}).git("merge", "--no-commit", "main")
    assert repo.losses("--from", "main") == {}


def test_a_name_that_was_used_again_means_the_page_that_the_revision_had(repo):
    repo.commit({"faq.rst": A}).git("tag", "v1")
    repo.move("faq.rst", "help.rst").commit().commit({"faq.rst": B}).move("faq.rst", "fresh.rst")
    assert repo.losses("--from", "v1") == {"faq": "help"}
    assert repo.losses("--from", "HEAD") == {"faq": "fresh"}


def test_many_tags_give_what_each_does(repo):
    repo.commit({"0.rst": A})
    for number in range(5):
        repo.git("switch", "-c", f"release-{number}")
        repo.commit({f"only-{number}.rst": rst(f"Only {number}")}).git("tag", f"v{number}")
        repo.git("switch", "main")
        repo.move(f"{number}.rst", f"{number + 1}.rst").commit()
    each = [repo.losses("--from", f"v{number}") for number in range(5)]
    assert repo.losses("--from", "v*") == {k: v for one in each for k, v in one.items()}
    assert each[0] == {"0": "5", "only-0": "index?"}


def test_sources_that_git_ignores_are_refused(repo):
    repo.commit({"../.gitignore": "copy"}).docs = "copy"
    ran = repo.write({"index.rst": A}).history()
    assert (ran.status, "git ignores the sources in" in ran.stderr) == (2, True)


def test_a_tag_stands_for_its_own_tree_and_a_glob_for_all_that_match(repo):
    repo.commit({"a.rst": A}).git("tag", "v1.0")
    repo.git("switch", "-c", "1.x")
    repo.commit({"backport.rst": B}).git("tag", "-a", "-m", "Release", "v1.1")
    repo.git("switch", "main")
    repo.move("a.rst", "unreleased.rst").commit({"b.rst": B}).git("tag", "nightly")
    repo.move("unreleased.rst", "c.rst").commit()
    assert repo.losses("--from", "v1.0") == repo.losses("--from", "1.x") == {"a": "c"}
    assert repo.losses("--from", "v*") == {"a": "c", "backport": "b"}


def test_a_tag_with_no_commit_in_common(repo):
    repo.commit({"a.rst": A}).git("tag", "v1")
    repo.git("checkout", "--orphan", "fresh")
    assert repo.move("a.rst", "b.rst").commit().losses("--from", "v1") == {"a": "b"}
    assert "'main' and HEAD have no commit in common" in repo.history("--from", "main").stderr


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mian", "no revision 'mian'; check its spelling"),
        ("v*", "no tag matches 'v*'"),
        ("", "no revision ''"),
        ("--output=x", "no revision '--output=x'"),
        ("HEAD~1..HEAD", "no revision 'HEAD~1..HEAD'"),
        ("HEAD:docs", "no revision 'HEAD:docs'"),
    ],
)
def test_an_unknown_revision_is_refused(repo, name, message):
    ran = repo.commit().history(f"--from={name}")
    assert ran.status == 2
    assert message in ran.stderr


def test_a_glob_that_matches_nothing_gets_a_tag_to_go_by(repo):
    repo.git("tag", "5.5.1")
    assert "no tag matches 'v*'; the newest is '5.5.1'" in repo.history("--from", "v*").stderr


def test_a_shallow_clone_is_refused_if_it_lacks_what_is_needed(repo, tmp_path):
    repo.commit({"a.rst": A}).git("branch", "base")
    repo.commit({"b.rst": B}).move("b.rst", "c.rst").commit()
    git(tmp_path, "clone", "--depth=2", "--no-single-branch", repo.root.as_uri(), "clone")
    clone = Repository(tmp_path / "clone")
    assert clone.losses("--from", "HEAD~1") == {"b": "c"}
    clone.git("tag", "v2")
    assert "may lack tags that match 'v*'" in clone.history("--from", "v*").stderr
    git(tmp_path, "clone", "--depth=1", repo.root.as_uri(), "single")
    for flags in ([], ["--from", "origin/base"], ["--from", "v*"]):
        ran = Repository(tmp_path / "single").history(*flags)
        assert ran.status == 2
        assert "shallow clone" in ran.stderr
        assert "git fetch --unshallow" in ran.stderr


def test_a_partial_clone_is_refused_and_fetches_nothing(repo, tmp_path):
    repo.commit({"a.rst": A}).commit({"a.rst": B}).git("config", "uploadpack.allowFilter", "1")
    git(tmp_path, "clone", "--filter=blob:none", repo.root.as_uri(), "clone")
    ran = run("history", tmp_path / "clone/docs")
    assert ran.status == 2
    assert "lacks an earlier version of docs/a.rst" in ran.stderr


def test_a_folder_with_no_history_is_refused(tmp_path, monkeypatch):
    (tmp_path / "index.rst").write_text(A)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    assert "is not in a git repository" in run("history", tmp_path).stderr
    assert "has no commit yet" in Repository(tmp_path, ".").history().stderr
    monkeypatch.setenv("PATH", "")
    ran = run("history", tmp_path)
    assert (ran.status, "cannot run git" in ran.stderr) == (2, True)


def test_the_repository_is_left_as_it_was(repo):
    def state():
        files = (path for path in repo.root.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    repo.commit({"a.rst": A}).git("tag", "v1")
    repo.move("a.rst", "b.rst").write({"index.rst": rst("Home")})
    before = state()
    assert repo.losses() == repo.losses("--from", "v1") == {"a": "b"}
    assert state() == before


def test_a_linked_working_tree(repo, tmp_path):
    repo.commit({"a.rst": A}).git("worktree", "add", tmp_path / "linked")
    (tmp_path / "linked/docs/a.rst").rename(tmp_path / "linked/docs/b.rst")
    assert ": a b\n" in run("history", tmp_path / "linked/docs", "--from", "main").stdout
