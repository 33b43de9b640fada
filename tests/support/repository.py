"""A real git repository with docs in it."""

import os
import subprocess
from pathlib import Path

from support import programs, system
from support.command import run
from support.prose import prose

ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")},
}


def git(folder, *arguments, stdin=None):
    command = [programs.require("git"), "-C", folder, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ENVIRONMENT, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode().strip()


def rst(title, subject=None, **sections):
    """A page about `subject`. Each keyword is a heading, with `_` for a space, and its subject."""
    parts = [(title, "=", subject or title), *((h, "-", s) for h, s in sections.items())]
    return "".join(
        f"{heading.replace('_', ' ')}\n{sign * len(heading)}\n\n{prose(about)}\n\n"
        for heading, sign, about in parts
    )


def myst(title, subject=None, **sections):
    parts = [(title, "#", subject or title), *((h, "##", s) for h, s in sections.items())]
    return "".join(
        f"{sign} {h.replace('_', ' ')}\n\n{prose(about)}\n\n" for h, sign, about in parts
    )


class Repository:
    """Names of files start at `docs`, the folder of the sources."""

    def __init__(self, root, docs="docs"):
        self.root, self.docs = Path(root), docs
        self.root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--initial-branch=main")

    def git(self, *arguments):
        return git(self.root, *arguments)

    def write(self, files):
        """None deletes a file."""
        for name, content in files.items():
            path = Path(os.path.normpath(system.storable(self.root / self.docs, name)))
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def move(self, old, new):
        return self.write({new: (self.root / self.docs / old).read_bytes(), old: None})

    def commit(self, files=None):
        self.write(files or {}).git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self

    def history(self, *flags):
        return run("history", self.docs, *flags, cwd=self.root)

    def losses(self, *flags):
        """Each lost name with its replacement, and a `?` after that unless it is confident."""
        ran = self.history(*flags, "--format", "json")
        assert ran.status in (0, 1), ran.stdout + ran.stderr
        return {
            row["link"]: f"{row['replacement']}{'' if row['confident'] else '?'}"
            for row in ran.findings
        }
