"""The moves file: reading it as people save it, and adding lines to it."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from sphinx_compiler_links.files import (
    StrPath,
    Text,
    cause_of,
    decode,
    read_bytes,
    write_atomically,
)
from sphinx_compiler_links.findings import Finding, InputError, counted
from sphinx_compiler_links.moves.layout import without_slash
from sphinx_compiler_links.moves.names import (
    GONE,
    PLAIN_NAME,
    PLAIN_OBJECT,
    SUFFIXES,
    Kind,
    Move,
    Origin,
    Place,
    is_external,
    kind_of,
    parse_move,
    parse_name,
    plain_pair,
    prefix_of,
    reads_as_address,
    shown,
)

MAX_MOVES = 1_000_000
TOO_MANY = "more than the limit of 1,000,000 moves; a wildcard can stand for a whole folder"

_PLAIN_TEXT = {0xFEFF: None, 0x200B: None, 0xA0: " ", 0x2007: " ", 0x202F: " "}
_CLOSING = {'"': '"', "'": "'", "“": "”", "‘": "’", "„": "“"}
_CLOSING_QUOTE = {opening: re.compile(rf"{end}(?=\s|$)") for opening, end in _CLOSING.items()}
_WORD = re.compile(r"\S+")
_TWO_NAMES = re.compile(rf'("?)({PLAIN_NAME})\1[ \t]+("?)({PLAIN_NAME})\3', re.ASCII).fullmatch
_TWO_OBJECTS = re.compile(rf"({PLAIN_OBJECT})[ \t]+({PLAIN_OBJECT})", re.ASCII).fullmatch
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})", re.IGNORECASE)
_ARROW = re.compile(r"[-=\u2010-\u2015\u2212]>|[→⇒⟶➔➜]")
# Nobody can tell these from `-`, or see them at all, so no file is named with one on purpose.
_FALSE_HYPHEN = re.compile("[\xad\u2010\u2011\u2212]")
# Those that Unicode does not class as dashes: minus, hyphen bullet, box line, long vowel.
_OTHER_DASHES = "\u2212\u2043\u2500\u30fc"
_SEPARATOR = re.compile("[,;]")
_BETWEEN_FIELDS = re.compile(r"""["'],\s*["']|["'];\s*["']""")
_HEADING = re.compile(
    r"(?:old|from|source|src|original)(?:[ _-]?(?:url|path|page|name|link)s?)?[\s,;]+"
    r"(?:new|to|target|destination|dest|dst|redirect)(?:[ _-]?(?:url|path|page|name|link)s?)?",
    re.IGNORECASE,
)

HEADER_ROW = "this looks like a header row; delete it, or start it with #"
_CSV = (
    "this looks like a spreadsheet's CSV; put spaces or a tab between the names, not , or ; "
    "and quote a name that holds a space, a comma or a semicolon"
)
_HAS_DASH = "there is a dash between the names; take it out, and leave only spaces"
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


class KnownSite(Protocol):
    """What the reader of a list asks about the site that it is for."""

    def owns(self, url: str) -> bool: ...

    def has(self, name: str) -> bool | None:
        """Whether it is a live page or file. None if that is not known."""


def read_moves(
    path: StrPath, suffixes: tuple[str, ...] = SUFFIXES, site: KnownSite | None = None
) -> Declared:
    """Read a moves file. Bad lines become findings; an unreadable file raises `InputError`."""
    return parse_moves(read_bytes(path), os.fspath(path), suffixes, site)


def parse_moves(
    content: bytes, file: str, suffixes: tuple[str, ...] = SUFFIXES, site: KnownSite | None = None
) -> Declared:
    declared, origin = Declared(), Origin.LIST
    foreign: dict[str, list[int]] = {}
    # Moves that may be rows of a CSV file, each with the target that it would have there.
    doubtful: dict[Move, str] = {}
    is_own = site.owns if site else lambda _url: False
    for number, line in _lines(content, file):
        if plain := _TWO_NAMES(line):
            old, new = plain_pair(written := plain[2], plain[4], suffixes)
            declared.moves.append(Move(old, new, origin, file, number, written))
            continue
        if plain := _TWO_OBJECTS(line):
            declared.moves.append(Move(plain[1], plain[2], origin, file, number, plain[1]))
            continue
        try:
            old, new, in_row = _two_names(line)
            declared.moves.append(parse_move(old, new, suffixes, file, number, is_own=is_own))
            if in_row:
                doubtful[declared.moves[-1]] = in_row
        except InputError as error:
            if error.message in {_CSV, _HAS_ARROW, _HAS_DASH, _MAPPING}:
                foreign.setdefault(error.message, []).append(number)
            else:
                declared.findings.append(Finding("invalid", error.message, file, number))
    if doubtful and (rows := _csv_rows(declared.moves, doubtful, _CSV in foreign, site)):
        declared.moves = [move for move in declared.moves if move not in rows]
        foreign[_CSV] = sorted([*foreign.get(_CSV, ()), *(move.line or 0 for move in rows)])
    for cause, (first, *others) in foreign.items():
        more = f" (and on {counted(len(others), 'more line')})" if others else ""
        declared.findings.append(Finding("invalid", cause + more, file, first))
        declared.complete = False
    return declared


def looks_like_header(text: str) -> bool:
    return bool(_HEADING.fullmatch(re.sub("[\"']", "", text)))


def refuse_dashes(name: str) -> None:
    """Raises `InputError` for what autocorrection, or a slip, has made of a `-`."""
    if name != GONE and _is_dashes(name):
        raise InputError(
            f"{shown(name)} is not the plain {GONE!r} that means gone; type that, "
            f"or write {shown(f'./{name}')} for a page of this name"
        )


def format_move(old: str, new: str) -> str:
    """A line of a moves file that reads back as these two names."""
    page, _, anchor = parse_name(old).partition("#")
    if kind_of(page) is Kind.PAGE and reads_as_address(page) and page == without_slash(page):
        old = str(Place(f"{page}.rst", anchor))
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


def _two_names(line: str) -> tuple[str, str, str]:
    """The old name and the new. The third is the new one, if the line may be a row of CSV."""
    words, bare = _split(line)
    if cause := _foreign_format(line, words, bare):
        raise InputError(cause)
    if len(words) == 2:
        for word in bare:
            refuse_dashes(word)
            if not is_external(word) and (found := _FALSE_HYPHEN.search(word)):
                raise InputError(
                    f"{shown(word)} holds a {unicodedata.name(found[0]).lower()}; type a plain -, "
                    "or quote the name if it really has that character"
                )
        is_row = any(map(_SEPARATOR.search, bare))
        return words[0], words[1], _SEPARATOR.split(" ".join(words))[1] if is_row else ""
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
            words.append(_ESCAPE.sub(_unescaped, line[start + 1 : closing.start()]))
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
    if len(words) == 3 and words[1] in bare and _is_dashes(words[1]):
        return _HAS_DASH
    first_is_bare = bare[:1] == words[:1]
    if (
        line[0] in "{}"
        or re.match(r"""(["'])[^"']*\1\s*:""", line)
        or (first_is_bare and words[0].endswith(":") and not _may_end_in_colon(words[0]))
        or (len(words) > 2 and words[1] in {"=", ":"})
    ):
        return _MAPPING
    if (
        _BETWEEN_FIELDS.search(line if len(words) != 2 else "")
        or (len(words) == 1 and _SEPARATOR.search(line))
        or (len(words) > 2 and any(map(_SEPARATOR.search, bare)))
        or any(re.search(r"""[,;]["“]""", word) for word in bare)
        or any(word.endswith((",", ";")) or word.startswith((",", ";")) for word in bare)
    ):
        return _CSV
    return None


def _may_end_in_colon(name: str) -> bool:
    """A label may, and a mere prefix gets a better message later."""
    return kind_of(name) is Kind.LABEL or name == prefix_of(name)


def _csv_rows(
    moves: list[Move], doubtful: dict[Move, str], has_rows: bool, site: KnownSite | None
) -> set[Move]:
    """`my notes,new` is a row and `a,b new` a move, and only their targets can tell."""
    olds = {without_slash(Place.of(move.old).page) for move in moves if move not in doubtful}

    def exists(name: str) -> bool | None:
        with suppress(InputError):
            page = Place.of(parse_name(name)).page
            if without_slash(page) in olds or kind_of(page) in (Kind.GONE, Kind.URL):
                return True
            return site.has(page) if site and kind_of(page) is Kind.PAGE else None
        return False

    def is_row(move: Move) -> bool:
        if kind_of(move.new) is not Kind.PAGE:
            return False
        if (is_there := exists(move.new)) is not None:
            return not is_there or ("#" not in move.new and bool(exists(doubtful[move])))
        if _SEPARATOR.search(Place.of(move.new).page):
            return True
        return bool(_SEPARATOR.search(move.old)) and (has_rows or not olds)

    return set(filter(is_row, doubtful))


def _is_dashes(name: str) -> bool:
    return bool(name) and all(unicodedata.category(c) == "Pd" or c in _OTHER_DASHES for c in name)


def _needs_escape(character: str) -> bool:
    """A space that is not the plain one, or an invisible mark: the reader forgives some of them."""
    return (
        character != " "
        and character <= "\uffff"
        and unicodedata.category(character) in {"Zs", "Cf"}
    )


def _unescaped(escape: re.Match[str]) -> str:
    """Any other `\\u` is a Windows path."""
    character = chr(int(escape[1], 16))
    return character if character in '"\\' or _needs_escape(character) else escape[0]


def _quoted(name: str) -> str:
    is_plain = re.fullmatch(r"[\w/.*-][\w/.*#:%?&=+~@-]*(?<!:)", name) and not _is_dashes(name)
    if is_plain or name == GONE:
        return name
    name = re.sub(r'\\(?=[uU])|"(?=[\s:])', lambda found: f"\\u{ord(found[0]):04x}", name)
    return '"{}"'.format("".join(f"\\u{ord(c):04x}" if _needs_escape(c) else c for c in name))
