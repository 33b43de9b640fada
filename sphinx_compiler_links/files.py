"""Reading within the size limit, and writing that leaves a file wholly old or wholly new."""

from __future__ import annotations

import codecs
import os
import secrets
import stat
from contextlib import suppress

from sphinx_compiler_links.findings import InputError

MAX_BYTES = 128 * 1024 * 1024
TOO_LARGE = "it is larger than the limit of 128 MiB"

# The mark of UTF-32 starts with that of UTF-16, so it comes first.
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

StrPath = str | os.PathLike[str]


def cause_of(error: OSError) -> str:
    """The system's words for an error, to follow a colon."""
    cause = error.strerror or str(error)
    return cause[:1].lower() + cause[1:]


def read_bytes(path: StrPath, *, limited: bool = True) -> bytes:
    """The content of a regular file, or an `InputError` that says why it cannot be had."""
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            cause = "it is a folder, not a file"
        elif not stat.S_ISREG(status.st_mode):
            cause = "it is not a regular file"
        elif limited and status.st_size > MAX_BYTES:
            cause = TOO_LARGE
        else:
            with open(path, "rb") as file:
                return file.read()
    except OSError as error:
        cause = cause_of(error)
    except ValueError:
        cause = "its name holds a character that no file name can"
    raise InputError(f"cannot read {os.fspath(path)}: {cause}", os.fspath(path))


def wide_encoding_of(raw: bytes) -> str | None:
    return next((name for mark, name in _WIDE_ENCODINGS.items() if raw.startswith(mark)), None)


def write_atomically(path: StrPath, content: bytes, temporary: str | None = None) -> None:
    """Replace `path` in one step, keeping its permissions. A symlink is replaced, not followed."""
    name = f".compiler-links-{secrets.token_hex(6)}.tmp"
    temporary = temporary or os.path.join(os.path.dirname(path), name)
    try:
        with open(temporary, "xb") as file:
            file.write(content)
        _copy_permissions(path, temporary)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def write_if_changed(path: StrPath, content: bytes) -> bool:
    """Like `write_atomically`, but a file that is already right keeps its time stamp."""
    with suppress(OSError):
        if os.stat(path).st_size == len(content):
            with open(path, "rb") as file:
                if file.read() == content:
                    return False
    write_atomically(path, content)
    return True


def _copy_permissions(source: StrPath, copy: str) -> None:
    try:
        status = os.lstat(source)
    except FileNotFoundError:
        return
    if not stat.S_ISREG(status.st_mode):
        return
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(copy, status.st_uid, status.st_gid)
    os.chmod(copy, stat.S_IMODE(status.st_mode))
