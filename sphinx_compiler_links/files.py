"""Reading within the size limit, text in its own encoding, and writing that is never half done."""

from __future__ import annotations

import hashlib
import os
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from sphinx_compiler_links.findings import InputError

MAX_BYTES = 128 * 1024 * 1024
TOO_LARGE = "it is larger than the limit of 128 MiB"
# Windows refuses to change a file that another program has open.
IF_LOCKED = "close any program that has it open, or allow writing"

_TEMPORARY = ".compiler-links-%s.tmp"
# The mark of UTF-32 starts with that of UTF-16, so it comes first.
_MARKED_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
_MARKS = {"\ufeff".encode(encoding): encoding for encoding in _MARKED_ENCODINGS}

StrPath = str | os.PathLike[str]


def cause_of(error: OSError) -> str:
    """The system's words for an error, to follow a colon."""
    cause = error.strerror or str(error)
    return cause[:1].lower() + cause[1:]


def unreadable_folder(path: str, error: OSError) -> InputError:
    return InputError(f"cannot read the folder {path}: {cause_of(error)}", path)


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


class Text(NamedTuple):
    """A file's content without its byte order mark, and with ASCII as ASCII.

    UTF-16 and UTF-32 become UTF-8. Any other bytes stay, so an edit need not know their encoding.
    """

    content: bytes
    mark: bytes = b""

    @classmethod
    def of(cls, raw: bytes) -> Text:
        mark = next(filter(raw.startswith, _MARKS), b"")
        try:
            return cls(_recoded(raw[len(mark) :], _MARKS.get(mark, "utf-8"), "utf-8"), mark)
        except UnicodeError:
            return cls(raw)

    @property
    def is_binary(self) -> bool:
        # A PDF may have no zero byte, yet it counts its bytes.
        return b"\0" in self.content or self.content.startswith(b"%PDF-")

    def stored(self, content: bytes) -> bytes:
        """New content, as this file stores it."""
        return self.mark + _recoded(content, "utf-8", _MARKS.get(self.mark, "utf-8"))


def _recoded(content: bytes, source: str, target: str) -> bytes:
    return content if source == target else content.decode(source).encode(target)


def decode(raw: bytes, file: str) -> str:
    """The text of a file whose encoding must not be guessed. Raises `InputError`."""
    text = Text.of(raw)
    if text.is_binary:
        cause, line = "it is a binary file, or UTF-16 with no byte order mark", 1
    else:
        try:
            return text.content.decode()
        except UnicodeDecodeError as error:
            byte = text.content[error.start]
            cause = f"byte 0x{byte:02x} is not UTF-8, and its encoding would have to be guessed"
            line = next(line_numbers(text.content, [error.start]))
    raise InputError(f"cannot read {file}: {cause}; save it as UTF-8 text", file, line)


def line_numbers(content: bytes, positions: Iterable[int]) -> Iterator[int]:
    """The line of each position, in one pass. The positions must rise."""
    newline = b"\n" if b"\n" in content else b"\r"
    line, counted_to = 1, 0
    for position in positions:
        line += content.count(newline, counted_to, position)
        counted_to = position
        yield line


def walk_files(root: StrPath, skips: Callable[[str], bool] = lambda folder: False) -> Iterator[str]:
    """Files from `root`, with `/`, in a fixed order. Hidden and linked folders are left out."""
    for folder, subfolders, files in os.walk(root):
        prefix = os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        prefix = "" if prefix == "./" else prefix
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and not skips(prefix + name)
        )
        yield from (prefix + name for name in sorted(files))


def write_atomically(path: StrPath, content: bytes, temporary: str | None = None) -> None:
    """Replace `path` in one step, keeping its permissions. A symlink is replaced, not followed."""
    temporary = temporary or _temporary_for(path)
    try:
        with open(temporary, "xb") as file:
            file.write(content)
        _copy_permissions(path, temporary)
        os.replace(temporary, path)
    except BaseException:
        _discard(temporary)
        raise


def _temporary_for(path: StrPath) -> str:
    """A free path beside it. It is the same each time, so what a killed run left is cleared."""
    folder, name = os.path.split(path)
    temporary = os.path.join(
        folder, _TEMPORARY % hashlib.sha256(os.fsencode(name)).hexdigest()[:12]
    )
    with suppress(OSError):
        os.unlink(temporary)
    # A virus scanner may still hold the last one.
    is_free = not os.path.lexists(temporary)
    return temporary if is_free else os.path.join(folder, _TEMPORARY % secrets.token_hex(6))


def is_temporary(name: str) -> bool:
    """Whether a file of this name is from a `write_atomically` that has not finished."""
    return fnmatchcase(name, _TEMPORARY % "*")


def _discard(temporary: str) -> None:
    with suppress(OSError):
        try:
            os.unlink(temporary)
        except PermissionError:
            # Windows removes no read-only file, and this one has the permissions of its original.
            os.chmod(temporary, stat.S_IWRITE)
            os.unlink(temporary)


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
