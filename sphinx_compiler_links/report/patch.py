"""A file's change as a unified diff, byte for byte, so that `git apply` and `patch` take it."""

from __future__ import annotations

import difflib
import io
import itertools
import os
import re
from collections.abc import Iterator
from typing import Literal

_Opcode = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f\x7f"\\]')


class _Lines(difflib.SequenceMatcher[bytes]):
    """Pairs lines by position, since difflib's search is quadratic and links move no line."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._old, self._new = old, new

    def get_opcodes(self) -> list[_Opcode]:
        old, new = self._old, self._new
        if len(old) == len(new):
            opcodes: list[_Opcode] = []
            start = 0
            for same, run in itertools.groupby(a == b for a, b in zip(old, new, strict=True)):
                end = start + len(list(run))
                opcodes.append(("equal" if same else "replace", start, end, start, end))
                start = end
            return opcodes
        head = _common_lines(old, new)
        tail = _common_lines(old[head:][::-1], new[head:][::-1])
        old_end, new_end = len(old) - tail, len(new) - tail
        return [
            ("equal", 0, head, 0, head),
            ("replace", head, old_end, head, new_end),
            ("equal", old_end, len(old), new_end, len(new)),
        ]


def unified_diff(file: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """The diff's lines, each with its line end."""
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    yield b"--- %s\n" % (_name("a/", file) if before or os.path.exists(file) else b"/dev/null")
    yield b"+++ %s\n" % (_name("b/", file) if after else b"/dev/null")
    for hunk in _Lines(old, new).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        yield b"@@ -%s +%s @@\n" % (_range(first[1], last[2]), _range(first[3], last[4]))
        for kind, old_start, old_end, new_start, new_end in hunk:
            yield from _marked(b" " if kind == "equal" else b"-", old[old_start:old_end])
            if kind != "equal":
                yield from _marked(b"+", new[new_start:new_end])


def _common_lines(old: list[bytes], new: list[bytes]) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(bytes.__eq__, old, new)))


def _name(side: str, file: str) -> bytes:
    path, here = os.path.abspath(file), os.path.join(os.getcwd(), "")
    path = path.removeprefix(here) if path.startswith(here) else os.path.normpath(file)
    name = os.fsencode((path if os.path.isabs(path) else side + path).replace(os.sep, "/"))
    if _NEEDS_ESCAPE.search(name):
        return b'"%s"' % _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name + b"\t" if b" " in name else name


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + 1 if end > start else start, end - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        if line.endswith(b"\n"):
            yield mark + line
        else:
            yield mark + line + b"\n"
            yield b"\\ No newline at end of file\n"
