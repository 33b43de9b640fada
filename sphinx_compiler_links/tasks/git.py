"""Running git so that it only reads."""

from __future__ import annotations

import os
import subprocess

from sphinx_compiler_links.files import cause_of
from sphinx_compiler_links.findings import InputError

# A git hook sets these, and they would point git at the hook's repository, not the folder's.
_HOOK_VARIABLES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"})
# With no protocol allowed, a partial clone cannot fetch what it lacks.
_READ_ONLY = {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}


class Git:
    def __init__(self, folder: str) -> None:
        # A repository's own settings could name a program to run as the monitor.
        self._command = ["git", "--literal-pathspecs", "-C", folder, "-c", "core.fsmonitor="]

    def start(self, *arguments: str, stderr: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        """Raises `InputError`."""
        kept = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
        try:
            return subprocess.Popen(
                [*self._command, *arguments],
                env=kept | _READ_ONLY,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            raise InputError(f"cannot run git: {cause_of(error)}; install it") from None

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Its output. Raises `InputError`, with git's own words."""
        with self.start(*arguments, stderr=subprocess.PIPE) as process:
            output, errors = process.communicate(stdin)
        if process.returncode:
            words = " ".join(errors.decode(errors="replace").split()).removeprefix("fatal: ")
            raise InputError(f"git {arguments[0]} failed: {words}")
        return output
