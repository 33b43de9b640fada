"""Cloudflare Pages' `_redirects`. A rule always beats a file, and `301!` is an error."""

from __future__ import annotations

import re
from itertools import takewhile
from urllib.parse import unquote

from sphinx_compiler_links.publish.servers.host import Host, LimitError, within
from sphinx_compiler_links.publish.servers.redirects_file import REDIRECTS_FILE, sources_in
from sphinx_compiler_links.publish.servers.rules import Rule, ServedSite

_MAX_STATIC_RULES = 2000
_MAX_BYTES = 1000
_DYNAMIC = re.compile(r"\*|:[A-Za-z]")


class Cloudflare(Host):
    name = "Cloudflare Pages"
    file = REDIRECTS_FILE
    # Every rule after the first dynamic one counts towards the far lower limit on those.
    goes_first = True

    def __init__(self, site: ServedSite, own: bytes) -> None:
        super().__init__(site, own)
        sources = sources_in(own)
        static = list(takewhile(lambda source: not _DYNAMIC.search(source), sources))
        self._taken = set(sources)
        self._room = _MAX_STATIC_RULES - len(static)

    def lines(self, rule: Rule) -> list[str]:
        if rule.target.startswith("http://"):
            raise LimitError("takes no http:// target")
        if "?" in rule.target.partition("#")[0]:
            raise LimitError("drops a visitor's query where the target has one")
        target = self._as_served(rule.target)
        sources = map(self.site.encoded, self.site.paths(rule, hides_html=True))
        lines = [f"{source} {target} 301" for source in sources if source not in self._taken]
        within(_MAX_BYTES, lines)
        if lines and len(lines) > self._room:
            raise LimitError(
                f"takes only {_MAX_STATIC_RULES:,} rules, and a page needs two or three"
            )
        self._room -= len(lines)
        return lines

    def _as_served(self, target: str) -> str:
        """Cloudflare sends `a.html` on to `a`, and `a/index.html` to `a/`. That is a hop more."""
        if not target.startswith(self.site.base):
            return target
        path, mark, fragment = target.partition("#")
        bare = path.removesuffix(".html")
        if bare.endswith("/index"):
            path = bare.removesuffix("index")
        elif unquote(bare.removeprefix(self.site.base)) not in self.site.live_files:
            path = bare
        return path + mark + fragment
