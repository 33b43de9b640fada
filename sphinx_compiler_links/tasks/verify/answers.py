"""What a URL answers, cut down to what a visit needs, and requested only once."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote, urlsplit

from sphinx_compiler_links.site.jump import Jump, read_jump
from sphinx_compiler_links.site.page import anchors_of, parse_html
from sphinx_compiler_links.tasks.verify.requester import NoAnswerError, Reply

T = TypeVar("T")


class Answer(NamedTuple):
    """With a `failure`, the rest is unknown. `anchors` is None for anything but a page."""

    status: int = 0
    location: str | None = None
    jump: Jump | None = None
    anchors: frozenset[str] | None = None
    canonical: str | None = None
    # Equal for pages that read the same, whichever path each was asked by.
    text_digest: bytes | None = None
    failure: NoAnswerError | None = None


def read_answer(url: str, reply: Reply) -> Answer:
    if reply.body is None:
        return Answer(reply.status, reply.location)
    tree = parse_html(reply.body)
    anchors = anchors_of(tree)
    link = tree.css_first('head link[rel~="canonical" i][href]')
    canonical = link.attributes["href"] if link is not None else None
    tree.strip_tags(["script", "style"])
    text = tree.root.text() if tree.root is not None else ""
    # A "not found" page may repeat the path.
    if len(path := urlsplit(url).path) > 1:
        text = text.replace(path, "").replace(unquote(path), "")
    digest = hashlib.sha256(text.encode(errors="replace")).digest()
    return Answer(200, None, read_jump(reply.body), anchors, canonical, digest)


@dataclass
class _Slot(Generic[T]):
    lock: threading.Lock
    value: T | None = None


class Once(Generic[T]):
    """A cache in which threads that want the same key wait for the first of them."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute
        self._slots: dict[str, _Slot[T]] = {}

    def __call__(self, key: str) -> T:
        slot = self._slots.setdefault(key, _Slot(threading.Lock()))
        with slot.lock:
            if slot.value is None:
                slot.value = self._compute(key)
            return slot.value
