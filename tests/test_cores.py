"""Workers change nothing but the time, however they are started and whatever becomes of them."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from sphinx_compiler_links import cores
from support.folder import NEW, OLD, Folder
from support.prose import page, prose, redirect, section
from support.workers import FAULTY_ITEM, ITEMS

METHODS = [
    m for m in multiprocessing.get_all_start_methods() if m != "fork" or sys.platform == "linux"
]
SQUARES = [str(number * number) for number in range(ITEMS)]
BASE = "https://docs.example.org/"
PAGES = 24

each_method = pytest.mark.parametrize("method", METHODS)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes as files")


@contextmanager
def started(*arguments, cwd=None):
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    process = subprocess.Popen(
        [sys.executable, "-m", "support.workers", *arguments],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
        preexec_fn=_hear_ctrl_c if os.name == "posix" else None,
    )
    with process:
        try:
            yield process
        except BaseException:
            process.kill()
            with suppress(ProcessLookupError, AttributeError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def _hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def ended(process):
    """Workers share the pipes, so those end only when no worker is left."""
    out, errors = process.communicate(timeout=120)
    *errors, from_workers = errors.splitlines()
    return (process.returncode, out.splitlines(), errors), int(from_workers)


def finished(*arguments, cwd=None):
    with started(*arguments, cwd=cwd) as process:
        return ended(process)


def write_build(folder, name, *, is_new=False):
    folder.write(f"{name}/.buildinfo", "")
    folder.write(f"{name}/index.html", "<!DOCTYPE html>" + page("Home"))
    folder.write(f"{name}/old.html", redirect("p1.html"))
    for n in range(PAGES):
        links = [
            f"p{PAGES - n}.html#topic-{n}",
            "old.html",
            f"gone{n % 3}.html",
            "#here",
            "/top",
            OLD,
        ]
        body = (
            section(f"Topic {n}", prose(f"topic {n}")),
            *(f'<a href="{a}">a</a>\n' for a in links),
        )
        file = f"moved/m{n}" if is_new and n % 4 == 0 else f"p{n}"
        head = f"<!DOCTYPE html><head><title>{n}</title></head>"
        folder.write(f"{name}/{file}.html", head + page(f"Page {n}", *body))


def write_inputs(folder):
    write_build(folder, "site/1.0")
    write_build(folder, "site/stable", is_new=True)
    write_build(folder, "faulty")
    with folder.write("faulty/p7.html", "").open("wb") as file:
        file.truncate(129 * 2**20 if sys.platform == "linux" else 0)
    folder.write("moves.txt", "old/* new/*\ngone0 p2\n")
    folder.write("docs/conf.py", "")
    folder.write("docs/index.rst", "Home\n====\n\n.. toctree::\n\n   old/0\n   old/1\n")
    for n in range(PAGES):
        folder.write(
            f"docs/new/{n}.md", f"# Page {n}\n\n[a](../old/{n}.md) {{doc}}`/old/3` {OLD}\n"
        )
        folder.write(f"docs/r{n}.rst", f"R\n=\n\n:doc:`old/{n}`\n\n.. toctree::\n\n   old/{n}\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "sign"),
    [
        ("check site", "broken_anchor"),
        (f"check faulty --base-url {BASE} --moves moves.txt --format json", "the moves lead to"),
        ("fix docs site", NEW),
        ("fix docs --root docs --moves moves.txt", "old/5 -> new/5"),
        ("fix site/1.0 --root site/1.0 --moves moves.txt --diff", 'href="p2.html"'),
        ("diff site/1.0 site/stable --write found.txt", "moved/m8"),
    ],
)
def test_a_command_does_the_same_with_workers(tmp_path, command, sign):
    def outcome(method):
        folder = Folder(tmp_path / "work")
        write_inputs(folder)
        said, from_workers = finished(method, "command", *command.split(), cwd=folder.path)
        shutil.rmtree(folder.path / "faulty")
        files = folder.snapshot()
        shutil.rmtree(folder.path)
        assert from_workers >= PAGES - 2 if method != "none" else from_workers == 0
        return said, files

    (_, lines, _), _ = alone = outcome("none")
    assert sign in "\n".join(lines)
    for method in METHODS:
        assert outcome(method) == alone


@pytest.mark.slow
@each_method
@pytest.mark.parametrize("fault", ["dies", pytest.param("dies while it answers", marks=posix_only)])
def test_the_work_of_a_dead_worker_is_done_all_the_same(method, fault):
    said, from_workers = finished(method, fault)
    assert said == (0, SQUARES, [])
    assert from_workers < FAULTY_ITEM


@pytest.mark.slow
@each_method
def test_bad_input_comes_in_its_turn(method):
    said, from_workers = finished(method, "bad input")
    assert said == (0, [*SQUARES[:FAULTY_ITEM], f"numbers.txt {FAULTY_ITEM} no square"], [])
    assert from_workers > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "fault"),
    [
        *((method, "no semaphores") for method in METHODS),
        *((method, "no second process") for method in METHODS if method == "fork"),
        ("spawn", "cannot be sent"),
    ],
)
def test_no_pool_is_needed(method, fault):
    assert finished(method, fault) == ((0, SQUARES, []), 0)


@pytest.mark.slow
@each_method
def test_a_worker_can_parse_as_deep_as_the_command(method):
    (_, depths, _), from_workers = finished(method, "stack")
    assert from_workers > 0
    assert len(set(depths)) == 1


@pytest.mark.slow
@posix_only
@each_method
def test_ctrl_c_stops_busy_workers_quietly(method):
    with started(method, "takes for ever") as process:
        assert any("stuck" in line for line in process.stdout)
        os.killpg(process.pid, signal.SIGINT)
        (status, _, errors), _ = ended(process)
    assert (status, errors) == (130, [])


@pytest.mark.slow
@posix_only
@each_method
def test_no_worker_outlives_a_killed_command(method):
    with started(method, "takes for ever") as process:
        assert any("stuck" in line for line in process.stdout)
        process.kill()
        assert "Traceback" not in process.communicate(timeout=60)[1]


def test_little_work_starts_no_worker(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 8)
    with cores.all_cores() as spread:
        assert set(spread(lambda _: os.getpid(), range(50))) == {os.getpid()}


def test_a_process_with_a_second_thread_is_not_forked():
    over = threading.Event()
    thread = threading.Thread(target=over.wait)
    thread.start()
    method = cores._start_method()
    over.set()
    thread.join()
    assert method != "fork"


@pytest.mark.parametrize(("quota", "expected"), [("150000 100000", 2), ("max 100000", 8), ("", 8)])
def test_a_containers_quota_counts(tmp_path, monkeypatch, quota, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8, raising=False)
    assert cores.usable_cores() == expected
