"""Our rules as a marked block, in a file that may also hold the user's."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sphinx_compiler_links.files import Text, line_numbers
from sphinx_compiler_links.findings import InputError

_BEGIN = b"# BEGIN sphinx-compiler-links: each build writes this block anew\n"
_BEGIN_AT_TOP = b"# BEGIN sphinx-compiler-links: `compiler-links versions` writes this block anew\n"
_END = b"# END sphinx-compiler-links\n"
# As git or an editor may have left those lines.
_MARKER = re.compile(rb"# +(BEGIN|END) +sphinx-compiler-links\b[^\r\n]*(\r\n?|\n|)")
_PADDING = " \t\ufeff".encode()


def with_block(own: bytes, lines: list[str], *, first: bool, is_copy: bool) -> bytes:
    """`is_copy`: the user keeps `own` elsewhere, so it may go when its original does."""
    rules = "".join(f"{line}\n" for line in lines).encode()
    block = _BEGIN + (_copy_mark(_words(own)) + b"\n" if is_copy else b"") + rules + _END
    if first or not own:
        mark = Text.of(own).mark
        return mark + block + own[len(mark) :]
    return own + b"\n" + block


def with_top_block(before: bytes, lines: bytes, after: bytes) -> bytes:
    """For the file above several versions."""
    block = _BEGIN_AT_TOP + lines + _END
    return before + b"\n" + block if before and not after else before + block + after


def blocks_of_builds(content: bytes) -> set[bytes]:
    """For `without_blocks`. Raises `InputError`."""
    return {block for block in blocks_in(content) if not block.startswith(_words(_BEGIN_AT_TOP))}


def outside_blocks(content: bytes) -> bytes:
    """The user's part, also if it is a copy. Raises `InputError`."""
    text = Text.of(content).content
    for start, end, _ in reversed(list(_blocks(text))):
        text = text[:start] + text[end:]
    return text


@contextmanager
def left_alone(path: str) -> Iterator[None]:
    """Adds the file and the cure to an error about a block."""
    try:
        yield
    except InputError as error:
        cause = f"{path}:{error.line}: {error.message}, so the file is left alone"
        raise InputError(f"{cause}; delete that block, or the file") from None


def has_block(content: bytes) -> bool:
    return any(_markers(Text.of(content).content))


def blocks_in(content: bytes) -> set[bytes]:
    """For `without_blocks`. Raises `InputError`."""
    text = Text.of(content).content
    return {_words(text[start:end]) for start, end, _ in _blocks(text)}


def without_blocks(content: bytes, others: Collection[bytes]) -> bytes:
    """What `with_block` was given, unless that was a copy and nobody has changed it since.

    The blocks of `others` stay: they were joined to this file. Raises `InputError`.
    """
    text = Text.of(content)
    own, ours = text.content, b""
    for start, end, newline in reversed(list(_blocks(own))):
        block = own[start:end]
        if not (others and _words(block) in others):
            is_last = not own[end:].strip()
            own = own[:start].removesuffix(newline) if is_last else own[:start] + own[end:]
            ours += block
    if not ours:
        return content
    # Servers read no UTF-16, which is what some editors save.
    own = text.mark + own if text.mark == "\ufeff".encode() else own
    # The first release took the checksum of the bytes as they were.
    spellings = _words(own), own, Text.of(own).content.replace(b"\r\n", b"\n")
    return own if _words(own) and not any(_copy_mark(s) in ours for s in spellings) else b""


def _markers(content: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Each with the start of its line."""
    for found in _MARKER.finditer(content):
        start = found.start()
        while start and content[start - 1] in _PADDING:
            start -= 1
        if not start or content[start - 1] in b"\r\n":
            yield start, found


def _blocks(content: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The start and the end of each, and how its lines end."""
    markers = _markers(content)
    for start, begin in markers:
        _, end = next(markers, (0, None))
        if begin[1] != b"BEGIN" or end is None or end[1] != b"END":
            line = next(line_numbers(content, [start]))
            raise InputError(f"the {begin[1].decode()} comment has lost its partner", None, line)
        yield start, end.end(), begin[2]


def _words(content: bytes) -> bytes:
    """The same whatever an editor does to line ends and blanks."""
    return b" ".join(Text.of(content).content.split())


def _copy_mark(own: bytes) -> bytes:
    return b"# The rest of this file is from html_extra_path (CRC-32 %08x)." % zlib.crc32(own)
