"""What `fix` and `canonical` share: editing a user's file in place, in its own encoding."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sphinx_compiler_links.files import cause_of, wide_encoding_of, write_atomically
from sphinx_compiler_links.findings import Finding

FIXED, UNCERTAIN, UNREADABLE, UNWRITABLE = "fixed", "uncertain", "unreadable", "unwritable"


@dataclass(frozen=True)
class Text:
    """A file's content with ASCII as ASCII. Only UTF-16 and UTF-32 need converting for that."""

    content: bytes
    wide_encoding: str | None = None

    @classmethod
    def of(cls, raw: bytes) -> Text:
        encoding = wide_encoding_of(raw)
        if encoding is None:
            return cls(raw)
        try:
            return cls(raw.decode(encoding).encode(), encoding)
        except UnicodeError:
            return cls(raw)

    @property
    def is_binary(self) -> bool:
        # A PDF may have no zero byte, yet it counts its bytes.
        return b"\0" in self.content or self.content.startswith(b"%PDF-")

    def encoded(self, content: bytes) -> bytes:
        """New content, as this file stores it."""
        return content.decode().encode(self.wide_encoding) if self.wide_encoding else content


@dataclass(frozen=True)
class Rewrite:
    """The result for one file. `mended` says what `new` changes, and `left` what it does not."""

    file: str
    old: Text = Text(b"")
    new: bytes = b""
    mended: tuple[Finding, ...] = ()
    left: tuple[Finding, ...] = ()


def unreadable(file: str, message: str) -> Rewrite:
    return Rewrite(file, left=(Finding(UNREADABLE, message, file),))


def save(rewrite: Rewrite) -> list[Finding]:
    """Write the file, through a symlink if it is one, and say what came of it."""
    if not rewrite.mended:
        return []
    try:
        write_atomically(os.path.realpath(rewrite.file), rewrite.old.encoded(rewrite.new))
    except OSError as error:
        message = f"cannot write {rewrite.file}: {cause_of(error)}; it is unchanged"
        return [Finding(UNWRITABLE, message, rewrite.file)]
    return [replace(finding, code=FIXED) for finding in rewrite.mended]


def line_numbers(content: bytes, positions: Iterable[int]) -> Iterator[int]:
    """The line of each position, in one pass. The positions must rise."""
    newline = b"\n" if b"\n" in content else b"\r"
    line, counted_to = 1, 0
    for position in positions:
        line += content.count(newline, counted_to, position)
        counted_to = position
        yield line
