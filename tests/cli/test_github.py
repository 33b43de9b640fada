"""`--format github`, read as the Actions runner reads a log."""

import re
from urllib.parse import unquote

import pytest

from sphinx_compiler_links.cli.main import COMMANDS
from sphinx_compiler_links.report.github import as_plain_line
from support.command import run

OLD = "https://pytorch.org/docs/stable/dynamo/faq.html"


def commands_in(ran):
    """Each as (name, properties, message)."""
    found = []
    for line in re.split(r"[\r\n]", ran.stdout + ran.stderr):
        assert "##[" not in line
        if command := re.match(r"\s*::(\S+?)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (command[2] or "").split(",") if pair)
            found.append((command[1], {k: unquote(v) for k, v in pairs}, unquote(command[3])))
    return found


@pytest.fixture
def github(tmp_path):
    (tmp_path / ".git").mkdir()

    def call(files, *arguments, cwd="."):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return run(*arguments, "--format", "github", cwd=tmp_path / cwd)

    return call


def test_a_file_is_named_from_the_root_of_the_repository(github):
    ran = github({"blog/a,b%20.md": f"\n{OLD}\n"}, "fix", ".", "--check", cwd="blog")
    [(level, properties, message)] = commands_in(ran)
    assert (ran.status, level) == (1, "error")
    assert properties == {"file": "blog/a,b%20.md", "line": "2", "title": "compiler-links legacy"}
    assert message.startswith(f"blog/a,b%20.md:2: {OLD}")


def test_what_needs_no_more_work_is_a_notice(github):
    page = "<title>Setup</title><h1>Setup</h1><p>How to set the thing up, step by step.</p>"
    files = {"a.md": OLD, "old/setup.html": page, "new/guide/setup.html": page}
    for arguments, status, level in [
        (("fix", "a.md"), 0, "notice"),
        (("diff", "old", "new"), 1, "error"),
        (("diff", "old", "new", "--write", "moves.txt"), 0, "notice"),
    ]:
        ran = github(files, *arguments)
        assert (ran.status, [name for name, *_ in commands_in(ran)]) == (status, [level])


def test_no_text_of_a_user_starts_a_command(github):
    link = "x%0A::stop-commands::t%0D##[error]y.html#%0A::add-mask::z%23%23[group]"
    ran = github({"site/index.html": f'<a href="{link}">'}, "check", "site")
    assert [name for name, *_ in commands_in(ran)] == ["error"]
    ran = github({"a.md": f"::add-mask::x\n{OLD}\n##[error]x\n"}, "fix", "a.md", "--diff")
    assert [name for name, *_ in commands_in(ran)] == ["error"]
    files = {f"v/{name}/index.html": "" for name in ("stable", "1.0", "##[error]x")}
    ran = github(files, "canonical", "v", "--base-url", "https://example.org/")
    assert "left alone: ##\\[error]x" in ran.stderr


@pytest.mark.parametrize("text", ["::a::", " \u2003::a::", ":::a::", "a\n::b::", "a ###[b] ##[c]"])
def test_a_plain_line_is_no_command(text):
    assert not re.search(r"^\s*::|##\[|[\r\n]", as_plain_line(text))


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("fault", [("--moves", "none\n::a::"), ("--no-such\n::a::##[b]",)])
def test_bad_input_and_bad_usage_are_annotations(github, name, fault):
    ran = github({}, name, *["nothing"] * (1 + (name == "diff")), *fault)
    assert (ran.status, [name for name, *_ in commands_in(ran)]) == (2, ["error"])


def test_each_fault_comes_before_any_repeat_and_the_last_line_counts_the_rest(github):
    files = {f"site/{number}.html": '<a href="footer.html">' for number in range(12)}
    ran = github(files | {"site/z.html": '<a href="rare.html">'}, "check", "site")
    assert "rare.html" in commands_in(ran)[1][2]
    assert "leave out 3 of 13 findings" in ran.stderr.splitlines()[-1]
