"""Where a visitor ends, through redirect pages and anchor forwarding."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import unquote

from sphinx_compiler_links.site.jump import FRAGMENT, MAX_HOPS, Jump
from sphinx_compiler_links.tasks.check.addresses import Addresses, Outside, name_of, split_link
from sphinx_compiler_links.tasks.check.host import Host
from sphinx_compiler_links.tasks.check.page import Page


class Fault(Enum):
    NO_FILE = auto()
    NO_ANCHOR = auto()
    ABOVE = auto()
    LOOP = auto()
    TOO_LONG = auto()


@dataclass
class Visit:
    """`path` and `fragment` say where it has got to. The fragment is as a URL has it."""

    path: str
    fragment: str
    file: str | None = None
    page: Page | None = None
    fault: Fault | None = None
    # The redirect's URL, if the visit left the folder by it.
    left_by: str | None = None
    # The files that sent the visitor on, each with the fragment that it got.
    route: list[tuple[str, str]] = field(default_factory=list)
    # Of those hops, the ones that only led out of an alias folder.
    alias_hops: int = 0
    # A fragment that a redirect did not pass on.
    dropped: str = ""

    @property
    def redirects(self) -> int:
        return len(self.route) - self.alias_hops

    @property
    def end(self) -> str:
        return self.left_by or name_of(self.path, self.fragment)


class Visitor:
    """`aliases` are the folders of redirect pages that stand for another version."""

    def __init__(self, host: Host, addresses: Addresses, aliases: Collection[str]) -> None:
        self._host = host
        self._addresses = addresses
        self._aliases = aliases

    def visit(self, path: str, fragment: str = "") -> Visit:
        visit = Visit(path, fragment)
        while not visit.fault and not visit.left_by and self._step(visit):
            pass
        # The link is still meant to reach its anchor, even if a redirect has dropped it.
        wanted = visit.dropped or visit.fragment
        if visit.page and not visit.fault and not visit.left_by:
            missing = [name for name in (wanted, visit.fragment) if not visit.page.has(name)]
            visit.fragment = (missing or [wanted])[0]
            visit.fault = Fault.NO_ANCHOR if missing else None
        return visit

    def _step(self, visit: Visit) -> bool:
        """Opens the visit's path, and returns whether the page there sends it on."""
        file = visit.file = self._host.file_at(visit.path)
        page = visit.page = self._host.page(file) if file else None
        if file is None:
            visit.fault = Fault.NO_FILE
            return False
        if not page or not page.jump or (page.jump.is_live and page.has(visit.fragment)):
            return False
        url = page.jump.url_for(visit.fragment)
        if url is None:
            return False
        if (file, visit.fragment) in visit.route:
            visit.fault = Fault.LOOP
        elif len(visit.route) == MAX_HOPS:
            visit.fault = Fault.TOO_LONG
        else:
            visit.route.append((file, visit.fragment))
            if visit.fragment and not _passes_on(page.jump, visit.fragment):
                visit.dropped = visit.dropped or visit.fragment
            self._go(visit, file, url, page.base)
        return True

    def _go(self, visit: Visit, file: str, url: str, base: str | None) -> None:
        address, visit.fragment = split_link(url, base)
        path = self._addresses.path_of(address, file)
        if isinstance(path, Outside):
            visit.left_by, visit.file, visit.page = url, None, None
            visit.fault = Fault.ABOVE if path is Outside.ABOVE else None
            return
        visit.path = path
        folder = file.partition("/")[0]
        if folder in self._aliases and folder != path.partition("/")[0]:
            visit.alias_hops += 1


def _passes_on(jump: Jump, fragment: str) -> bool:
    return unquote(fragment) in jump.sections or FRAGMENT in (jump.other or "")
