"""The moves file: reading it as people save it, and adding lines to it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from sphinx_compiler_links.files import (
    StrPath,
    Text,
    cause_of,
    decode,
    read_bytes,
    write_atomically,
)
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.names import (
    PLAIN_NAME,
    SUFFIXES,
    Kind,
    Move,
    Origin,
    kind_of,
    parse_move,
    plain_pair,
    shown,
)

MAX_MOVES = 1_000_000
TOO_MANY = "more than the limit of 1,000,000 moves; a wildcard can stand for a whole folder"

_PLAIN_TEXT = {0xFEFF: None, 0x200B: None, 0xA0: " ", 0x2007: " ", 0x202F: " "}
_CLOSING = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“"}
_CLOSING_QUOTE = {opening: re.compile(rf"{end}(?=\s|$)") for opening, end in _CLOSING.items()}
_WORD = re.compile(r"\S+")
_TWO_NAMES = re.compile(rf'("?)({PLAIN_NAME})\1[ \t]+("?)({PLAIN_NAME})\3', re.ASCII).fullmatch
_ARROW = re.compile(r"->|=>|[→⇒⟶➔➜]")
_BETWEEN_FIELDS = re.compile(r"""["'],\s*["']|["'];\s*["']""")
_HEADING = re.compile(
    r"(?:old|from|source|src|original)(?:[ _-]?(?:url|path|page|name|link)s?)?[\s,;]+"
    r"(?:new|to|target|destination|dest|dst|redirect)(?:[ _-]?(?:url|path|page|name|link)s?)?",
    re.IGNORECASE,
)

HEADER_ROW = "this looks like a header row; delete it, or start it with #"
_CSV = "this looks like a spreadsheet's CSV; put spaces or a tab between the names, not , or ;"
_HAS_ARROW = "there is an arrow between the names; take it out, and leave only spaces"
_MAPPING = "this looks like JSON, YAML or Python; write the two names with only spaces between"


@dataclass
class Declared:
    """Moves as read, with what was wrong. `complete` is false if whole lists may be missing."""

    moves: list[Move] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    complete: bool = True

    def extend(self, other: Declared) -> None:
        self.moves += other.moves
        self.findings += other.findings
        self.complete &= other.complete


def read_moves(path: StrPath, suffixes: tuple[str, ...] = SUFFIXES) -> Declared:
    """Read a moves file. Bad lines become findings; an unreadable file raises `InputError`."""
    return parse_moves(read_bytes(path), os.fspath(path), suffixes)


def parse_moves(content: bytes, file: str, suffixes: tuple[str, ...] = SUFFIXES) -> Declared:
    declared, origin = Declared(), Origin.LIST
    foreign: dict[str, list[int]] = {}
    for number, line in _lines(content, file):
        if plain := _TWO_NAMES(line):
            old, new = plain_pair(written := plain[2], plain[4], suffixes)
            declared.moves.append(Move(old, new, origin, file, number, written))
            continue
        try:
            declared.moves.append(parse_move(*_two_names(line), suffixes, file, number))
        except InputError as error:
            if error.message in {_CSV, _HAS_ARROW, _MAPPING}:
                foreign.setdefault(error.message, []).append(number)
            else:
                declared.findings.append(Finding("invalid", error.message, file, number))
    for cause, (first, *others) in foreign.items():
        more = f" (and on {counted(len(others), 'more line')})" if others else ""
        declared.findings.append(Finding("invalid", cause + more, file, first))
        declared.complete = False
    return declared


def looks_like_header(text: str) -> bool:
    return bool(_HEADING.fullmatch(re.sub("[\"']", "", text)))


def format_move(old: str, new: str) -> str:
    """A line of a moves file that reads back as these two names."""
    return f"{_quoted(old)} {_quoted(new)}"


def append_lines(path: StrPath, lines: Sequence[str]) -> None:
    """Add lines to a moves file, in its own encoding and line ends. Raises `InputError`."""
    content = read_bytes(path) if os.path.exists(path) else b""
    text = decode(content, os.fspath(path))
    newline = found.group() if (found := re.search(r"\r\n|\n|\r", text)) else "\n"
    unfinished = text and not text.endswith(("\n", "\r"))
    added = (newline if unfinished else "") + "".join(line + newline for line in lines)
    try:
        write_atomically(os.path.realpath(path), Text.of(content).stored((text + added).encode()))
    except OSError as error:
        message = f"cannot write {os.fspath(path)}: {cause_of(error)}"
        raise InputError(message, os.fspath(path)) from None


def _lines(content: bytes, file: str) -> list[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    text = decode(content, file)
    if not text.isascii():
        for character, plain in _PLAIN_TEXT.items():
            text = text.replace(chr(character), plain or "")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = []
    number, position = 1, 0
    for found in re.finditer(r"^[^\S\n]*([^\s#].*)", text, re.MULTILINE):
        number += text.count("\n", position, found.start())
        position = found.start()
        lines.append((number, found[1].rstrip()))
        if len(lines) > MAX_MOVES:
            raise InputError(f"cannot read {file}: it has {TOO_MANY}", file, number)
    return lines


def _two_names(line: str) -> tuple[str, str]:
    words, bare = _split(line)
    if cause := _foreign_format(line, words, bare):
        raise InputError(cause)
    if len(words) == 2:
        return words[0], words[1]
    if looks_like_header(" ".join(words)):
        raise InputError(HEADER_ROW)
    if len(words) == 1:
        raise InputError(f"{shown(line)} has one name; a move needs the old name, then the new")
    raise InputError(
        f"{shown(line)} has more than two names; quote a name that holds a space, "
        "and start a comment with #"
    )


def _split(line: str) -> tuple[list[str], list[str]]:
    """The first few names of a line, and those among them that had no quotes."""
    words: list[str] = []
    bare: list[str] = []
    position = 0
    while len(words) < 5 and (word := _WORD.search(line, position)) and word[0][0] != "#":
        start, position = word.span()
        if line[start] not in _CLOSING_QUOTE:
            words.append(word[0])
            bare.append(word[0])
        elif closing := _CLOSING_QUOTE[line[start]].search(line, start + 1):
            words.append(line[start + 1 : closing.start()])
            position = closing.end()
        else:
            unclosed = f"{shown(line)} has a quote that is not closed before a space"
            raise InputError(_foreign_format(line, [line], [line]) or unclosed)
    return words, bare


def _foreign_format(line: str, words: list[str], bare: list[str]) -> str | None:
    """The cause, if the line is a move in some other notation."""
    if len(words) == 2 and not bare:
        return None
    if any(map(_ARROW.search, bare)) or (len(words) == 1 and _ARROW.search(words[0])):
        return _HAS_ARROW
    first_is_bare = bare[:1] == words[:1]
    if (
        line[0] in "{}"
        or re.match(r"""(["'])[^"']*\1\s*:""", line)
        or (first_is_bare and words[0].endswith(":") and kind_of(words[0]) is not Kind.LABEL)
        or (len(words) > 2 and words[1] in {"=", ":"})
    ):
        return _MAPPING
    if (
        _BETWEEN_FIELDS.search(line if len(words) != 2 else "")
        or (len(words) == 1 and re.search("[,;]", line))
        or any(word.endswith((",", ";")) or word.startswith((",", ";")) for word in bare)
    ):
        return _CSV
    return None


def _quoted(name: str) -> str:
    if re.fullmatch(r"[\w/.*-][\w/.*#:%?&=+~@-]*(?<!:)", name):
        return name
    return f"'{name}'" if re.search(r'"\s', name) else f'"{name}"'
