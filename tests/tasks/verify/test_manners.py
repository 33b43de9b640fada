"""`verify` towards hosts that are busy, slow or broken."""

import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest

from support.scripted import answer, drop, endless, in_turn, page, redirect, scripted, slow

TO_NEW = redirect("new.html")
GOOD = {"good.html": TO_NEW, "new.html": page()}


def many(count, behaviour):
    names = [f"old{number:03}" for number in range(count)]
    moves = "".join(f"{name} new\n" for name in names)
    return GOOD | {f"{name}.html": behaviour for name in names}, moves


def test_each_url_is_fetched_once_over_a_few_connections(verify):
    answers, moves = many(100, TO_NEW)
    with scripted(answers) as site:
        assert verify(site.url, moves, "--jobs", 3).found == []
    assert set(Counter(site.paths).values()) == {1}
    assert len(site.connections) <= 3


def test_as_many_requests_run_at_once_as_there_are_jobs(verify):
    together, running, most = threading.Barrier(4, timeout=20), set(), []

    def meet(handler):
        running.add(handler)
        together.wait()
        time.sleep(0.02)
        most.append(len(running))
        running.remove(handler)
        TO_NEW(handler)

    answers, moves = many(16, meet)
    with scripted(answers) as site:
        assert verify(site.url, moves, "--jobs", 4).found == []
    assert max(most) == 4


@pytest.mark.parametrize("trouble", [drop, answer(429), answer(503, Retry_After="soon")])
def test_passing_trouble_is_retried_and_lasting_trouble_is_no_broken_link(verify, trouble):
    with scripted(GOOD | {"a.html": in_turn(trouble, TO_NEW), "b.html": trouble}) as site:
        ran = verify(site.url, "a new\nb new\nc new", "--retries", 1)
    assert ran.found == [("unavailable", "b.html"), ("broken_redirect", "c.html")]
    assert [site.paths.count(f"{name}.html") for name in "abc"] == [2, 2, 1]


@pytest.mark.parametrize("when", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_holds_back_the_whole_host(verify, when):
    def busy(handler):
        answer(429, Retry_After=when())(handler)

    with scripted(GOOD | {"a.html": busy}) as site:
        ran = verify(site.url, "a new\ngood new", "--jobs", 1, "--retries", 0)
    assert ran.found == [("unavailable", "a.html")]
    asked = dict(zip(site.paths, site.times, strict=True))
    assert asked["good.html"] - asked["a.html"] >= 0.99


def test_a_pause_of_hours_is_not_sat_out(verify):
    with scripted(GOOD | {"a.html": answer(429, Retry_After=7200)}) as site:
        [finding] = verify(site.url, "a new").findings
    assert finding["message"].endswith("answers 429, and asks for a pause of 7,200 seconds")
    assert site.paths.count("a.html") == 1


def test_whatever_is_slow_is_a_time_out(verify):
    answers = {
        "body.html": endless(chunk=b"x", pause=0.05),
        "header.html": endless(b"HTTP/1.1 200 OK\r\nHeader: ", b"x", 0.05),
        "silent.html": slow(5, TO_NEW),
    }
    with scripted(GOOD | answers) as site:
        moves = "body new\nheader new\nsilent new\ngood new"
        ran = verify(site.url, moves, "--timeout", 1, "--retries", 0)
    assert ran.found == [("timeout", path) for path in answers]


def test_an_endless_body_is_cut_off(verify):
    answers = {
        "a.html": endless(),
        "b.html": endless(b"HTTP/1.1 301 Moved\r\nLocation: new.html\r\n\r\n"),
    }
    with scripted(GOOD | answers) as site:
        ran = verify(site.url, "a new\nb new")
    assert ran.found == [("unavailable", "a.html")]
    assert "128 MiB" in ran.findings[0]["message"]
    assert site.paths.count("a.html") == 1


def test_a_dead_host_is_given_up_and_every_url_still_reported(verify):
    answers, moves = many(100, drop)
    with scripted(answers) as site:
        ran = verify(site.url, moves, "--retries", 0, "--jobs", 1)
    assert [code for code, _ in ran.found] == ["unavailable"] * 100
    assert sum(path.startswith("old") for path in site.paths) == 20


def test_interim_responses_are_passed_over(verify):
    def hinted(then):
        def send(handler):
            handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n")
            handler.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 102 Processing\r\n\r\n")
            then(handler)

        return send

    answers = {path: hinted(then) for path, then in GOOD.items()}
    with scripted(answers, hinted(answer(404))) as site:
        ran = verify(site.url, "good new\nlost new", "--jobs", 1)
    assert ran.found == [("broken_redirect", "lost.html")]
    assert len(site.connections) == 1


@pytest.mark.parametrize("status", [401, 403, 429, 503])
def test_a_bot_check_that_starts_midway_breaks_no_link(verify, status):
    answers, moves = many(60, TO_NEW)

    def guarded(handler):
        allowed = answers.get(handler.path[1:], answer(404))
        (allowed if len(handler.script.paths) <= 14 else answer(status))(handler)

    with scripted({}, guarded) as site:
        ran = verify(site.url, moves, "--jobs", 1, "--retries", 0)
    assert [code for code, _ in ran.found] == ["unavailable"] * 50
    assert sum(path.startswith("old") for path in set(site.paths)) == 30


@pytest.mark.parametrize(
    "check", [answer(403, CF_Mitigated="challenge"), answer(202), answer(405, X_Amzn_Waf_Action=1)]
)
def test_a_bot_check_may_stop_one_url(verify, check):
    with scripted(GOOD | {"a.html": check}) as site:
        ran = verify(site.url, "a new\ngood new", "--retries", 0)
    assert ran.found == [("unavailable", "a.html")]


def test_a_403_is_a_fault_if_it_lasts_while_other_urls_answer(verify):
    with scripted(GOOD | {"once.html": in_turn(answer(403), TO_NEW)}, answer(403)) as site:
        ran = verify(site.url, "good new\nlost new\nonce new")
    assert ran.found == [("broken_redirect", "lost.html")]


def test_a_time_out_is_retried(verify):
    with scripted(GOOD | {"a.html": in_turn(slow(5, drop), TO_NEW)}) as site:
        assert verify(site.url, "a new", "--timeout", 1).found == []


def test_a_served_record_shows_that_a_403_is_no_bot_check(verify, project):
    record = project.pages("new").moves({"old": "new"}).build().read("compiler-links.json")
    with scripted({"compiler-links.json": answer(200, record)}, answer(403)) as site:
        assert ("broken_redirect", "old.html") in verify(site.url, None).found
