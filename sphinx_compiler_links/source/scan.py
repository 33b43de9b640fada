"""A file's outline without parsing it, for work on many files. The tests hold it to the parsers.

It leaves out the ids that docutils numbers by itself: such a heading has an empty one.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from docutils.nodes import fully_normalize_name, make_id

from sphinx_compiler_links.source.document import (
    CODE_DIRECTIVES,
    FALSE_LINE_ENDS,
    Directive,
    Heading,
    Include,
    SourceOutline,
    Toctree,
    role_text,
    take_myst_options,
    take_options,
)
from sphinx_compiler_links.source.objects import Block

# Repeats are bounded wherever a long line could be tried from each of its characters. A pattern
# that starts with a plain character is searched for much faster than one that starts with `^`.
_MARK = r"(?:(?:[-*+|]|\d{1,9}[.)]|\#\.)[ ]{1,8}(?![ ])){0,8}"
_LONGEST_TITLE = 500
_CODE_INDENT = "    "
_READ_WHOLE = frozenset({"toctree", "raw"})
_ADORNMENT = r"[!-/:-@\[-`{-~]"
# Most lines are ruled out at a glance: empty ones, and text with no `::` and no underline.
_PROSE = rf"\n|[ ]*[A-Za-z].*[^:\n]\n(?!{_ADORNMENT})"
_RST_BLOCK = re.compile(
    rf"""\n(?!{_PROSE})(?P<indent>[ ]*(?![ ]){_MARK})(?:
        \.\.[ ]+_(?P<label>`[^`\n]+`|(?:[^:\\\n]|\\.|:(?=\S))+):(?P<refers>[ ]+[^\s|])?
      | \.\.[ ]+(?:\|[^|\n]+\|[ ]+)?(?P<directive>[\w:+.-]+?)[ ]?::(?P<argument>[ ].*|$)
      | \.\.[ ]+\[(?P<note>[^\]\s]+)\]
      | (?P<comment>\.\.(?:[ ].*|$(?!\n\n)))
      | (?P<title>\S.*)\n(?P<underline>(?P<sign>{_ADORNMENT})(?P=sign)*)$
      | (?P<literal>.*::)$
    )""",
    re.MULTILINE | re.VERBOSE,
)
# A link with a name uses up the id of that name. So does a target in the text, which has it.
_RST_NAMES = re.compile(
    r"`(?:`.+?``|(?<=_`)(?<![\w`]_`)([^`]+)`|(?<![\w`]`)([^`<]+)\s<[^`<>]+>`_(?!_))"
)
_RST_INLINE = re.compile(
    r"``(.+?)``|:([\w:+.-]+):`([^`]+)`|`([^`<]+?)(?:\s+<[^`]*>)?`_{0,2}|\*{1,2}(\S.*?)\*{1,2}"
    r"|\\ |\\(.)|\s*\[[#*\w]+\]_"
)
_MYST_BLOCK = re.compile(
    rf"""^(?P<indent>[ >]*(?![ >]){_MARK})(?:
        (?P<fence>`{{3,}}(?=[^`\n]*$)|~{{3,}}|:{{3,}})[ ]*
        (?:\{{(?P<directive>[^\s{{}}]+)\}})?(?P<argument>.*)
      | \((?P<label>[^\n]+)\)=$
      | (?P<level>\#{{1,6}})[ ]+(?P<title>\S.{{0,{_LONGEST_TITLE}}}?)(?:[ ]\#+)?$
      | (?P<comment><!--(?s:.*?)(?:-->|\Z))
      | (?<=^)(?P<underlined>(?<![^\n]\n)[^\s:%(].*)\n(?:=+|-+)$
    )""",
    re.MULTILINE | re.VERBOSE,
)
_MYST_ID = re.compile(
    r"`[^`\n]*`|(?:^[ ]*|(?<=[\])`]))\{[^{}\n#]*#([\w:.-]+)(?: [^{}\n]*)?\}", re.MULTILINE
)
_FRONT_MATTER = re.compile(r"---+\n(?:.*\n)*?---+(?:\n|\Z)")
_IS_PLAIN = re.compile(r"[^`*_\[<&\\{]*").fullmatch
_HTML_ID = re.compile(
    r"""`[^`\n]*`|<(?:a\s[^<>]{0,500}?(?<![\w-])(?:id|name)|\w+\s[^<>]{0,500}?(?<![\w-])id)"""
    r"""\s*=\s*["']?([^\s"'<>]+)"""
)
_HAS_ATTRIBUTE = re.compile(r"""=(?:(?<=\sid=)|(?<=\sname=))""").search
_INCLUDE = re.compile(r"include(?<!literalinclude)(?: ?::|\})\s*([^\s<].*)")
_make_id = lru_cache(maxsize=16384)(make_id)


class Target(NamedTuple):
    """An id that is no heading's own. Only a target with a `label` can be referred to."""

    id: str
    label: str = ""


class Inclusion(NamedTuple):
    """An `include` directive, with the options that may clip its file."""

    include: Include
    options: dict[str, str]


class Mark(NamedTuple):
    """What stands at a span of the text. All but headings and labels have an empty one."""

    start: int
    end: int
    item: Heading | Target | Inclusion | Toctree


@dataclass
class Scan(SourceOutline):
    """A file's outline, with the position of each thing in it."""

    # The text with plain line ends, and what is in it, in order.
    text: str = ""
    marks: list[Mark] = field(default_factory=list)


def possible_includes(text: str) -> list[str]:
    """The paths of all includes, and of whatever looks like one. This is quicker than a scan."""
    return [path.strip() for path in _INCLUDE.findall(text)]


def scan(text: str, suffix: str, *, with_blocks: bool = False) -> Scan:
    scanner = _Scanner(with_blocks)
    if with_blocks:  # Their lines count as in `line_starts`.
        text = re.sub(f"[{FALSE_LINE_ENDS}]", " ", text)
    text = scanner.outline.text = "\n".join(map(str.rstrip, text.expandtabs().splitlines()))
    if suffix == ".md":
        scanner.read_myst(text)
    else:
        scanner.read_rst(text)
    return scanner.outline


class _Scanner:
    def __init__(self, with_blocks: bool) -> None:
        self.outline = Scan()
        self._taken = {""}
        # The level of each style of rST heading.
        self._levels: dict[str, int] = {}
        # From a position in the rST that is being read to one in the whole text.
        self._offset = 0
        self._with_blocks = with_blocks

    def read_rst(self, text: str, start: int = 0, first_line: int = 0) -> None:
        text, self._offset = f"\n{text}", start - 1
        position, lines = 0, self._lines_of(text, first_line - 1)
        while found := _RST_BLOCK.search(text, position):
            indent, end = len(found["indent"]), found.end()
            is_code = found["comment"] or found["literal"]
            is_text = not (found["comment"] or found["label"])
            self._read_rst_names(text, position, end if is_text else found.start())
            if found["label"]:
                refers = found["refers"] or text.startswith(" " * (indent + 1), end + 1)
                name = found["label"].strip("`").replace("\\", "")
                self._add_label(name, found.start("indent"), end, is_here=not refers)
            elif found["note"]:
                self._mark(end, end, Target(self._add_id(found["note"])))
            elif found["title"]:
                end = self._read_rst_title(found)
            elif found["directive"]:
                name = found["directive"].lower()
                is_whole = name in _READ_WHOLE
                block = text[end : _end_of_block(text, end, indent, until_blank=not is_whole)]
                self._read_directive(name, found, block.split("\n")[1:], ".rst")
                if lines:
                    self._add_block(name, found, _end_of_block(text, end, indent), lines)
                is_code = name in CODE_DIRECTIVES or name == "toctree"
            position = _end_of_block(text, end, indent) if is_code else end
        self._read_rst_names(text, position, len(text))
        self._offset = 0

    def read_myst(self, text: str) -> None:
        front_matter = _FRONT_MATTER.match(text)
        position = front_matter.end() if front_matter else 0
        open_fences: list[str] = []
        lines = self._lines_of(text, 0)
        while found := _MYST_BLOCK.search(text, position):
            self._read_myst_ids(text, position, found.start())
            position = found.end()
            if found["label"]:
                self._add_label(found["label"], *found.span())
            elif found["title"] and found["indent"].startswith(_CODE_INDENT):
                continue
            elif title := found["title"] or found["underlined"]:
                level = len(found["level"] or "") or 1 + (text[position - 1] == "-")
                self._add_heading(_myst_heading(title, level), *found.span())
            elif fence := found["fence"]:
                is_bare = not found["directive"] and not found["argument"]
                if is_bare and open_fences and fence.startswith(open_fences[-1]):
                    open_fences.pop()
                else:
                    position = self._read_myst_fence(found, open_fences, lines)
        self._read_myst_ids(text, position, len(text))

    def _read_rst_title(self, found: re.Match[str]) -> int:
        """Returns where to go on: after the underline, or else before what is none."""
        text, start = found.string, found.start("indent")
        title = text[start : found.end("title")]
        above = text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : max(start - 1, 0)]
        has_overline = above == found["underline"]
        starts_block = not above or above[0] in " ." or len(set(above)) == 1
        is_long_enough = len(found["underline"]) >= min(len(title.strip()), 4)
        is_text = len(set(title)) > 1 or title.isalnum()
        if len(title) > _LONGEST_TITLE or not (
            is_text and is_long_enough and (has_overline or (starts_block and title[0] != " "))
        ):
            return found.end("title")
        level = self._levels.setdefault(found["sign"] * (1 + has_overline), len(self._levels) + 1)
        heading = Heading("", _RST_INLINE.sub(_rst_text, title.strip()), level)
        self._add_heading(heading, start - has_overline * (len(above) + 1), found.end())
        return found.end()

    def _read_rst_names(self, text: str, start: int, end: int) -> None:
        if text.find("`_", start, end) >= 0 or text.find("_`", start, end) >= 0:
            for found in _RST_NAMES.finditer(text, start, end):
                at = found.start()
                self._add_label(found[1] or found[2] or "", at, at, is_here=bool(found[1]))

    def _read_myst_fence(
        self, found: re.Match[str], open_fences: list[str], numbers: _LineIndex | None
    ) -> int:
        text, fence, name = found.string, found["fence"], found["directive"] or ""
        is_code = name in CODE_DIRECTIVES if name else fence[0] != ":"
        is_opaque = is_code or name in {"toctree", "eval-rst"}
        # Of markup, only the options are needed here, and the rest is read as it comes.
        closing = rf"{fence}{fence[0]}*$" if is_opaque else ":::|```|~~~|$"
        ends = re.compile(rf"\n[ >]*(?:{closing})|\Z", re.MULTILINE)
        end = next(ends.finditer(text, found.end()))
        margin = len(found["indent"])
        lines = [line[margin:] for line in text[found.end() : end.start()].split("\n")[1:]]
        if name == "eval-rst":
            first_line = numbers.at(found.end()) + 1 if numbers else 0
            self.read_rst("\n".join(lines), found.end() + 1, first_line)
            return end.end()
        if name:
            self._read_directive(name, found, lines, ".md")
        if name and numbers:
            closed = re.compile(rf"\n[ >]*{fence}{fence[0]}*$|\Z", re.MULTILINE)
            self._add_block(name, found, next(closed.finditer(text, found.end())).start(), numbers)
        if is_opaque:
            return end.end()
        open_fences.append(fence)
        return found.end()

    def _read_myst_ids(self, text: str, start: int, end: int) -> None:
        if text.find("#", start, end) >= 0:
            for found in _MYST_ID.finditer(text, start, end):
                self._add_label(found[1] or "", *found.span())
        if _HAS_ATTRIBUTE(text, start, end):
            for found in _HTML_ID.finditer(text, start, end):
                self._mark(found.start(), found.start(), Target(found[1] or ""))

    def _read_directive(
        self, name: str, found: re.Match[str], lines: list[str], language: str
    ) -> None:
        argument, at = found["argument"], found.start("indent")
        argument = argument.strip() or "".join(lines[:1] if language == ".rst" else ()).strip()
        more, options, content = _parts_of_directive(lines, is_myst=language == ".md")
        directive = Directive(argument, options, (), 0)
        if label := directive.label(name):
            self._add_label(label.strip("\"'"), at, at)
        if include := self.outline.add_include(name, directive, language):
            self._mark(at, at, Inclusion(include, options))
        elif name == "toctree":
            entries = [(0, line.strip()) for line in (*more, *content) if line.strip()]
            self._mark(at, at, Toctree(entries, "glob" in options))
        elif name == "raw":
            for anchor in _HTML_ID.findall("\n".join(lines)):
                self._mark(at, at, Target(anchor))
        self.outline.directives.add(name)

    def _lines_of(self, text: str, first_line: int) -> _LineIndex | None:
        return _LineIndex(text, first_line) if self._with_blocks else None

    def _add_block(self, name: str, found: re.Match[str], end: int, numbers: _LineIndex) -> None:
        margin, is_myst = len(found["indent"]), found.re is _MYST_BLOCK
        lines = [line[margin:] for line in found.string[found.end() : end].split("\n")[1:]]
        more, options, content = _parts_of_directive(lines, is_myst=is_myst)
        signatures = "\n".join([found["argument"], *more]).replace("\\\n", "").split("\n")
        arguments = [text.strip() for text in signatures if text.strip()]
        if name in {"glossary", "autosummary"}:
            arguments = _entries([*more, *content])
        lines_of_block = numbers.at(found.end()), numbers.at(end)
        self.outline.blocks.append(Block(name, arguments, options, *lines_of_block))

    def _mark(self, start: int, end: int, item: Heading | Target | Inclusion | Toctree) -> None:
        self.outline.marks.append(Mark(self._offset + start, self._offset + end, item))

    def _add_heading(self, heading: Heading, start: int, end: int) -> None:
        heading = Heading(self._add_id(heading.title), *heading[1:])
        self.outline.headings.append(heading)
        self._mark(start, end, heading)

    def _add_label(self, name: str, start: int, end: int, *, is_here: bool = True) -> None:
        anchor = self._add_id(name, is_here=is_here)
        if name and is_here:
            self.outline.labels[label := fully_normalize_name(name)] = anchor
            self._mark(start, end, Target(anchor, label))

    def _add_id(self, name: str, *, is_here: bool = True) -> str:
        anchor = _make_id(name)
        if anchor in self._taken:
            return ""
        self._taken.add(anchor)
        self.outline.ids.update([anchor] if is_here else [])
        return anchor


class _LineIndex:
    """The index of the line that each position of a text is in."""

    def __init__(self, text: str, first_line: int) -> None:
        self._ends = [found.start() for found in re.finditer("\n", text)]
        self._first_line = first_line

    def at(self, position: int) -> int:
        return self._first_line + bisect_left(self._ends, position)


def _parts_of_directive(
    lines: list[str], *, is_myst: bool
) -> tuple[list[str], dict[str, str], list[str]]:
    """The lines before its options, such as more signatures; the options; and the rest."""
    more = [] if is_myst else [*takewhile(lambda line: line.lstrip()[:1] not in ":", lines)]
    options, count = (take_myst_options if is_myst else take_options)(lines[len(more) :])
    return more, options, lines[len(more) + count :]


def _entries(lines: list[str]) -> list[str]:
    """The terms of a glossary, without markup and index keys, or the names in a summary."""
    indents = {line: len(line) - len(line.lstrip()) for line in lines if line}
    margin = min(indents.values(), default=0)
    terms = (line.strip().partition(" : ")[0] for line in indents if indents[line] == margin)
    return [
        _RST_INLINE.sub(_rst_text, term) for term in terms if not term.startswith((": ", ".. "))
    ]


def _end_of_block(text: str, position: int, indent: int, *, until_blank: bool = False) -> int:
    """The end of the lines after `position` that are indented further than `indent`."""
    blank = "" if until_blank else r"\n*"
    block = re.compile(rf".*(?:{blank}\n {{{indent + 1}}}.*)*").match(text, position)
    return block.end() if block else position


def _rst_text(found: re.Match[str]) -> str:
    literal, role, content, *rest = found.groups("")
    return role_text(role, content) if role else literal + "".join(rest)


def _myst_heading(text: str, level: int) -> Heading:
    if _IS_PLAIN(text):
        return Heading("", text, level, text, text)
    # Imported late: most headings are plain, and many projects have no Markdown.
    from sphinx_compiler_links.source.myst import read_heading

    return read_heading(text, level)
