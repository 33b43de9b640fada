"""How fast requests may start: at the user's rate, or at one that a host is known to ask for."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic

# It asks for under 4 requests a second.
READ_THE_DOCS_RATE = 3

# The host adds this tag to each page that it serves, so it also shows through a proxy.
_READ_THE_DOCS_TAG = re.compile(rb'<meta name="readthedocs-project-slug"')


@dataclass
class _Lane:
    """The requests that share one rate."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    last_start: float | None = None


class Pace:
    """Spaces out the starts of requests.

    Safe to share between threads and stores. `rate` is for all hosts together.
    """

    def __init__(self, rate: float | None = None) -> None:
        self._rate = rate
        self._lanes: dict[str, _Lane] = {}
        # The hosts that were slowed down without being asked for.
        self.read_the_docs: set[str] = set()

    @contextmanager
    def turn(self, host: str, stop: threading.Event) -> Iterator[None]:
        """Wait until a request may start, or until `stop` is set."""
        lane = self._lanes.setdefault("" if self._rate else host, _Lane())
        with lane.lock:
            rate = self._rate or (READ_THE_DOCS_RATE if host in self.read_the_docs else None)
            if rate and lane.last_start is not None:
                _wait_until(lane.last_start + 1 / rate, stop)
            is_unknown = lane.last_start is None and not rate
            lane.last_start = monotonic()
            if is_unknown:
                # The first request goes alone, since its answer may set the rate.
                yield
                return
        yield

    def learn(self, host: str, header_names: Iterable[str], body: bytes) -> None:
        if not self._rate and (
            any(name.lower().startswith("x-rtd-") for name in header_names)
            or _READ_THE_DOCS_TAG.search(body)
        ):
            self.read_the_docs.add(host)


def _wait_until(moment: float, stop: threading.Event) -> None:
    while not stop.is_set() and (left := moment - monotonic()) > 0:
        stop.wait(left)
