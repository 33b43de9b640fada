"""What the commands that write share: editing a user's file in place, in its own encoding."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from sphinx_compiler_links.files import IF_LOCKED, Text, cause_of, write_atomically
from sphinx_compiler_links.findings import UNREADABLE, Finding, InputError

FIXED, UNCERTAIN, UNWRITABLE = "fixed", "uncertain", "unwritable"
MISSING, STALE, SERVER_LIMIT = "missing", "stale", "server_limit"

_EMPTY = Text(b"")


@dataclass(frozen=True)
class Rewrite:
    """The result for one file. `mended` says what `new` changes, and `left` what it does not."""

    file: str
    old: Text = _EMPTY
    new: bytes = b""
    mended: tuple[Finding, ...] = ()
    left: tuple[Finding, ...] = ()


def unreadable(file: str, message: str) -> Rewrite:
    return Rewrite(file, left=(Finding(UNREADABLE, message, file),))


def unwritable(file: str, error: OSError | InputError) -> Finding:
    if isinstance(error, InputError):
        return Finding(UNWRITABLE, f"cannot write {file}: {error.message}", file)
    cure = f", so {IF_LOCKED}, and run this again" if isinstance(error, PermissionError) else ""
    message = f"cannot write {file}: {cause_of(error)}; it is unchanged{cure}"
    return Finding(UNWRITABLE, message, file)


def save(rewrite: Rewrite) -> list[Finding]:
    """Write the file, through a symlink if it is one, and say what came of it."""
    if not rewrite.mended:
        return []
    try:
        write_atomically(os.path.realpath(rewrite.file), rewrite.old.stored(rewrite.new))
    except OSError as error:
        return [unwritable(rewrite.file, error)]
    return [replace(finding, code=FIXED) for finding in rewrite.mended]
