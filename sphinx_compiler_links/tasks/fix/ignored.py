"""What git ignores. Git itself knows best; where it cannot say, `.gitignore` files are read."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress

from sphinx_compiler_links.files import read_bytes
from sphinx_compiler_links.findings import InputError

# A git hook sets these, and they would point git at the hook's repository, not the folder's.
_HOOK_VARIABLES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"})

# For an absolute path, which ends in a separator if it is a folder. None: no pattern matches.
_Rule = Callable[[str], bool | None]


class Ignored:
    """The rules in force in one folder."""

    def __init__(self, rules: tuple[_Rule, ...] = (), *, reads_files: bool = False) -> None:
        self._rules = rules
        self._reads_files = reads_files

    @classmethod
    def at(cls, folder: str) -> Ignored:
        """For a folder that the user named. If it is ignored itself, they want all of it."""
        folder = os.path.abspath(folder)
        is_ignored = _git(folder, "check-ignore", "--quiet", ".")
        if is_ignored and is_ignored.returncode == 0:
            return cls()
        flags = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        listed = is_ignored and _git(folder, "ls-files", *flags)
        if listed:
            names = os.fsdecode(listed.stdout).replace("/", os.sep).split("\0")
            return cls((frozenset(os.path.join(folder, name) for name in names).__contains__,))
        above = cls(_rules_above(folder))
        if above.match(folder, is_folder=True):
            return cls()
        return cls((*_rules_in(folder), *above._rules), reads_files=True)

    def below(self, folder: str) -> Ignored:
        """The rules in a subfolder, which may be a repository of its own."""
        if os.path.lexists(os.path.join(folder, ".git")):
            return Ignored.at(folder)
        if not self._reads_files:
            return self
        return Ignored((*_rules_in(os.path.abspath(folder)), *self._rules), reads_files=True)

    def match(self, path: str, *, is_folder: bool) -> bool:
        path = os.path.abspath(path) + (os.sep if is_folder else "")
        verdicts = (rule(path) for rule in self._rules)
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _git(folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes] | None:
    """None if there is no git, or no repository that it accepts."""
    environment = {key: value for key, value in os.environ.items() if key not in _HOOK_VARIABLES}
    # A repository's own settings could name a program to run as the monitor.
    command = ["git", "-C", folder, "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return None
    return done if done.returncode in {0, 1} else None


def _rules_above(folder: str) -> tuple[_Rule, ...]:
    """Up to the top of the repository, nearest first. None count outside a repository."""
    parents = []
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ()
        folder = os.path.dirname(folder)
        parents.append(folder)
    return tuple(rule for parent in parents for rule in _rules_in(parent))


def _rules_in(folder: str) -> tuple[_Rule, ...]:
    try:
        lines = read_bytes(os.path.join(folder, ".gitignore")).decode("utf-8-sig", "replace")
    except InputError:
        return ()
    from pathspec import GitIgnoreSpec

    sound = []
    for line in lines.splitlines():
        with suppress(ValueError):  # Git passes over a faulty pattern too.
            GitIgnoreSpec.from_lines([line])
            sound.append(line)
    spec, start = GitIgnoreSpec.from_lines(sound), len(os.path.join(folder, ""))
    return (lambda path: spec.check_file(path[start:]).include,)
