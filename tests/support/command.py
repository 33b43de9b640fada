"""The `compiler-links` command: in this process, or in its own where that is the point."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass

from sphinx_compiler_links.cli.main import main
from support.project import PROCESSES

COMMAND = [sys.executable, "-m", "sphinx_compiler_links"]


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def findings(self):
        """Needs `--format json`."""
        return json.loads(self.stdout)["findings"]


def run(*arguments, cwd=None):
    out, error = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
    before = os.getcwd()
    os.chdir(cwd or before)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(error):
            status = main(list(map(str, arguments)))
    except SystemExit as stop:
        status = stop.code
    finally:
        os.chdir(before)
    texts = (stream.detach().getvalue().decode(errors="replace") for stream in (out, error))
    return Ran(status, *texts)


def run_process(*arguments, cwd=None, env=None):
    """It must never end in a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONUTF8": "1", **(env or {})},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def _run_prepared(prepare, arguments, cwd, results):
    prepare()
    results.put(run(*arguments, cwd=cwd))


def run_prepared(prepare, *arguments, cwd):
    """In a process of its own, after `prepare`. It must end by itself, or be killed."""
    results = PROCESSES.SimpleQueue()
    process = PROCESSES.Process(target=_run_prepared, args=(prepare, arguments, cwd, results))
    process.start()
    process.join()
    assert process.exitcode <= 0, "it ended in a traceback"
    return Ran(process.exitcode, "", "") if process.exitcode else results.get()
