"""How each web server or host spells a rule, and what it cannot take."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import ClassVar
from urllib.parse import unquote

from sphinx_compiler_links.moves.layout import Layout, folder_of, with_query
from sphinx_compiler_links.moves.names import Kind, kind_of
from sphinx_compiler_links.publish.servers.rules import Rule, ServedSite, exact_pattern

# nginx does not start if one word of its configuration fills its buffer of 4,096 bytes.
_NGINX_WORD_BYTES = 4000
# Older releases keep an exact location's length in one byte, and then match the wrong path.
_NGINX_EXACT_BYTES = 255
# A longer line in `.htaccess` makes every request fail.
_APACHE_LINE_BYTES = 8000
# Apache fills in `${NAME}` wherever it stands, and has no escape for it.
_VARIABLE = "${"
_UNSPELLABLE = "has no way to spell this move's addresses"
_CLOUDFLARE_STATIC_RULES = 2000
_CLOUDFLARE_LINE_BYTES = 1000
_CLOUDFLARE_DYNAMIC_RULES = 100
_REDIRECTS_FILE = "_redirects"
_NGINX_EXACT = re.compile(r"""(?m)^[^#\n]*\blocation\s*=\s*(?:"(.*?)"|'(.*?)'|([^\s{]+))""")
# For the source of a rule in `_redirects`, with any conditions after it.
is_dynamic = re.compile(r"\S*(?:\*|:[A-Za-z])").match


class LimitError(Exception):
    """The host cannot take this rule. The message follows the host's name."""


@dataclass
class RuleFile:
    """One site's rules as a server spells them."""

    lines: list[str] = field(default_factory=list)
    # The old pages that got no rule, by cause.
    refused: dict[str, list[str]] = field(default_factory=dict)


class Server(ABC):
    """Writes one file's rules, for one site or more. `own` is what the user has in that file."""

    name: ClassVar[str]
    file: ClassVar[str]
    # Whether our rules stand before the user's.
    goes_first: ClassVar[bool] = False

    def __init__(self, own: bytes) -> None:
        self._own = own.decode("utf-8-sig", "replace")

    @abstractmethod
    def lines(self, site: ServedSite, rule: Rule) -> list[str]:
        """Raises `LimitError`."""

    def faults(self) -> list[str]:
        """Which of the user's own rules the host would drop."""
        return []

    def write(self, site: ServedSite) -> RuleFile:
        written = RuleFile()
        for rule in site.rules():
            try:
                written.lines += self.lines(site, rule)
            except LimitError as error:
                written.refused.setdefault(f"{self.name} {error}", []).append(rule.page)
        return written


def _within(limit: int, lines: list[str]) -> list[str]:
    """The same lines, unless one is too long. Raises `LimitError`."""
    if any(len(line.encode()) > limit for line in lines):
        raise LimitError(f"takes no rule longer than {limit:,} bytes")
    return lines


def _quoted(text: str) -> str:
    """A string for nginx or Apache. No path holds a backslash or a control character."""
    return '"' + text.replace('"', '\\"') + '"'


class Nginx(Server):
    """Rules for nginx, as exact locations.

    A `map` would ignore case, and could not stand in a `server` block.
    """

    name = "nginx"
    file = "redirects.nginx.conf"

    def __init__(self, own: bytes) -> None:
        super().__init__(own)
        self._taken = set(map("".join, _NGINX_EXACT.findall(self._own)))

    def lines(self, site: ServedSite, rule: Rule) -> list[str]:
        # `$` starts a variable even in quotes, and has no escape.
        answer = _answer(rule.target.replace("$", "%24"))
        paths = map(site.decoded, site.paths(rule))
        matches = [_match(path) for path in paths if path not in self._taken]
        _within(_NGINX_WORD_BYTES, [answer, *matches])
        return [f"location {match} {{ {answer} }}" for match in matches]


def _match(path: str) -> str:
    if len(path.encode()) > _NGINX_EXACT_BYTES:
        return f"~ {_quoted(exact_pattern(path))}"
    return f"= {_quoted(path)}"


def _answer(target: str) -> str:
    address, mark, fragment = target.partition("#")
    if "?" in address:
        return (
            f'if ($args) {{ return 301 "{with_query(target, "$args")}"; }} return 301 "{target}";'
        )
    return f'return 301 "{address}$is_args$args{mark}{fragment}";'


class Apache(Server):
    """Rules for Apache's mod_alias. Rewrite rules would turn off those of the folders above."""

    name = "Apache"
    file = ".htaccess"

    def lines(self, site: ServedSite, rule: Rule) -> list[str]:
        paths = [site.decoded(path) for path in site.paths(rule)]
        decoded = _decoded(rule.target)
        lines, by_pattern = [], paths
        if _VARIABLE not in paths[0]:
            # `Redirect` matches a prefix, which is exact for a file. Unlike a pattern, it is
            # not compiled anew for each request.
            lines.append(f"Redirect 301 {_quoted(paths[0])} {_quoted(rule.target)}")
            by_pattern = paths[1:]
        if by_pattern and decoded:
            lines.append(f'RedirectMatch 301 "{exact_pattern(*by_pattern)}" {_quoted(decoded)}')
        if not lines:
            raise LimitError(_UNSPELLABLE)
        if "?" in rule.target or "#" in rule.target:
            lines += _keeping_query(paths, decoded)
        return _within(_APACHE_LINE_BYTES, lines)


def _keeping_query(paths: list[str], decoded: str | None) -> list[str]:
    """Left alone, Apache drops a visitor's query, or appends it to the fragment."""
    if decoded is None:
        raise LimitError(_UNSPELLABLE)
    return [
        f'<If "-n %{{QUERY_STRING}} && %{{REQUEST_URI}} =~ m#{exact_pattern(*paths)}#">',
        f"  Redirect 301 {_quoted(with_query(decoded, '%{QUERY_STRING}'))}",
        "</If>",
    ]


def _decoded(target: str) -> str | None:
    """The target for directives that encode its path. None if they would get it wrong."""
    path, *rest = re.split(r"([?#])", target, maxsplit=1)
    plain = unquote(path)
    if (kind_of(path) is Kind.URL and plain != path) or re.search(
        r"[?#\\\x00-\x1f\ufffd]|[$%]\{", plain
    ):
        return None
    return (plain + "".join(rest)).replace("$", r"\$")


class Netlify(Server):
    """Rules for Netlify, where a file beats a rule unless its status ends in `!`."""

    name = "Netlify"
    file = _REDIRECTS_FILE
    # The first match wins, and users' files often end in a catch-all.
    goes_first = True

    def __init__(self, own: bytes) -> None:
        super().__init__(own)
        self._taken = {source.rstrip("/") for source in _sources_in(self._own)}

    @staticmethod
    def hiding_files(layout: Layout, pages: Iterable[str]) -> dict[str, str]:
        """By file, the page that it would hide: this host answers `a/` with `a.html`."""
        hidden = (page for page in pages if page != "index") if layout.folders else ()
        return {f"{folder_of(page) or page}.html": page for page in hidden}

    def lines(self, site: ServedSite, rule: Rule) -> list[str]:
        if rule.file in site.lowered_files:
            raise LimitError("may serve a live page under its name in lower case")
        # A last `/` makes no difference here, so `a/` is safe only where `a` is.
        paths = dict.fromkeys(path.rstrip("/") for path in site.paths(rule, hides_html=True))
        sources = [
            site.encoded(path)
            for path in paths
            if path == rule.file or site.leads_only_to(path, rule.file)
        ]
        sources = [source for source in sources if source.rstrip("/") not in self._taken]
        self._taken.update(sources)
        return [f"{source} {rule.target} 301!" for source in sources]


class Cloudflare(Server):
    """Rules for Cloudflare Pages, where a rule always beats a file, and `301!` is an error."""

    name = "Cloudflare Pages"
    file = _REDIRECTS_FILE
    # Every rule after the first dynamic one counts towards the far lower limit on those.
    goes_first = True

    def __init__(self, own: bytes) -> None:
        super().__init__(own)
        sources = _sources_in(self._own)
        static = len(list(takewhile(lambda source: not is_dynamic(source), sources)))
        self._taken, self._counts = set(sources), (static, len(sources) - static)
        self._room = _CLOUDFLARE_STATIC_RULES - static

    def faults(self) -> list[str]:
        kinds = "static rules", "rules from the first dynamic one on"
        limits = _CLOUDFLARE_STATIC_RULES, _CLOUDFLARE_DYNAMIC_RULES
        return [
            f"{self.name} takes only {limit:,} {kind}, and you have {count:,} of your own"
            for kind, limit, count in zip(kinds, limits, self._counts, strict=True)
            if count > limit
        ]

    def lines(self, site: ServedSite, rule: Rule) -> list[str]:
        if rule.target.startswith("http://"):
            raise LimitError("takes no http:// target")
        if "?" in rule.target.partition("#")[0]:
            raise LimitError("drops a visitor's query where the target has one")
        target = self._as_served(site, rule.target)
        paths = map(site.encoded, site.paths(rule, hides_html=True))
        sources = [path for path in paths if path not in self._taken]
        lines = [f"{source} {target} 301" for source in sources]
        _within(_CLOUDFLARE_LINE_BYTES, lines)
        if lines and len(lines) > self._room:
            raise LimitError(
                f"takes only {_CLOUDFLARE_STATIC_RULES:,} rules, and a page needs two or three"
            )
        self._room -= len(lines)
        self._taken.update(sources)
        return lines

    def _as_served(self, site: ServedSite, target: str) -> str:
        """Cloudflare sends `a.html` on to `a`, and `a/index.html` to `a/`. That is a hop more."""
        if not target.startswith(site.base):
            return target
        path, mark, fragment = target.partition("#")
        bare = path.removesuffix(".html")
        if (folder := folder_of(bare)) is not None:
            path = f"{folder}/"
        elif unquote(bare.removeprefix(site.base)) not in site.live_files:
            path = bare
        return path + mark + fragment


def _sources_in(text: str) -> list[str]:
    """The path or pattern of each rule, in order."""
    lines = (line.split() for line in text.split("\n"))
    return [words[0] for words in lines if words and not words[0].startswith("#")]


SERVERS: dict[str, type[Server]] = {
    "nginx": Nginx,
    "apache": Apache,
    "netlify": Netlify,
    "cloudflare": Cloudflare,
}
SERVER_FILES = tuple(dict.fromkeys(server.file for server in SERVERS.values()))


def one_for_each_file(names: Iterable[str]) -> tuple[dict[str, type[Server]], list[str]]:
    """The first of these servers for each file, and a message for each of the others."""
    wanted: dict[str, type[Server]] = {}
    conflicts = [
        f"{first.name} and {server.name} read {server.file} in different ways"
        for server in map(SERVERS.__getitem__, names)
        if (first := wanted.setdefault(server.file, server)) is not server
    ]
    return wanted, conflicts
