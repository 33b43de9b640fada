"""What every host's file has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from sphinx_compiler_links.publish.servers.rules import Rule, ServedSite


class LimitError(Exception):
    """The host cannot take this rule. The message follows the host's name."""


@dataclass
class Written:
    lines: list[str] = field(default_factory=list)
    # The old pages that got no rule, by cause.
    refused: dict[str, list[str]] = field(default_factory=dict)


class Host(ABC):
    """Writes one server's rules. `own` is what the user has in the same file."""

    name: ClassVar[str]
    file: ClassVar[str]
    # Whether our rules stand before the user's.
    goes_first: ClassVar[bool] = False

    def __init__(self, site: ServedSite, own: bytes) -> None:
        self.site = site

    @abstractmethod
    def lines(self, rule: Rule) -> list[str]:
        """Raises `LimitError`."""

    def write(self) -> Written:
        written = Written()
        for rule in self.site.rules():
            try:
                written.lines += self.lines(rule)
            except LimitError as error:
                written.refused.setdefault(f"{self.name} {error}", []).append(rule.page)
        return written


def within(limit: int, lines: list[str]) -> list[str]:
    """The same lines, unless one is too long. Raises `LimitError`."""
    if any(len(line.encode()) > limit for line in lines):
        raise LimitError(f"takes no rule longer than {limit:,} bytes")
    return lines


def quoted(text: str) -> str:
    """A string for nginx or Apache. No path holds a backslash or a control character."""
    return '"' + text.replace('"', '\\"') + '"'
