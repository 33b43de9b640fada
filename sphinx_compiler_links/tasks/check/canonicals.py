"""A canonical link must name a real page that is its own canonical."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from sphinx_compiler_links.tasks.check.addresses import (
    Addresses,
    Better,
    Outside,
    name_of,
    split_link,
)
from sphinx_compiler_links.tasks.check.host import Host
from sphinx_compiler_links.tasks.check.page import Page
from sphinx_compiler_links.tasks.check.verdict import (
    BAD_CANONICAL,
    REDIRECTED,
    Verdict,
    end_of,
    failure_of,
)
from sphinx_compiler_links.tasks.check.visit import Fault, Visit, Visitor


class Canonicals:
    """`aliases` maps each folder of redirect pages to the version that it stands for."""

    def __init__(
        self, host: Host, addresses: Addresses, visitor: Visitor, aliases: Mapping[str, str]
    ) -> None:
        self._host = host
        self._addresses = addresses
        self._visitor = visitor
        self._aliases_to_note = dict(aliases)

    def check(self, file: str, page: Page) -> Iterator[tuple[int, str, Verdict]]:
        """Each verdict comes with the line and the link that it is about."""
        line, link = page.canonicals[0]
        for other_line, other in page.canonicals[1:]:
            if other != link:
                message = f"{file} has more than one canonical link, and they differ"
                yield other_line, other, Verdict(BAD_CANONICAL, file, message)
        address, _ = split_link(link, page.base)
        path = self._addresses.path_of(address, file)
        if isinstance(path, Outside):
            return
        visit = self._visitor.visit(path)
        cause, better = self._fault(address, path, visit, page)
        folder = path.partition("/")[0]
        if cause:
            message = f"the canonical {name_of(path)} {cause}"
            yield line, link, Verdict(BAD_CANONICAL, name_of(path), message, better)
        elif version := self._aliases_to_note.pop(folder, None):
            message = (
                f"canonical links name {folder}/, an alias folder that redirects to {version}/; "
                "this is the first of them"
            )
            yield line, link, Verdict(REDIRECTED, f"{folder}/", message)

    def _fault(
        self, address: str, path: str, visit: Visit, source: Page
    ) -> tuple[str | None, Better | None]:
        if visit.fault not in {None, Fault.NO_ANCHOR}:
            return failure_of(visit), None
        if source.is_redirect:
            return None, None  # It repeats its target, which is checked as a redirect.
        if visit.redirects:
            better = end_of(visit)._replace(fragment="")
            return f"is a redirect to {better}", better
        if visit.page and visit.page.is_redirect:
            return "is a redirect page", None
        if self._addresses.is_legacy(address):
            return "has a legacy base URL", Better(path)
        if onward := self._next_on_chain(path, visit):
            return f"starts a chain: its own canonical is {onward}", onward
        return None, None

    def _next_on_chain(self, path: str, visit: Visit) -> Better | None:
        if not visit.file or not visit.page or not visit.page.canonicals:
            return None
        address, _ = split_link(visit.page.canonicals[0][1], visit.page.base)
        onward = self._addresses.path_of(address, visit.file)
        if isinstance(onward, Outside):
            # With no base URL, an absolute one may well be the page's own.
            return Better(address, is_external=True) if self._addresses.base else None
        is_own = self._host.file_at(onward) in {visit.file, self._host.file_at(path)}
        return None if is_own else Better(onward)
