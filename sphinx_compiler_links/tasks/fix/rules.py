"""Lines that state a move, as in a list of redirects. Their old URL is there on purpose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import without_page_ending
from sphinx_compiler_links.moves.names import SUFFIXES, strip_suffix
from sphinx_compiler_links.site.url import is_absolute
from sphinx_compiler_links.tasks.fix.spelling import plain

# Two links that are further apart only share a line because the file has no line breaks.
_NEARBY_BYTES = 400
_WORD = re.compile(r"(?:https?:)?[\w./~%#?&+@-]*[\w/](?::\d+/[\w./~%#-]*)?", re.IGNORECASE)
_SEPARATOR = r"""[\s"',;:=>→(-]+"""
_BETWEEN_HALVES = re.compile(_SEPARATOR).fullmatch
_LAST_WORD = re.compile(r"""["',;)}\s]*(?:\#.*)?""").fullmatch
_TARGET_AND_STATUS = re.compile(rf"{_SEPARATOR}(?:/|https?:)[^\s,;]*{_SEPARATOR}30[1278]\b").match
# A rule's two halves may have a line each, as in JSON, TOML or YAML.
_AS_KEY = re.compile(r"""["']\s*:[\s(]*(?=["'])""").match
_AS_SOURCE = re.compile(r"""\b(?:from|source|old)\w*["']?\s*[:=]\s*["']?\Z""", re.IGNORECASE).search
_TARGET = re.compile(r"""\b(?:to|target|dest|new)\w*["']?\s*[:=]\s*["']?([^\s"',]+)""", re.I)


class LineOfLink:
    """The text around a legacy link. `new_url` maps any URL."""

    def __init__(self, content: bytes, start: int, end: int, new_url: Callable[[str], str]) -> None:
        spans = (max(0, start - _NEARBY_BYTES), start), (start, end), (end, end + _NEARBY_BYTES)
        before, self._old, after = (plain(content[a:b].decode(errors="replace")) for a, b in spans)
        self._new_url, self._new = new_url, new_url(self._old)
        self._keyed_targets = _TARGET.findall(f"{before} {after}") if _AS_SOURCE(before) else []
        if key := _AS_KEY(after):
            after = " " + after[key.end() :]
        self._before, self._after = re.split(r"[\r\n]", before)[-1], re.split(r"[\r\n]", after)[0]
        self._others = list(self._words_for_same_place())

    @property
    def has_new_address(self) -> bool:
        return bool(self._others)

    @property
    def is_rule(self) -> bool:
        """Whether the link stands right beside its target, or before a target and a status."""
        return (
            any(_BETWEEN_HALVES(gap) and self._is_target(word) for gap, word in self._others)
            or any(map(self._ends_alike, self._keyed_targets))
            or bool(_TARGET_AND_STATUS(self._after))
        )

    def _is_target(self, word: str) -> bool:
        """And not just the next link of a list: another old one, or one to the whole page."""
        return self._new_url(word) == word and ("#" in word or "#" not in self._new)

    def _words_for_same_place(self) -> Iterator[tuple[str, str]]:
        """The line's names of the place that the link leads to, each with the text in between."""
        for word in _WORD.finditer(self._before):
            if _is_path(word[0]) and self._ends_alike(word[0]):
                yield self._before[word.end() :], word[0]
        for index, word in enumerate(_WORD.finditer(self._after)):
            # A plain word is a docname only as the second half of a pair.
            may_be_name = _is_path(word[0]) or (not index and _LAST_WORD(self._after, word.end()))
            if may_be_name and self._ends_alike(word[0]):
                yield self._after[: word.start()], word[0]

    def _ends_alike(self, word: str) -> bool:
        return any(map(self._url_ends_alike, _urls_for(word, self._old.rpartition("/")[0])))

    def _url_ends_alike(self, other: str) -> bool:
        """Two sections of one page are two places, and the link's own name is no other."""
        others_new = self._new_url(other)
        if _page(others_new) != _page(self._new):
            return False
        first, second = (url.partition("#")[2] for url in (self._new, others_new))
        if _page(other) == _page(self._old):
            return first == second and other.partition("#")[2] != self._old.partition("#")[2]
        return first == second or not (first and second)


def _is_path(word: str) -> bool:
    return "/" in word or word.partition("#")[0].endswith(SUFFIXES)


@lru_cache(maxsize=4096)
def _urls_for(word: str, folder: str) -> list[str]:
    """A path may start at any folder of the link, since one of them is the site's root."""
    if is_absolute(word):
        return [word]
    path, mark, fragment = re.sub(r"^(?:\.{0,2}/)+", "", word).partition("#")
    name = strip_suffix(path) + ("" if path.endswith("/") else ".html") + mark + fragment
    parts = folder.split("/")
    return ["/".join([*parts[:count], name]) for count in range(3, min(len(parts), 10) + 1)]


@lru_cache(maxsize=4096)
def _page(url: str) -> str:
    """Host and path, without what a list may leave out."""
    path = re.split(r"[?#]", url.partition("//")[2] or url)[0]
    return without_page_ending(unquote(path))
