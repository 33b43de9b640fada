import errno
import os

import pytest

from sphinx_compiler_links import files
from support.folder import NEW, OLD
from support.repository import git


def changed(ran):
    names = (found["file"] for found in ran.findings if found["code"] == "fixed")
    return sorted(name.replace(os.sep, "/") for name in names)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "latin-1"),
        ("", "utf-8"),
        *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
    ],
)
def test_encoding_line_ends_and_permissions_are_kept(folder, mark, encoding, newline):
    def content(url):
        return f"{mark}Größe{newline}é{url}é{newline}".encode(encoding)

    path = folder.write("run.sh", content(OLD))
    path.chmod(0o751)
    mode = path.stat().st_mode  # Windows keeps only a part of it.
    ran = folder.fix(".")
    assert (ran.status, ran.findings[0]["line"]) == (0, 2)
    assert (path.read_bytes(), path.stat().st_mode) == (content(NEW), mode)
    written = path.stat()
    assert folder.fix(".").findings == []
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_a_symlink_is_followed_only_when_named_and_stays_one(folder):
    target = folder.write("outside/post.md", OLD)
    (folder.path / "blog").mkdir()
    (folder.path / "blog/link.md").symlink_to(target)
    (folder.path / "blog/up").symlink_to(folder.path)
    assert folder.fix("blog").findings == []
    assert len(folder.fix("blog/link.md", "outside", "--check").findings) == 1
    assert changed(folder.fix("blog/link.md")) == ["blog/link.md"]
    assert (folder.path / "blog/link.md").is_symlink()
    assert target.read_text() == NEW


def test_binary_files_version_control_and_lists_of_moves_are_skipped(folder):
    for name in ("post.md", ".github/a.md", ".git/packed", ".hg/a", "a/compiler-links.json"):
        folder.write(name, OLD)
    folder.write("image.png", b"\x89PNG\0 " + OLD.encode())
    folder.write("late.bin", OLD.encode() + b" " * 20000 + b"\0")
    folder.write("paper.pdf", f"%PDF-1.4 ({OLD})")
    folder.write("moves.txt", f"https://a.example/x {OLD}")
    ran = folder.fix(".", "moves.txt", "--moves", "./moves.txt")
    assert (ran.status, changed(ran)) == (0, [".github/a.md", "post.md"])


def test_a_named_binary_file_is_read_but_not_damaged(folder):
    path = folder.write("a.pyc", b"\0 " + OLD.encode())
    assert [found["code"] for found in folder.fix("a.pyc").findings] == ["uncertain"]
    assert path.read_bytes() == b"\0 " + OLD.encode()


@pytest.fixture(params=["git", "no git"])
def repository(folder, request, monkeypatch):
    git(folder.path, "init", "-q")
    folder.write(".gitignore", "build/\n*.log\n!keep.log\n!\n")
    folder.write("blog/.gitignore", "/draft.md\n")
    for name in ("build/a/page.log", "blog/a.log", "blog/keep.log", "blog/draft.md", "draft.md"):
        folder.write(name, OLD)
    if request.param == "no git":
        monkeypatch.setenv("PATH", "")
    return folder


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".", ["blog/keep.log", "draft.md"]),
        ("blog", ["blog/keep.log"]),
        ("build", ["build/a/page.log"]),
        ("build/a", ["build/a/page.log"]),
        ("blog/a.log", ["blog/a.log"]),
    ],
)
def test_what_git_ignores_is_skipped_unless_named(repository, path, expected):
    assert changed(repository.fix(path)) == expected


@pytest.mark.parametrize("is_repository", [True, False])
@pytest.mark.parametrize("rules", [b"build/\r\n\r\n*.log\r\n", b"\xef\xbb\xbfbuild/\n*.log  \n"])
def test_a_gitignore_is_read_as_git_reads_it(folder, is_repository, rules):
    if is_repository:
        git(folder.path, "init", "-q")
    folder.write(".gitignore", rules)
    for name in ("build/a.md", "blog/a.log", "blog/a.md"):
        folder.write(name, OLD)
    assert changed(folder.fix(".")) == ["blog/a.md"]


@pytest.mark.parametrize(
    ("rules", "path", "expected"),
    [
        ({".gitignore": "blog/*\n!blog/new"}, ".", ["blog/new/a.md"]),
        ({".gitignore": "blog/*/\n[z-a]"}, ".", ["blog/a.md"]),
        ({"blog/.gitignore": "*"}, ".", []),
        ({".gitignore": "blog/*"}, "blog", ["blog/a.md", "blog/new/a.md"]),
        ({".gitignore": "new/\n*.md"}, "blog", []),
        ({"blog/.gitignore": "/*\n!/*.md"}, "blog", ["blog/a.md"]),
        ({"blog/.gitignore": "*"}, "blog", ["blog/a.md", "blog/new/a.md"]),
    ],
)
@pytest.mark.parametrize("has_git", [True, False])
def test_rules_about_folders(folder, monkeypatch, has_git, rules, path, expected):
    git(folder.path, "init", "-q")
    for name, text in {**rules, "blog/a.md": OLD, "blog/new/a.md": OLD}.items():
        folder.write(name, text)
    if not has_git:
        monkeypatch.setenv("PATH", "")
    assert changed(folder.fix(path)) == expected


def test_the_settings_of_a_repository_count_whatever_its_index_is_like(folder):
    git(folder.path, "init", "-q")
    for name in ("docs/a.md", "docs/private.md"):
        folder.write(name, OLD)
    folder.write("mine", "private.md")
    git(folder.path, "config", "core.excludesFile", "mine")
    git(folder.path, "add", "docs")
    git(folder.path, "update-index", "--split-index")
    assert changed(folder.fix("docs")) == ["docs/a.md"]


def test_a_list_of_what_is_allowed_holds_in_a_named_folder(folder):
    git(folder.path, "init", "-q")
    for name, text in {".gitignore": "*\n!*/\n!*.md", "a/b.md": OLD, "a/c.txt": OLD}.items():
        folder.write(name, text)
    assert changed(folder.fix("a")) == ["a/b.md"]


def test_tracked_files_count_and_each_repository_has_its_own_rules(folder):
    for name in ("a/tracked.log", "a/other.log", "a/private.md", "a/inner/b.log", "a/inner/b.md"):
        folder.write(name, OLD)
    git(folder.path / "a", "init", "-q")
    git(folder.path / "a/inner", "init", "-q")
    folder.write("a/.gitignore", "*.log")
    folder.write("a/.git/info/exclude", "private.md")
    folder.write("a/inner/.gitignore", "*.md")
    git(folder.path / "a", "add", "-f", "tracked.log")
    assert changed(folder.fix(".")) == ["a/inner/b.log", "a/tracked.log"]


@pytest.mark.parametrize("glob", ["old", "blog/old", "old/*", "**/old/**", "a.*", "./blog/old/"])
def test_exclude_leaves_out_files_that_are_not_named(folder, glob):
    for name in ("blog/old/a.md", "blog/b.md"):
        folder.write(name, OLD)
    assert changed(folder.fix("blog", "--exclude", glob)) == ["blog/b.md"]
    assert changed(folder.fix("blog/old/a.md", "--exclude", glob)) == ["blog/old/a.md"]


def test_exclude_does_not_match_the_way_to_a_named_folder(folder):
    folder.write("build/site/a.md", OLD)
    assert changed(folder.fix("build/site", "--exclude", "build")) == ["build/site/a.md"]


@pytest.mark.parametrize("flag", ["--check", "--diff"])
def test_a_dry_run_writes_nothing_and_says_whether_there_is_work(folder, flag):
    folder.write("post.md", f"\n{OLD}\n")
    ran = folder.fix(".", flag)
    assert (ran.status, folder.read("post.md")) == (1, f"\n{OLD}\n")
    assert ran.findings == [
        {
            "code": "legacy",
            "message": f"{OLD} -> {NEW}",
            "file": "post.md",
            "line": 2,
            "link": OLD,
            "replacement": NEW,
        }
    ]
    folder.fix(".")
    assert folder.run("fix", ".", flag).status == 0


def test_the_diff_is_a_patch_that_git_applies(folder):
    def text(url):
        return f"é {url}\r\n" + "filler\n" * 9 + url

    folder.write("my posts/a.md", text(OLD).encode())
    folder.write("de.po", OLD)
    ran = folder.run("fix", ".", "--diff")
    assert "de.po:1: uncertain" in ran.stderr
    folder.write("change.patch", ran.stdout.encode())
    git(folder.path, "apply", "--whitespace=nowarn", "change.patch")
    assert folder.read("my posts/a.md") == text(NEW)


def test_a_file_that_cannot_be_read_is_reported_and_the_rest_go_on(folder):
    folder.write("post.md", OLD)
    with folder.write("huge.txt", b"x" * 9000).open("ab") as huge:
        huge.truncate(files.MAX_BYTES + 1)
    ran = folder.fix("missing.md", ".")
    assert (ran.status, folder.read("post.md")) == (2, NEW)
    assert [found["code"] for found in ran.findings] == ["unreadable", "unreadable", "fixed"]
    assert "no such file" in ran.findings[0]["message"]
    assert "128 MiB" in ran.findings[1]["message"]


@pytest.mark.parametrize(
    ("error", "status", "last"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2, NEW), (KeyboardInterrupt(), 130, OLD)],
)
def test_a_failed_write_leaves_each_file_wholly_old_or_new(
    folder, monkeypatch, error, status, last
):
    real_replace = os.replace

    def replace(source, target):
        if target.endswith("b.md"):
            raise error
        real_replace(source, target)

    for name in ("a.md", "b.md", "c.md"):
        folder.write(name, OLD)
    monkeypatch.setattr(os, "replace", replace)
    assert folder.run("fix", ".").status == status
    contents = {path.name: content.decode() for path, content in folder.snapshot().items()}
    assert contents == {"a.md": NEW, "b.md": OLD, "c.md": last}


def test_faulty_moves_stop_the_run_before_any_write(folder):
    folder.write("post.md", OLD)
    folder.write("moves.txt", "a b\nlonely\n")
    ran = folder.run("fix", ".", "--moves", "moves.txt")
    assert (ran.status, folder.read("post.md")) == (2, OLD)
    assert ran.stderr.startswith("moves.txt:2: error: ")


def test_a_patch_names_files_from_the_working_folder(folder):
    path = folder.write("blog/post.md", OLD)
    for name in (path, f"../{folder.path.name}/blog"):
        assert folder.run("fix", name, "--diff").stdout.startswith("--- a/blog/post.md\n")


def test_a_file_with_the_usual_name_of_a_moves_file_is_read_only_if_named(folder):
    folder.write("docs/moves.txt", f"{OLD} https://example.org/")
    assert changed(folder.fix(".")) == []
    assert changed(folder.fix("docs/moves.txt")) == ["docs/moves.txt"]


def test_a_built_folder_stands_for_its_record(folder, project):
    project.pages("new").moves({"old": "new"}).configure(html_baseurl="https://d.example/")
    folder.write("post.md", "https://d.example/old.html")
    folder.fix("post.md", "--moves", project.build().out)
    assert folder.read("post.md") == "https://d.example/new.html"
