import json
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.redirects import plan_redirects
from sphinx_compiler_links.site.open import parse_site
from sphinx_compiler_links.site.record import dump_record
from support.moves import where

# Users have stored records like this one. It never changes: a new format gets a new file.
FORMAT_1 = Path(__file__).with_name("record-format-1.json").read_bytes()
ALL_KEYS = Path(__file__).with_name("record-format-1-all-keys.json").read_bytes()
HEADER = b"# Sphinx inventory version 2\n# Project: p\n# Version: 1\n# The rest is zlib.\n"


def inventory(*lines):
    return HEADER + zlib.compress("".join(f"{line}\n" for line in lines).encode())


def test_a_record_of_format_1_opens_whole():
    site = parse_site(FORMAT_1, "record")
    assert json.loads(dump_record(site)) == json.loads(FORMAT_1)
    resolver = site.catalog().resolver(site.live())
    assert where(resolver, "how/setup#old") == "guide/setup#proxy"
    assert where(resolver, "ir") == "guide/setup"


def test_a_record_with_objects_and_files_opens_whole():
    site = parse_site(ALL_KEYS, "record")
    assert json.loads(dump_record(site)) == json.loads(ALL_KEYS)
    resolver = site.catalog().resolver(site.live())
    assert where(resolver, "old#pkg.Old.run") == "api#pkg.New.run"
    assert where(resolver, "old#pkg.tool") == "https://up.example/lib.html#lib.tool"
    assert where(resolver, "faq") == "api#usage"
    assert site.copies == {"guide.pdf": "manual.pdf"}


@pytest.mark.parametrize("target", ["javascript:alert(1)", "../out", "href:a b", "a\nb", ""])
def test_a_record_with_a_move_that_we_never_write_is_refused(target):
    record = json.loads(FORMAT_1) | {"moves": {"old": target}}
    with pytest.raises(InputError, match="not a site record"):
        parse_site(json.dumps(record).encode(), "record")


@pytest.mark.parametrize(
    ("urls", "layout"),
    [
        (["index.html", "a%20b/index.html", "a%20b/index.html#x"], (False, ".html")),
        (["", "a%20b/", "a%20b/#x"], (True, ".html")),
        (["index", "a%20b/index", "a%20b/index#x"], (False, "")),
    ],
)
def test_an_inventory_tells_real_pages_from_old_names(urls, layout):
    names = ["index", "a b/index", "old"]
    lines = [f"{name} std:doc -1 {url} Title" for name, url in zip(names, urls, strict=True)]
    site = parse_site(inventory(*lines, f"x std:label -1 {urls[1]}#$ -", "f py:func 1 a -"), "inv")
    assert (site.layout.folders, site.layout.link_suffix) == layout
    assert list(site.pages) == names[:2]
    assert (site.moves, site.labels) == ({"old": "a b/index#x"}, {"x": "a b/index#x"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<!DOCTYPE html><title>Log in</title>", "is an HTML page"),
        (inventory("a std:doc -1 a.html A")[:-4], "cut short"),
        (HEADER + b"not zlib", "damaged"),
        (b"[" * 100_000, "neither"),
        (b'{"a":' * 100_000, "not a site record"),
    ],
    ids=range(5),
)
def test_what_is_neither_gets_a_message(content, cause):
    with pytest.raises(InputError, match=cause):
        parse_site(content, "file")


def test_an_inventory_that_unpacks_past_the_limit_is_refused():
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(bytes(1 << 20)) for _ in range(129)) + packer.flush()
    with pytest.raises(InputError, match="128 MiB"):
        parse_site(HEADER + packed, "file")


def is_usable_or_refused(content):
    try:
        site = parse_site(content, "the-name")
    except InputError as error:
        return error.message.startswith("the-name ")
    plan = plan_redirects(site.catalog().resolver(site.live()))
    return not plan.redirects.keys() & site.pages.keys()


TEXT = st.text("a/#*$.- :", max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.sampled_from([FORMAT_1, ALL_KEYS]), st.sampled_from(sorted(json.loads(ALL_KEYS))), JSON)
def test_any_damaged_record_is_usable_or_refused(record, key, value):
    assert is_usable_or_refused(json.dumps(json.loads(record) | {key: value}).encode())


@settings(max_examples=300)
@given(st.lists(st.tuples(TEXT, st.sampled_from(["doc", "label"]), TEXT), max_size=4))
def test_odd_entries_of_an_inventory_do_not_spoil_the_rest(entries):
    lines = [f"{name} std:{kind} -1 {url} -" for name, kind, url in entries]
    content = inventory(*lines, *(f"p{n} std:doc -1 p{n}.html -" for n in range(5)))
    assert "p0" in parse_site(content, "file").pages
    assert is_usable_or_refused(content)
