"""nginx: exact locations. A `map` would ignore case, and could not stand in a `server` block."""

from __future__ import annotations

from sphinx_compiler_links.moves.layout import with_query
from sphinx_compiler_links.publish.servers.host import Host, quoted, within
from sphinx_compiler_links.publish.servers.rules import Rule, exact_pattern

# nginx does not start if one word of its configuration fills its buffer of 4,096 bytes.
_MAX_BYTES = 4000
# Older releases keep an exact location's length in one byte, and then match the wrong path.
_MAX_EXACT_BYTES = 255


class Nginx(Host):
    name = "nginx"
    file = "redirects.nginx.conf"

    def lines(self, rule: Rule) -> list[str]:
        # `$` starts a variable even in quotes, and has no escape.
        answer = _answer(rule.target.replace("$", "%24"))
        matches = [_match(self.site.decoded(path)) for path in self.site.paths(rule)]
        within(_MAX_BYTES, [answer, *matches])
        return [f"location {match} {{ {answer} }}" for match in matches]


def _match(path: str) -> str:
    if len(path.encode()) > _MAX_EXACT_BYTES:
        return f"~ {quoted(exact_pattern(path))}"
    return f"= {quoted(path)}"


def _answer(target: str) -> str:
    address, mark, fragment = target.partition("#")
    if "?" in address:
        return (
            f'if ($args) {{ return 301 "{with_query(target, "$args")}"; }} return 301 "{target}";'
        )
    return f'return 301 "{address}$is_args$args{mark}{fragment}";'
