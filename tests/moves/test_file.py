import codecs
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves import file as moves_file
from sphinx_compiler_links.moves.file import append_lines, format_move, parse_moves, read_moves
from sphinx_compiler_links.moves.names import is_safe_page, parse_name

CLEAN = '# A comment.\nold/a new/a\n"old/b c" new/größe#über\n\nref:x ref:y\n'
MOVES = [("old/a", "new/a"), ("old/b c", "new/größe#über"), ("ref:x", "ref:y")]
SAVED_AS = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "tabs and indents": CLEAN.replace(" new", "\t\tnew").replace("\n", " \n  ").encode(),
    "no-break spaces": CLEAN.replace(" ", "\xa0").encode(),
    "single quotes": CLEAN.replace('"', "'").encode(),
    "curly quotes": CLEAN.replace('"old/b c"', "“old/b c”").encode(),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "dot-slash": CLEAN.replace("old/", "./old/").replace("new/", "/new/").encode(),
    "suffixes": CLEAN.replace("/a", "/a.rst").replace("#über", ".html#über").encode(),
    "trailing comments": CLEAN.replace("\n", "  # it's -> here, \"now\n").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
    "two files joined": CLEAN.replace("ref:x", "\ufeffref:X").encode("utf-8-sig"),
}


def pairs(declared):
    return [(move.old, move.new) for move in declared.moves]


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(variant):
    declared = parse_moves(SAVED_AS[variant], "moves.txt")
    assert (pairs(declared), declared.findings) == (MOVES, [])
    assert [move.line for move in declared.moves] == [2, 3, 5]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lonely", "one name"),
        ("a #b", "one name"),
        ("a b c", "more than two"),
        ('"a b', "quote"),
        ("a,b", "CSV"),
        ("a;b", "CSV"),
        ("a, b", "CSV"),
        ('"a","b"', "CSV"),
        ('"a", "b"', "CSV"),
        ("my notes,guide/setup", "CSV"),
        ("my notes;guide/setup#a", "CSV"),
        ("my old notes,my new notes", "CSV"),
        ("my notes,-", "CSV"),
        ("my notes,https://a.example/", "CSV"),
        ('notes,"my guide"', "CSV"),
        ('"my notes",guide', "CSV"),
        *((f"setup {dash}", "plain '-'") for dash in [*"‐‑‒–—―−﹘﹣－", "--", "——"]),
        ("set‑up b", "non-breaking hyphen"),
        ("a – b", "dash between"),
        ("a - b", "dash between"),
        ("a –> b", "arrow"),
        ("a -> b", "arrow"),
        ("a->b", "arrow"),
        ("a => b", "arrow"),
        ("a → b", "arrow"),
        ("a: b", "YAML"),
        ('"a": "b",', "JSON"),
        ("Old URL\tNew URL", "header row"),
        ("a javascript:alert(1)", "http"),
        ("a JavaScript:alert(1)", "http"),
        ("a data:text/html,x", "http"),
        ("a //host/b", "http"),
        ("a https://", "valid host"),
        ("../outside index", "leaves the site"),
        ("a/../../outside index", "leaves the site"),
        ("C:\\outside index", "leaves the site"),
        ("a\x1b b", "control character"),
        (f"{'x' * 300} b", "too long"),
        ("c#.rst b", "means an anchor"),
        ("a/*/* b", "more than one *"),
        ("a b/*", "has none"),
        ("- a", "only be the new name"),
        ("ref:a b", "both labels"),
        ("https://a.example/x page", "only move to a URL"),
        ('"" b', "empty"),
    ],
)
def test_a_bad_line_names_its_cause_and_the_others_still_count(line, cause):
    declared = parse_moves(f"x y\n{line}\nz y\n".encode(), "moves.txt")
    assert pairs(declared) == [("x", "y"), ("z", "y")]
    (finding,) = declared.findings
    assert (finding.code, finding.file, finding.line) == ("invalid", "moves.txt", 2)
    assert cause in finding.message


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ('setup "–"', ("setup", "–")),
        ('"set‑up" "a,b;c"', ("set‑up", "a,b;c")),
        ("2019–2020 b", ("2019–2020", "b")),
        ("a,b c", ("a,b", "c")),
        ("a b#f(x,y)", ("a", "b#f(x,y)")),
        ("a;b https://a.example/x,y;z", ("a;b", "https://a.example/x,y;z")),
        ("a\u200b\xa0\u200bb", ("a", "b")),
        ('"a\u200b\xa0b" c', ("a b", "c")),
        (r'"a\u00a0b" "c\u200B"', ("a\xa0b", "c\u200b")),
        (r'"a\uface" b\u00a0', ("a/uface", "b/u00a0")),
    ],
)
def test_odd_characters_in_a_good_line(line, move):
    declared = parse_moves(f"x y\n{line}\n".encode(), "moves.txt")
    assert (pairs(declared), declared.findings) == ([("x", "y"), move], [])


def test_a_whole_file_in_another_notation_gets_one_message():
    declared = parse_moves(b"old,new\na,b\nc,my d\n", "moves.csv")
    assert not declared.moves
    assert [finding.line for finding in declared.findings] == [1]
    assert not declared.complete


@pytest.mark.parametrize(
    ("content", "line"),
    [("a b\ngröße c\n".encode("cp1252"), 2), ("a b\n".encode("utf-16-le"), 1), (b"\x89PNG\0", 1)],
)
def test_an_encoding_is_never_guessed(content, line):
    with pytest.raises(InputError, match="save it as UTF-8") as raised:
        parse_moves(content, "moves.txt")
    assert raised.value.line == line


def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate(128 * 1024 * 1024 + 1)
    with pytest.raises(InputError, match="128 MiB"):
        read_moves(tmp_path / "huge.txt")
    monkeypatch.setattr(moves_file, "MAX_MOVES", 2)
    assert len(parse_moves(b"# one\na b\nc d\n", "moves.txt").moves) == 2
    with pytest.raises(InputError, match="more than the limit"):
        parse_moves(b"a b\nc d\ne f\n", "moves.txt")


def test_only_known_suffixes_are_stripped():
    assert parse_name("torch.compiler_faq") == "torch.compiler_faq"
    assert parse_name("notes.md.rst") == "notes.md"
    assert parse_name("notes.txt", (".txt",)) == "notes"


@pytest.mark.parametrize("variant", SAVED_AS)
def test_appending_keeps_what_is_there(tmp_path, variant):
    path = tmp_path / "moves.txt"
    path.write_bytes(SAVED_AS[variant])
    append_lines(path, [format_move("né w", "b")])
    assert path.read_bytes().startswith(SAVED_AS[variant])
    assert pairs(read_moves(path)) == [*MOVES, ("né w", "b")]


TRICKY = st.text("ab/\\.#*-:,;'\" \t>é\u0301\xa0%{", max_size=12)


@settings(max_examples=500)
@given(
    st.binary(max_size=40) | st.lists(TRICKY, max_size=4).map(lambda rows: "\n".join(rows).encode())
)
def test_any_bytes_give_safe_moves_or_a_message(content):
    try:
        declared = parse_moves(content, "moves.txt")
    except InputError as error:
        assert error.line  # noqa: PT017
        return
    assert all(finding.line for finding in declared.findings)
    assert declared.moves or declared.findings or not re.search(rb"(?m)^[a-z]", content)
    for move in declared.moves:
        assert parse_name(move.old, ()) == move.old
        assert is_safe_page(move.old.partition("#")[0].removesuffix("/"))


PIECES = [*"ab/\\.#-–‑:,;'\"“” >é\u0301%?=", *"\xa0\u2007\u202f\u3000\u200b\u200d\ufeff\xad"]
ODD = st.lists(st.sampled_from([*PIECES, "\\u00a0", "%41", ".htm"]), max_size=8).map("".join)


@settings(max_examples=1500)
@given(ODD, ODD)
def test_a_formatted_move_reads_back_or_is_refused(old, new):
    try:
        names = tuple(parse_name(text) for text in (old, new))
        line = format_move(*names)
    except InputError:
        return
    assert pairs(parse_moves(line.encode(), "moves.txt")) == ([] if names[0] == "-" else [names])
