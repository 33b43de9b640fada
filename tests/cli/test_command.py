import os
import signal
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from sphinx_compiler_links import __version__
from sphinx_compiler_links.cli.main import COMMANDS, main
from support.command import COMMAND, run, run_process
from support.folder import OLD, Folder

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs terminals and signals")


@pytest.fixture
def posts(tmp_path):
    Folder(tmp_path).write("post.md", OLD)
    return tmp_path


def on_terminal(*arguments, cwd, **environment):
    """What a terminal receives, from both streams."""
    ours, theirs = os.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    process = subprocess.Popen(
        [*COMMAND, *arguments], cwd=cwd, env=environment, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    received = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while data := terminal.read(4096):
                received += data
        except OSError:  # Linux says so when the other side has closed.
            pass
    process.wait()
    return received.decode()


def test_version_and_entry_point():
    assert run_process("--version").stdout == f"compiler-links {__version__}\n"
    (script,) = entry_points(group="console_scripts", name="compiler-links")
    assert script.load() is main


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help_has_examples(name):
    ran = run(*name.split(), "--help")
    assert ran.status == 0
    assert f"compiler-links {name}" in ran.stdout.partition("\nexamples:")[2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["mend"], "invalid choice"),
        (["fix"], "PATH"),
        (["fix", ".", "--che"], "unrecognized"),
        (["fix", ".", "--preset", "numpy"], "choose from pytorch"),
        (["fix", ".", "--base-url", "example.org"], "not a URL"),
        (["fix", ".", "--moves", "missing.txt"], "cannot read missing.txt"),
    ],
)
def test_bad_usage_has_a_cause_and_status_2(posts, arguments, cause):
    ran = run(*arguments, cwd=posts)
    assert (ran.status, ran.stdout, cause in ran.stderr) == (2, "", True)


def test_bad_input_is_json_too(posts):
    Folder(posts).write("moves.txt", "a b\na c\n")
    ran = Folder(posts).fix(".", "--moves", "moves.txt")
    assert [(found["code"], found["line"]) for found in ran.findings] == [("conflict", 2)]


def test_paths_may_follow_options(posts):
    assert len(Folder(posts).fix(".", "--check", "post.md").findings) == 1
    Folder(posts).write("-a.md", OLD)
    assert Folder(posts).run("fix", "--", "-a.md").stdout.startswith("-a.md:1: fixed: ")


def test_no_command_imports_sphinx():
    code = (
        "import importlib, sys; from sphinx_compiler_links.cli.main import COMMANDS\n"
        "for name in COMMANDS: importlib.import_module(f'sphinx_compiler_links.cli.{name}')\n"
        "print([name for name in sys.modules if name.partition('.')[0] in {'sphinx', 'rich'}])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_summary_comes_last_in_a_log_of_both_streams(posts):
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    log = subprocess.check_output(
        [*COMMAND, "fix", "."], cwd=posts, env=environment, stderr=subprocess.STDOUT, text=True
    )
    assert log.splitlines()[1:] == ["Changed 1 link in 1 of 1 file."]


def test_a_pipe_gets_neither_colour_nor_progress(posts):
    ran = run_process("fix", ".", "--check", cwd=posts)
    assert ran.stdout.startswith("post.md:1: legacy: https://")
    assert ran.stderr == "Would change 1 link in 1 of 1 file.\n"


@posix_only
def test_a_terminal_gets_colour_and_progress(posts):
    shown = on_terminal("fix", ".", "--check", cwd=posts)
    assert "Mending links" in shown
    assert "\x1b[33mlegacy\x1b[0m" in shown
    assert "\x1b[31m-https://" in on_terminal("fix", ".", "--diff", cwd=posts)


@posix_only
@pytest.mark.parametrize("environment", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(posts, environment):
    shown = on_terminal("fix", ".", "--check", cwd=posts, **environment)
    assert "post.md:1: legacy: " in shown
    assert not any(f"\x1b[{colour}" in shown for colour in (*range(30, 39), *range(90, 98)))


@posix_only
def test_a_file_cannot_steer_the_terminal(posts):
    Folder(posts).write("a\x1b[2J.md", f"\x1b[2J {OLD}")
    for flag in ("--check", "--diff"):
        shown = on_terminal("fix", ".", flag, cwd=posts)
        assert ("\\x1b[2J" in shown, "\x1b[2J" in shown) == (True, False)


@posix_only
def test_ctrl_c_ends_quietly(posts):
    # More output than a pipe holds, so the command is still running when the signal comes.
    Folder(posts).write("post.md", f"{OLD}\n" * 5000)
    with subprocess.Popen(
        [*COMMAND, "fix", ".", "--check"],
        cwd=posts,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors) == (130, b"")


@posix_only
@pytest.mark.parametrize("arguments", [["fix", "."], ["fix", ".", "--diff"], ["--help"]])
def test_a_closed_pipe_ends_quietly(posts, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=posts, env=environment, stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_that_cannot_be_written_gets_a_message(posts):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*COMMAND, "fix", ".", "--check"], cwd=posts, stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (2, b"error: no space left on device\n")


def test_a_narrow_encoding_does_not_stop_the_output(posts):
    Folder(posts).write("日本.md", OLD)
    ran = run_process("fix", ".", "--check", cwd=posts, env={"PYTHONIOENCODING": "ascii"})
    assert "\\u65e5\\u672c.md:1" in ran.stdout
