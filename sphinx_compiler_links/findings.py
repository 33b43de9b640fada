"""The one record behind warnings, command output and reports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

UNREADABLE = "unreadable"


class SourceLine(NamedTuple):
    """A file, and a line in it if that is known."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Finding:
    """Something to tell the user. `code` is a warning subtype or a command's code."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None
    link: str | None = None
    replacement: str | None = None
    confident: bool | None = None
    # Where in the sources to mend it, if `file` is a built page or there is none.
    source: SourceLine | None = None


class InputError(Exception):
    """Input that cannot be used. The message gives the cause and, where there is one, the cure."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line

    def finding(self, code: str = "invalid") -> Finding:
        return Finding(code, self.message, self.file, self.line)


def counted(number: int, noun: str) -> str:
    """`1 page`, `2,000 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
