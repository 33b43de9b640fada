"""Where `verify` gets the old names from."""

import shutil

import pytest

from support import command
from support.project import Project
from support.scripted import answer, drop, page, redirect, scripted

MOVES = """
old/*        new/*
big          one
big#part     two#part
two#before   two#part
api#*        generated/*#*
split#a      two#part
notes        two#part
back         one
one          back
dropped      -
"""


@pytest.fixture(scope="module", params=["html", "dirhtml"])
def original(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("site"))
    project.pages("new/a", "new/fresh", "old/fresh", "one", "api").page("two", sections=["Part"])
    project.page("generated/f", sections=["F"]).moves(MOVES)
    project.configure(html_baseurl="https://docs.example.org/v1/")
    return project.build(builder=request.param).out


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def file_of(out, name):
    return next(path for path in (out / f"{name}.html", out / name / "index.html") if path.exists())


def remove(out, name):
    """With its folder, which the server would list."""
    file_of(out, name).unlink()
    shutil.rmtree(out / name, ignore_errors=True)


def names(ran):
    return [
        (code, link.replace(".html", "").replace("/#", "#").strip("/")) for code, link in ran.found
    ]


def test_the_deployed_record_names_pages_and_anchors(verify, serve, out):
    url = serve(out)
    assert verify(url).stderr == "9 old URLs checked (0 redirected by the server): 0 findings.\n"
    assert verify(f"{url}index.html").status == 0
    remove(out, "old/a")
    file_of(out, "api").write_text("<p>No forwarding")
    two = file_of(out, "two")
    two.write_bytes(two.read_bytes().replace(b'id="part"', b""))
    assert names(verify(url)) == [
        ("wrong_target", "api#f"),
        ("broken_anchor", "big#part"),
        ("broken_anchor", "notes"),
        ("broken_anchor", "notes#before"),
        ("broken_redirect", "old/a"),
        ("broken_anchor", "split#a"),
        ("broken_anchor", "two#before"),
    ]
    assert "old/a" not in dict(map(reversed, names(verify(url, None, "--exclude", "old/*"))))


def test_a_local_record_or_the_inventory_lists_a_wildcards_names(verify, serve, out, original):
    (out / "compiler-links.json").unlink()
    remove(out, "old/a")
    url, lost = serve(out), [("broken_redirect", "old/a")]
    assert names(verify(url, None, "--moves", original / "compiler-links.json")) == lost
    assert names(verify(url, MOVES)) == lost


def test_a_deployment_older_than_the_moves_fails(verify, serve, out):
    ran = verify(serve(out), "api two\nnever nowhere\ntwo#x nowhere#y\n")
    assert [code for code, _ in ran.found] == ["wrong_target", "broken_redirect", "wrong_target"]


def test_folders_are_recognised_on_a_site_that_says_nothing_of_itself(verify):
    with scripted({"old/": redirect("/new/"), "new/": page()}) as site:
        ran = verify(site.url, "old new\nlost new\nhowto/* guides/*\n")
    assert ran.found == [("broken_redirect", "lost/")]
    assert "Not checked: 1 wildcard move" in ran.stderr


def test_wildcards_that_list_no_name_are_no_success(verify):
    with scripted({}) as site:
        ran = verify(site.url, "howto/* guides/*")
    assert ran.status == 2
    assert "nothing to request" in ran.stderr


def test_moves_in_a_loop_are_still_requested(verify):
    with scripted({"a.html": redirect("b.html"), "b.html": redirect("a.html")}) as site:
        ran = verify(site.url, "a b\nb a\n")
    assert ran.found == [("redirect_loop", "a.html"), ("redirect_loop", "b.html")]


def test_the_preset_names_the_old_pages_of_pytorchs_docs(verify, serve, project):
    out = project.pages("torch.compiler_faq").build().out
    url = serve(out)
    assert verify(url).status == 0
    (out / "dynamo/faq.html").unlink()
    assert verify(url).found == [("broken_redirect", "dynamo/faq.html")]
    assert verify(url, None, "--preset", "none").found == []
    (out / "compiler-links.json").unlink()
    assert verify(url).found == [("broken_redirect", "dynamo/faq.html")]


def test_a_site_that_redirects_as_a_whole_is_checked_where_it_is(verify, project):
    record = project.pages("new").moves({"old": "new"}).build().read("compiler-links.json")
    answers = {"latest/compiler-links.json": redirect("/2/compiler-links.json")}
    with scripted(answers | {"2/compiler-links.json": answer(200, record)}) as site:
        assert verify(f"{site.url}latest").found == [("broken_redirect", f"{site.url}2/old.html")]


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        (answer(404), "answers 404; give the URL of the site's top folder, or name"),
        (page("Log in"), "answers with HTML"),
        (answer(200, '{"format_version": 1}'), "is not a site record"),
        (redirect("compiler-links.json"), "redirects without end"),
        (drop, "the connection failed"),
    ],
)
def test_without_old_names_nothing_passes(verify, behaviour, cause):
    with scripted({}, behaviour) as site:
        ran = verify(site.url, None, "--retries", 0)
    assert ran.status == 2
    assert cause in ran.stderr


def test_a_record_on_another_host_is_not_fetched(verify):
    with scripted({}) as other, scripted({}, redirect(other.url)) as site:
        ran = verify(site.url)
    assert (ran.status, other.paths) == (2, [])


@pytest.mark.parametrize("flags", [["--jobs", "0"], ["--timeout", "nan"], ["--retries", "x"]])
def test_a_bad_number_is_refused(flags):
    with scripted({}) as site:
        ran = command.run("verify", site.url, *flags)
    assert (ran.status, site.paths) == (2, [])
    assert "is not a number from" in ran.stderr


def test_a_folder_is_no_url(verify):
    ran = verify("_build/html")
    assert ran.status == 2
    assert "is not a URL" in ran.stderr


@pytest.mark.parametrize(
    ("move", "old", "new"),
    [
        ("old index", "old/", ""),
        ("old g/index", "old/", "g/"),
        ("old.html new/", "old.html", "new/"),
    ],
)
def test_an_old_page_is_tried_in_both_layouts_where_nothing_settles_it(verify, move, old, new):
    with scripted({old: redirect(f"/{new}"), new: page()}) as site:
        ran = verify(site.url, move)
    assert (ran.status, "1 old URL checked" in ran.stderr) == (0, True)


def test_moves_of_urls_are_not_passed_in_silence(verify):
    with scripted({"a.html": redirect("b.html", 302), "b.html": page()}) as site:
        move = f"{site.url}old.html {site.url}new.html\n"
        assert (verify(site.url, move).status, verify(site.url, "").status) == (2, 2)
        ran = verify(site.url, move + "a b\n")
    assert "Not checked: 1 move whose old name is a URL" in ran.stderr
    assert "not 301 or 308: 1 redirect" in ran.stderr


def test_anchors_can_be_excluded(verify):
    with scripted({"a.html": redirect("b.html"), "b.html": page()}) as site:
        assert verify(site.url, "a b\na#x b#y").status == 1
        assert verify(site.url, "a b\na#x b#y", "--exclude", "a#*").status == 0
