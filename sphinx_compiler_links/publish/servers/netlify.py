"""Netlify's `_redirects`. A file beats a rule unless its status ends in `!`."""

from __future__ import annotations

from sphinx_compiler_links.publish.servers.host import Host, LimitError
from sphinx_compiler_links.publish.servers.redirects_file import REDIRECTS_FILE, sources_in
from sphinx_compiler_links.publish.servers.rules import Rule, ServedSite


class Netlify(Host):
    name = "Netlify"
    file = REDIRECTS_FILE
    # The first match wins, and users' files often end in a catch-all.
    goes_first = True

    def __init__(self, site: ServedSite, own: bytes) -> None:
        super().__init__(site, own)
        self._taken = {source.rstrip("/") for source in sources_in(own)}
        self._lowered = {file.lower() for file in site.live_files}

    def lines(self, rule: Rule) -> list[str]:
        if rule.file in self._lowered:
            raise LimitError("may serve a live page under its name in lower case")
        # A last `/` makes no difference here, so `a/` is safe only where `a` is.
        paths = dict.fromkeys(path.rstrip("/") for path in self.site.paths(rule, hides_html=True))
        sources = [
            self.site.encoded(path)
            for path in paths
            if path == rule.file or self.site.leads_only_to(path, rule.file)
        ]
        return [
            f"{source} {rule.target} 301!"
            for source in sources
            if source.rstrip("/") not in self._taken
        ]
