"""What the script of another tool's redirect page does, told from its text by the usual forms."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator

_WINDOW = r"(?:(?:window|globalThis|document|self|top|parent)\.){0,2}"
_LOCATION = rf"{_WINDOW}location"
_NAVIGATION = rf"{_LOCATION}(?:\.(?:replace|assign)[ ]?\(|(?:\.href)?\s*=(?!=))"
navigates = re.compile(rf"(?<![\w$.]){_NAVIGATION}").search
# After any comments, it goes to a fixed URL, with or without the query and the fragment.
_OPENING = re.compile(
    rf"""(?:\s|(?://|<!--)[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*{_NAVIGATION}\s*
    (?: (["'])([^"'\\\#][^"'\\]*)\1(?!\s*\+(?![\s(]*{_LOCATION}\b))
      | `([^`\\\#$][^`\\$]*)(?:\$\{{{_LOCATION}\.\w+\}})*` )""",
    re.VERBOSE,
)
_STRING_OR_COMMENT = re.compile(
    r"""(["'])(?:\\.|(?!\1)[^\\\n])*\1?|`[^`]*`?|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_NAME = re.compile(r"(?<![\w$])[\w$]+")
_ASSIGNMENT = re.compile(r"(?<![\w$])([\w$]+)(?:\.hash|\.href)?\+?=(?!=)([^,\[]*(?:\[[^\]]*)?)")
_FUNCTION = re.compile(r"function ([\w$]+)\(")
_READS_FRAGMENT = re.compile(
    r"""location\.(?:hash|href\.split\(["']#)|\bhash\b[^;={}]{0,80}\}\s*=\s*[\w.]{0,20}location"""
)
_DROPS_MARK = re.compile(r"hash\.(?:slice|substr|substring)\(1\)")
# What is left of a string: the redirect's own target, some other address, or nothing.
_TARGET, _ELSEWHERE = "TARGET", "ELSEWHERE"


def opening_navigation(code: str) -> str | None:
    """The URL that a script starts by going to."""
    found = _OPENING.match(code)
    return found and (found[2] or found[3]).removesuffix("#")


def passes_on_fragment(code: str, target: str) -> bool:
    """Whether the visitor's fragment joins `target` on its way to a navigation."""
    if not _READS_FRAGMENT.search(code) or (_DROPS_MARK.search(code) and not _has_mark(code)):
        return False
    carriers = {"hash"}
    for statement in _statements(code, target):
        # A function that is given the whole new URL is taken to go there.
        going = navigates(statement) or re.search(rf"(?<!\.log)\((?={_TARGET}\+)", statement)
        url = statement[going.end() :] if going else ""
        if _mentions(url, carriers) and (_TARGET in url or _ELSEWHERE not in url):
            return True
        found = _ASSIGNMENT.findall(statement)
        carriers.update(name for name, value in found if _mentions(value, carriers))
    return False


def _has_mark(code: str) -> bool:
    return "#" in code or bool(re.search(r"\.hash\s*=[^=]", code))


def _statements(code: str, target: str) -> Iterator[str]:
    """Without comments, space around operators, the text of strings, and unused functions."""

    own = re.split("[?#]", target)[0].lstrip("./")

    def stand_in(text: str) -> str:
        path = re.split("[?#]", text)[0]
        # The script may put an origin or a base in front of it.
        if (name := path.lstrip("./")) and (own.endswith(name) or name.endswith(own)):
            return _TARGET
        return _ELSEWHERE if re.search(r"\w(?:\.html?|/)$", path) else '""'

    def emptied(found: re.Match[str]) -> str:
        if found[0][0] == "`":
            values = re.findall(r"\$\{([^{}]*)\}", found[0])
            return "+".join([stand_in(found[0].strip("`").partition("${")[0]), *values])
        return stand_in(found[0][1:-1]) if found[1] else ""

    uses = Counter(_NAME.findall(code))
    text = _STRING_OR_COMMENT.sub(emptied, code.replace("location.href.split(", "location.hash+("))
    lines = (" ".join(line.split()) for line in text.split("\n"))
    text = re.sub(r"\s?([+?:=,(.|&])\s?", r"\1", "\n".join(filter(None, lines)))
    unused_depth, is_unused = 0, False
    for statement, end in re.findall(r"([^;{}\n]*)([;{}\n]|\Z)", text):
        function = _FUNCTION.match(statement.lstrip())
        is_unused |= bool(function and uses[function[1]] == 1)
        if is_unused:
            unused_depth += (end == "{") - (end == "}")
            is_unused = unused_depth > 0 or end != "}"
        else:
            yield statement


def _mentions(code: str, carriers: Collection[str]) -> bool:
    return any(name in carriers for name in _NAME.findall(code))
