"""Apache: mod_alias only. Rewrite rules here would turn off those of the folders above."""

from __future__ import annotations

import re
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import with_query
from sphinx_compiler_links.moves.names import is_url
from sphinx_compiler_links.publish.servers.host import Host, LimitError, quoted, within
from sphinx_compiler_links.publish.servers.rules import Rule, exact_pattern

# A longer line in `.htaccess` makes every request fail.
_MAX_BYTES = 8000
# Apache fills in `${NAME}` wherever it stands, and has no escape for it.
_VARIABLE = "${"
_UNSPELLABLE = "has no way to spell this move's addresses"


class Apache(Host):
    name = "Apache"
    file = ".htaccess"

    def lines(self, rule: Rule) -> list[str]:
        paths = [self.site.decoded(path) for path in self.site.paths(rule)]
        decoded = _decoded(rule.target)
        lines, by_pattern = [], paths
        if _VARIABLE not in paths[0]:
            # `Redirect` matches a prefix, which is exact for a file. Unlike a pattern, it is
            # not compiled anew for each request.
            lines.append(f"Redirect 301 {quoted(paths[0])} {quoted(rule.target)}")
            by_pattern = paths[1:]
        if by_pattern and decoded:
            lines.append(f'RedirectMatch 301 "{exact_pattern(*by_pattern)}" {quoted(decoded)}')
        if not lines:
            raise LimitError(_UNSPELLABLE)
        if "?" in rule.target or "#" in rule.target:
            lines += _keeping_query(paths, decoded)
        return within(_MAX_BYTES, lines)


def _keeping_query(paths: list[str], decoded: str | None) -> list[str]:
    """Left alone, Apache drops a visitor's query, or appends it to the fragment."""
    if decoded is None:
        raise LimitError(_UNSPELLABLE)
    return [
        f'<If "-n %{{QUERY_STRING}} && %{{REQUEST_URI}} =~ m#{exact_pattern(*paths)}#">',
        f"  Redirect 301 {quoted(with_query(decoded, '%{QUERY_STRING}'))}",
        "</If>",
    ]


def _decoded(target: str) -> str | None:
    """The target for directives that encode its path. None if they would get it wrong."""
    path, *rest = re.split(r"([?#])", target, maxsplit=1)
    plain = unquote(path)
    if (is_url(path) and plain != path) or re.search(r"[?#\\\x00-\x1f\ufffd]|[$%]\{", plain):
        return None
    return (plain + "".join(rest)).replace("$", r"\$")
