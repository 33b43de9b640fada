"""The real `compiler-links` command, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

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


def run(*arguments, cwd=None, env=None):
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
