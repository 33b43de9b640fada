"""Users' own rules from the files of several versions, for the one file at their top."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sphinx_compiler_links.publish.servers.dialects import Apache, Nginx, Server, is_dynamic
from sphinx_compiler_links.publish.servers.rules import ServedSite

_NGINX_TOKEN = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\$\{\w+\}|[{};]""")
_NGINX_COMMENTS = re.compile(r"(?:\s*#.*)*\s*")
_NGINX_REPEATABLE = frozenset(
    {"location", "rewrite", "if", "set", "include", "error_page", "add_header", "allow", "deny"}
)
# With the comments right above it.
_RULE = re.compile(r"(?m)^(?:[ \t]*#.*\n)*[ \t]*([^#\s]\S*)(.*)")


class Joined(NamedTuple):
    """The user's rules in the top file, and those that come from the versions' files.

    Our block stands between the two parts of the top file's own text, and ends with `lines`.
    """

    before: str
    lines: list[str]
    after: str

    def __str__(self) -> str:
        return "\n".join([self.before, *self.lines, self.after])


def join(server: type[Server], own: str, versions: Mapping[ServedSite, str]) -> Joined:
    """A rule is left out if an earlier text has its like, or it hides another version's page."""
    if server is Apache:  # It reads each folder's file by itself.
        return Joined(own, [], "")
    split = _statements if server is Nginx else _rules
    seen, found = dict(split(own)), list[tuple[str, str, str]]()
    for site, text in versions.items():
        others = [other for other in versions if other is not site]
        rules = [
            (key, rule)
            for key, rule in split(text)
            if key not in seen and not any(other.is_live(key) for other in others)
        ]
        found += ((site.base, key, rule) for key, rule in rules)
        seen.update(rules)
    if server is Nginx:
        return Joined(own, [rule for *_, rule in found], "")
    # The first match wins, and Cloudflare takes few rules after the first dynamic one.
    found.sort(key=lambda row: (bool(is_dynamic(row[1])), not row[1].startswith(row[0])))
    dynamic = (rule.start() for rule in _RULE.finditer(own) if is_dynamic(rule[1]))
    cut = next(dynamic, len(own)) if found and is_dynamic(found[-1][1]) else 0
    return Joined(own[:cut], [rule for *_, rule in found], own[cut:])


def _rules(text: str) -> Iterator[tuple[str, str]]:
    """Those of `_redirects`, each by its source and its conditions."""
    for source, rest in _RULE.findall(text):
        conditions = (word for word in rest.split() if re.match(r"\w+=", word))
        yield " ".join([source, *conditions]), f"{source}{rest}".rstrip()


def _statements(text: str) -> Iterator[tuple[str, str]]:
    """Those of nginx at the top level. It refuses a `location` or a setting that comes twice."""
    depth = start = opening = 0
    for token in _NGINX_TOKEN.finditer(text):
        opening = token.start() if not depth else opening
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth and token[0] in {"}", ";"}:
            start = comments.end() if (comments := _NGINX_COMMENTS.match(text, start)) else start
            statement = text[start : token.end()]
            words = statement[: opening - start] if statement.startswith("location") else statement
            key = words.replace('"', "").split()
            yield " ".join(key if key[0] in _NGINX_REPEATABLE else key[:1]), statement
            start = token.end()
