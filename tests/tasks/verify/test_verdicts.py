"""What `verify` says of each way in which an old URL can end."""

import pytest

from support.scripted import answer, page, redirect, scripted


def refresh(url, script=""):
    return page(head=f'{script}<meta http-equiv="refresh" content="0; url={url}">')


def canonical(url):
    return page(head=f'<link rel="canonical" href="{url}">')


KEEPS_HASH = "<script>location = 'new.html' + location.hash</script>"
MENTIONS_HASH = "<script>go(location.hash)</script>"
NEW = {"new.html": page('<h2 id="größe">New</h2>'), "other.html": page("Other")}


@pytest.mark.parametrize(
    ("answers", "code"),
    [
        ({"old.html": redirect("/new.html")}, None),
        ({"old.html": redirect("new.html?from=old", 302), "new.html?from=old": page()}, None),
        ({"old.html": refresh("new.html")}, None),
        ({"old.html": page(head="<script>location.replace('new.html')</script>")}, None),
        ({"old.html": redirect("old"), "old": redirect("new/"), "new/": page()}, None),
        ({}, "broken_redirect"),
        ({"old.html": redirect("missing.html")}, "broken_redirect"),
        ({"old.html": redirect("javascript:void(0)")}, "broken_redirect"),
        ({"old.html": redirect("http://[bad")}, "broken_redirect"),
        ({"old.html": answer(301)}, "broken_redirect"),
        ({"old.html": page("Still here")}, "wrong_target"),
        ({"old.html": redirect("other.html")}, "wrong_target"),
        ({"old.html": redirect("a"), "a": refresh("new.html")}, "extra_hops"),
        ({"old.html": redirect("a"), "a": refresh("old.html")}, "redirect_loop"),
        ({"old.html": refresh("old.html")}, "redirect_loop"),
        (
            {"old.html": redirect("0"), **{f"{n}": redirect(n + 1) for n in range(40)}},
            "redirect_loop",
        ),
    ],
)
def test_the_end_of_an_old_page(verify, answers, code):
    with scripted(NEW | answers) as site:
        assert verify(site.url, "old new").found == ([(code, "old.html")] if code else [])


def test_a_finding_names_the_move_the_url_and_its_target(verify, tmp_path):
    with scripted(NEW) as site:
        ran = verify(site.url, "gone -\nold new\nold#a new#größe\n")
    assert ran.findings == [
        {
            "code": "broken_redirect",
            "message": f"{site.url}old.html answers 404",
            "file": str(tmp_path / "moves.txt"),
            "line": 2,
            "link": f"{site.url}old.html",
            "replacement": f"{site.url}new.html",
        }
    ]


@pytest.mark.parametrize(
    ("move", "old", "code"),
    [
        ("old new#größe", redirect("new.html#gr%C3%B6%C3%9Fe"), None),
        ("old new#größe", redirect("new.html"), "broken_anchor"),
        ("old new#lost", redirect("new.html#lost"), "broken_anchor"),
        ("old#größe new#größe", redirect("new.html"), None),
        ("old#größe new#größe", refresh("new.html"), "broken_anchor"),
        ("old#größe new#größe", refresh("new.html", KEEPS_HASH), None),
        ("old#größe new#größe", refresh("new.html", MENTIONS_HASH), "broken_anchor"),
        ("old#a new#größe", page("The section has left"), "wrong_target"),
        ("old#a new#größe", page('<p id="a">It is back</p>'), None),
    ],
)
def test_the_fragment_travels_as_in_a_browser(verify, move, old, code):
    with scripted(NEW | {"old.html": old}) as site:
        assert [found[0] for found in verify(site.url, move).found] == [code] * bool(code)


@pytest.mark.parametrize(
    "otherwise",
    [
        page("Home"),
        redirect("/", 302),
        lambda handler: page(f"No {handler.path} here<script>{id(handler)}</script>")(handler),
    ],
)
def test_a_host_that_answers_everything_hides_no_fault(verify, otherwise):
    answers = {"": page("Home"), "index.html": page("Home"), "right.html": redirect("new.html")}
    answers |= {"home.html": redirect("index.html"), "to-lost.html": redirect("lost.html")}
    with scripted(NEW | answers, otherwise) as site:
        ran = verify(site.url, "right new\nhome index\nto-lost lost\nnever new\n")
    assert ran.found == [("soft_404", "never.html"), ("soft_404", "to-lost.html")]


@pytest.mark.parametrize(
    ("link", "is_bad"), [("new.html", False), ("missing.html", True), ("a.html", True)]
)
def test_a_canonical_must_be_a_real_page_and_is_reported_once(verify, link, is_bad):
    answers = {"a.html": redirect("new.html"), "b.html": redirect("new.html")}
    with scripted(answers | {"new.html": canonical(link)}) as site:
        assert verify(site.url, "a new\nb new").found == [("bad_canonical", link)] * is_bad


def test_a_preview_stands_in_for_the_published_site(verify):
    with scripted({}) as published:
        base = f"{published.url}v1/"
        answers = {"old.html": redirect(f"{base}new.html"), "new.html": canonical(f"{base}x.html")}
        with scripted(answers) as site:
            ran = verify(site.url, "old new", "--base-url", base)
    assert ran.found == [("bad_canonical", f"{base}x.html")]
    assert published.paths == []


def test_other_hosts_are_asked_only_when_told(verify):
    with scripted({"there": redirect("on"), "on": redirect("end"), "end": page()}) as other:
        answers = {name + ".html": redirect(other.url + name) for name in ("there", "dead", "off")}
        answers |= {"old.html": redirect("new.html"), "new.html": canonical(f"{other.url}none")}
        moves = f"there {other.url}there\ndead {other.url}dead\noff {other.url}end\nold new\n"
        with scripted(answers) as site:
            ran = verify(site.url, moves)
            assert (ran.found, other.paths) == ([("wrong_target", "off.html")], [])
            assert "Not requested: 2 targets on other hosts" in ran.stderr
            assert verify(site.url, moves, "--external").found == [
                ("broken_redirect", "dead.html"),
                ("broken_redirect", "off.html"),
                ("bad_canonical", f"{other.url}none"),
            ]


def test_credentials_go_to_the_site_alone_and_are_never_shown(verify):
    with scripted({}) as other, scripted({"old.html": redirect(other.url)}) as site:
        ran = verify(site.url.replace("//", "//me:secret@"), f"old {other.url}", "--external")
    assert {headers["Authorization"] for headers in site.headers} == {"Basic bWU6c2VjcmV0"}
    assert [headers["Authorization"] for headers in other.headers] == [None]
    assert ran.findings
    assert "secret" not in ran.stdout + ran.stderr


JSON = answer(200, '{"error": "not found"}', Content_Type="application/json")
TEXT = answer(200, "not found", Content_Type="text/plain; charset=utf-8")


@pytest.mark.parametrize(
    ("target", "words"),
    [
        (answer(204), "answers 204"),
        (answer(205), "answers 205"),
        (answer(200), "nothing to see"),
        (answer(200, " \n", Content_Type="text/html"), "nothing to see"),
        (page(""), "nothing to see"),
        (JSON, "application/json"),
        (TEXT, "text/plain"),
        (answer(200, "<p>Text", Content_Disposition="attachment; filename=a"), "a download"),
        (answer(200, b"\x1f\x8b\x08<p>", Content_Type="text/html"), "bare text"),
        (answer(200, '{"error": "<none>"}', Content_Type="text/html"), "bare text"),
        (answer(200, "<?xml version='1.0'?><Error>NoSuchKey</Error>"), "bare text"),
        (answer(200, "not found"), "bare text"),
        (answer(200, "not found", Content_Type="text/html"), "bare text"),
        (answer(200, "<p>" * 50_000, Content_Type="binary/octet-stream"), "octet-stream"),
    ],
)
@pytest.mark.parametrize("path", ["new.html", "new/", "new"])
def test_a_page_must_answer_with_a_page(verify, target, words, path):
    with scripted({"old.html": redirect(path), "old/": redirect(f"/{path}"), path: target}) as site:
        [finding] = verify(site.url, "old new").findings
    assert finding["code"] == "broken_redirect"
    assert words in finding["message"]


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("manual.pdf", answer(200, b"%PDF" * 50_000, Content_Type="application/pdf")),
        ("notes.txt", answer(200, "Notes", Content_Type="text/plain")),
        ("schema.json", answer(200, "{}", Content_Type="application/json")),
        ("new.html", answer(200, "<p>Sniffed</p>")),
        ("new.html", answer(203, "<p>By a proxy</p>", Content_Type="application/xhtml+xml")),
        ("new.html", page('<script src="app.js"></script>')),
    ],
)
def test_a_real_file_or_an_unusual_page_passes(verify, path, target):
    with scripted({"old.html": redirect(path), path: target}) as site:
        assert verify(site.url, f"old {path}").found == []
        assert verify(site.url, f"old {site.url}{path}").found == []


@pytest.mark.parametrize("otherwise", [JSON, TEXT, page("Home")])
def test_a_missing_file_is_known_by_the_answer_to_any_unknown_path(verify, otherwise):
    with scripted({"old.html": redirect("notes.txt")}, otherwise) as site:
        assert verify(site.url, "old notes.txt").found == [("soft_404", "old.html")]


@pytest.mark.parametrize(
    ("move", "old", "code"),
    [
        ("old new", answer(200, Refresh="0; url=new.html"), None),
        ("old new", answer(200, "Wait", Refresh="2;/new.html", Content_Type="text/plain"), None),
        ("old new#größe", answer(200, "<p>Wait", Refresh="0;URL='new.html#gr%C3%B6%C3%9Fe'"), None),
        ("old#größe new#größe", answer(200, Refresh="0; url=new.html"), "broken_anchor"),
        ("old new", answer(200, Refresh="0; url=other.html"), "wrong_target"),
        ("old new", answer(200, "<p>Reloads", Refresh="5"), "wrong_target"),
        ("old new", answer(200, Refresh="0; url=old.html"), "redirect_loop"),
        ("old#größe new#größe", answer(200, KEEPS_HASH, Refresh="0; url=new.html"), None),
    ],
)
def test_a_refresh_header_acts_as_the_tag_does(verify, move, old, code):
    with scripted(NEW | {"old.html": old}) as site:
        assert [found[0] for found in verify(site.url, move).found] == [code] * bool(code)


@pytest.mark.parametrize("old", [refresh("New.html"), redirect("New.html"), redirect("new")])
def test_a_host_that_lowercases_urls_adds_no_fault(verify, old):
    def respell(handler):
        path = handler.path.lower().removesuffix(".html")
        (answer(404) if path == handler.path else redirect(path))(handler)

    answers = {"guide/old": old, "guide/new": canonical("New.html"), "guide/off": redirect("old2")}
    with scripted(answers | {"guide/old2": page("Other")}, respell) as site:
        ran = verify(site.url, "Guide/Old Guide/New\nGuide/Off Guide/New")
    assert ran.found == [("wrong_target", "Guide/Off.html")]


@pytest.mark.parametrize(("text", "found"), [("Lower", []), ("Upper", ["wrong_target"])])
def test_letter_case_counts_where_the_host_has_two_pages(verify, text, found):
    answers = {"old.html": redirect("api.html"), "api.html": page("Lower"), "API.html": page(text)}
    with scripted(answers) as site:
        assert [code for code, _ in verify(site.url, "old API").found] == found


@pytest.mark.parametrize("password", ["se cret", "se/cret", "se#cret", "s@e cret", "se%2Fcret"])
def test_a_password_is_not_shown_however_it_is_written(verify, password):
    with scripted({}) as site:
        for moves in (None, "old new"):
            ran = verify(site.url.replace("//", f"//me:{password}@"), moves, "--retries", 0)
            assert ran.status
            assert "cret" not in ran.stdout + ran.stderr
