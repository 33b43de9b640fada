"""Lines that state a move, as in a list of redirects. Their old URL is there on purpose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import without_page_ending
from sphinx_compiler_links.moves.names import strip_suffix
from sphinx_compiler_links.tasks.fix.extent import readings
from sphinx_compiler_links.tasks.fix.spelling import plain

# Two links that are further apart only share a line because the file has no line breaks.
_NEARBY_BYTES = 400
_ADDRESS = re.compile(r"(?:https?:)?//", re.IGNORECASE)
_SEPARATOR = r"""[\s"',;:=>→-]+"""
# A rule's two halves may have a line each, as in JSON, TOML or YAML.
_KEY_OF_TARGET = re.compile(
    r"""(?:["']\s*:|["',]*\s*["']?(?:to|target|destination|new)\w*["']?\s*[:=])\s*["']?"""
)
_LAST_NAME = re.compile(
    rf"""{_SEPARATOR}(?P<name>[^\s"',;]+)["',;]*(?P<status>[ \t]+30\d!?)?(?:[ \t]+\#.*)?\s*$"""
)


class LineOfLink:
    """The text around a legacy link. `new_url` maps any URL."""

    def __init__(self, content: bytes, start: int, end: int, new_url: Callable[[str], str]) -> None:
        spans = (max(0, start - _NEARBY_BYTES), start), (start, end), (end, end + _NEARBY_BYTES)
        before, self._old, after = (plain(content[a:b].decode(errors="replace")) for a, b in spans)
        if key := _KEY_OF_TARGET.match(after):
            before, after = "", " " + after[key.end() :]
        self._before, self._after = re.split(r"[\r\n]", before)[-1], re.split(r"[\r\n]", after)[0]
        self._new_url, self._new = new_url, new_url(self._old)
        self._others = list(self._links_to_same_place())

    @property
    def has_new_address(self) -> bool:
        return bool(self._others)

    @property
    def is_rule(self) -> bool:
        """Whether the link stands right beside its target, or before a target and a status."""
        live = (gap for gap, other in self._others if self._new_url(other) == other)
        if any(re.fullmatch(_SEPARATOR, gap) for gap in live):
            return True
        last = None if re.search("[a-z]", self._before) else _LAST_NAME.match(self._after)
        if last is None or last["status"]:
            return last is not None
        return _page(self._new).endswith("/" + _page(last["name"]).lstrip("/"))

    def _links_to_same_place(self) -> Iterator[tuple[str, str]]:
        """The line's links that a mend would make equal to this one, with the text in between."""
        for text, is_before in ((self._before, True), (self._after, False)):
            for start in (found.start() for found in _ADDRESS.finditer(text)):
                for other, *_ in readings(text[start:], "")[:1]:
                    if other != self._old and self._ends_alike(other):
                        yield text[start + len(other) :] if is_before else text[:start], other

    def _ends_alike(self, other: str) -> bool:
        """Two sections of one page are two places."""
        others_new = self._new_url(other)
        if _page(others_new) != _page(self._new):
            return False
        first, second = (url.partition("#")[2] for url in (self._new, others_new))
        if _page(other) == _page(self._old):
            return first == second and other.partition("#")[2] != self._old.partition("#")[2]
        return first == second or not (first and second)


@lru_cache(maxsize=4096)
def _page(url: str) -> str:
    """Host and path, without what a list may leave out."""
    path = re.split(r"[?#]", url.partition("//")[2] or url)[0]
    return without_page_ending(strip_suffix(unquote(path)))
