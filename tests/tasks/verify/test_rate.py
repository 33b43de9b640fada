"""`--rate`, on a clock that moves only while a request waits for its turn."""

import pytest

from sphinx_compiler_links.site import pace
from support.scripted import answer, in_turn, page, redirect, scripted

NAMES = [f"old{number}" for number in range(12)]
MOVES = "".join(f"{name} new\n" for name in NAMES)
SITE = {f"{name}.html": redirect("new.html") for name in NAMES} | {"new.html": page()}


@pytest.fixture
def waits(monkeypatch):
    moments = []
    monkeypatch.setattr(pace, "monotonic", lambda: moments[-1] if moments else 0)
    monkeypatch.setattr(pace, "_wait_until", lambda moment, stop: moments.append(moment))
    return moments


def spaced(count, rate):
    return pytest.approx([number / rate for number in range(1, count)])


def test_every_request_takes_a_turn(verify, waits):
    answers = SITE | {
        "old0.html": in_turn(answer(503), redirect("new.html")),
        "old1.html": in_turn(answer(403), redirect("new.html")),
    }
    with scripted(answers) as site:
        # A URL among the moves has the record fetched once more.
        ran = verify(site.url, f"{MOVES}x https://example.org/x", "--rate", 2.5)
    assert ran.status != 2
    assert [site.paths.count(path) for path in ("compiler-links.json", "old0.html")] == [2, 2]
    assert waits == spaced(len(site.paths), 2.5)


@pytest.mark.parametrize(
    "sign",
    [
        answer(404, X_RTD_Project="docs"),
        answer(404, '<head><meta name="readthedocs-project-slug" content="docs" /></head>'),
    ],
)
def test_read_the_docs_gets_under_four_a_second_unless_a_rate_is_given(verify, waits, sign):
    with scripted(SITE, sign) as site:
        assert "Kept to 3 requests a second" in verify(site.url, MOVES).stderr
        assert waits == spaced(len(site.paths), 3)
        waits.clear(), site.paths.clear()
        assert "Kept to" not in verify(site.url, MOVES, "--rate", 10).stderr
        assert waits == spaced(len(site.paths), 10)


def test_no_burst_comes_before_the_first_answer(verify, waits, project):
    built = project.pages("new").moves(dict.fromkeys(NAMES, "new")).build()
    with scripted({}, answer(404, X_RTD_Project="docs")) as site:
        verify(site.url, None, "--moves", built.out / "compiler-links.json")
    assert len(site.paths) >= len(NAMES)
    assert waits == spaced(len(site.paths), 3)


def test_a_record_named_by_its_url_takes_a_turn(verify, waits, project):
    record = project.pages("new").moves({"old0": "new"}).build().read("compiler-links.json")
    with scripted(SITE | {"record.json": answer(200, record)}) as site:
        verify(site.url, None, "--moves", f"{site.url}record.json", "--rate", 2)
    assert {"record.json", "old0.html"} <= set(site.paths)
    assert waits == spaced(len(site.paths), 2)


def test_other_hosts_are_not_held_back(verify, waits):
    with scripted(SITE) as site:
        assert verify(site.url, MOVES).found == []
    assert waits == []
