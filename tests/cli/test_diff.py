"""`compiler-links diff`, as a user runs it."""

import importlib.util
import shutil

import pytest

from support import programs
from support.command import run
from support.prose import page, prose, redirect, section, write_site

A, B, C, D = map(prose, "abcd")
AUTOMATIC_IDS = """
.. code-block:: python
   :linenos:

   pass

.. index:: word

A note [#]_

.. [#] Its text.
"""


@pytest.fixture
def sites(tmp_path):
    """One page moved and had a section retitled, and one was deleted."""
    old = {
        "setup": page("Setup", A, section("Proxy", B)),
        "old": page("Old", C, section("Part", D)),
    }
    write_site(tmp_path / "old", old)
    write_site(tmp_path / "new", {"guide/setup": page("Setup", A, section("Firewalls", B))})
    return tmp_path


def diff(folder, *options):
    return run("diff", "old", "new", *options, cwd=folder)


def suggestions(old, new, *options):
    ran = run("diff", old, new, "--format", "json", *options)
    assert ran.status == bool(ran.findings), ran.stderr
    return {row["link"]: (row["replacement"], row["confident"]) for row in ran.findings}


def test_each_loss_is_a_line_with_its_move(sites):
    ran = diff(sites)
    assert ran.status == 1
    assert ran.stdout.splitlines() == [
        "lost: the page 'old' is lost, with 1 anchor; "
        "no successor found, so try the nearest index: old index",
        "lost: the page 'setup' is lost; add the move: setup guide/setup",
        "lost: the anchor 'setup#proxy' is lost; add the move: setup#proxy guide/setup#firewalls",
    ]
    assert "1 kept, 0 redirected, 4 lost (3 listed, 1 with a listed page or object)" in ran.stderr
    assert "new has no site record, so it must be a clean build" in ran.stderr


def test_json_has_names_as_in_a_moves_file(sites):
    finding = diff(sites, "--format", "json").findings[1]
    assert finding.pop("message")
    assert finding == {
        "code": "lost",
        "file": None,
        "line": None,
        "link": "setup",
        "replacement": "guide/setup",
        "confident": True,
    }


def test_excluded_names_and_given_moves_are_no_losses(sites):
    (sites / "moves.txt").write_text("old -\nsetup guide/setup\n")
    ran = diff(sites, "--moves", "moves.txt", "--exclude", "*#proxy")
    assert (ran.status, ran.stdout) == (0, "")
    assert "1 redirected, 2 gone on purpose, 0 lost" in ran.stderr


def test_write_keeps_the_file_and_adds_nothing_twice(sites):
    file = sites / "moves.txt"
    file.write_bytes(b"# old pages\r\na index")
    assert diff(sites, "--write", file).status == 1
    written = file.read_bytes()
    assert written.decode().split("\r\n") == [
        "# old pages",
        "a index",
        "setup guide/setup",
        "setup#proxy guide/setup#firewalls",
        "# old index  # no successor found",
        "# old#* index  # no successor found",
        "",
    ]
    assert diff(sites, "--write", file).status == 1
    assert file.read_bytes() == written
    file.write_bytes(written.replace(b"\n# ", b"\n"))
    assert diff(sites, "--write", file).status == 0


@pytest.mark.parametrize("line", ["setup.rst nowhere", "# setup guide/setup", "* guide/*"])
def test_write_respects_what_the_file_says_of_a_page(sites, line):
    file = sites / "moves.txt"
    file.write_text(f"{line}\n")
    diff(sites, "--write", file, "--exclude", "old", "--exclude", "*#*")
    assert file.read_text() == f"{line}\n"


def test_write_supplies_the_exact_lines_that_a_wildcard_needs(sites):
    file = sites / "moves.txt"
    file.write_text("ol* guide/setup\n")
    diff(sites, "--write", file)
    assert "old guide/setup" in file.read_text().splitlines()


@pytest.mark.parametrize("guess", ["setup guide/setup  # a guess", "setup index  # a guess "])
def test_a_guess_of_an_earlier_run_does_not_keep_the_confident_line_out(sites, guess):
    file = sites / "moves.txt"
    file.write_text(f"# {guess}\n")
    diff(sites, "--write", file)
    assert file.read_text().splitlines()[:2] == [f"# {guess}", "setup guide/setup"]


def test_write_adds_no_wildcard_for_anchors_that_have_a_comment_each(tmp_path):
    write_site(tmp_path / "old", {"a": page("A", A, section("X", B), section("Y", C))})
    write_site(tmp_path / "new", {"a": page("A", A)})
    text = "# a#x a  # no successor found\n# a#y a  # no successor found\n"
    (tmp_path / "moves.txt").write_text(text)
    assert "Added 0 moves and 0 comments" in diff(tmp_path, "--write", "moves.txt").stderr


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_anchors_with_no_successor_take_one_line_for_their_page(project, serve, tab, builder):
    def write(name, *headings):
        parts = (f"{heading}\n-----\n\n{prose(name + heading, 20)}" for heading in headings)
        return "\n\n".join([prose(name, 200), *parts])

    for name in ("live", "moved", "emptied"):
        project.page(name, write(name, "Kept", "One", "Two"), title=name)
    old = project.build(builder=builder, out="old").out
    project.delete("moved.rst").delete("emptied.rst").moves("")
    project.page("live", write("live", "Kept"), title="live")
    project.page("to/moved", write("moved", "Kept"), title="moved")
    project.page("to/emptied", write("emptied"), title="emptied")
    new, file = project.build(builder=builder).out, project.source / "moves.txt"
    assert len(run("diff", old, new, "--write", file, "--format", "json").findings) == 9
    written = file.read_text()
    assert written.splitlines() == [
        "emptied to/emptied",
        "moved to/moved",
        "# emptied#* to/emptied  # no successor found for "
        "'emptied#kept', 'emptied#one', 'emptied#two'",
        "# live#* live  # no successor found for 'live#one', 'live#two'",
        "# to/moved#* to/moved  # no successor found for 'moved#one', 'moved#two'",
    ]
    run("diff", old, new, "--write", file)
    assert file.read_text() == written
    project.moves(written.replace("\n# ", "\n")).configure(compiler_links_baseline=str(old))
    base, end = serve(project.build(builder=builder).out), ".html" if builder == "html" else "/"
    for start, target in (("live", "live"), ("moved", "to/moved")):
        for anchor, arrives in (("#kept", "#kept"), ("#one", "")):
            tab.goto("about:blank")
            tab.goto(base + start + end + anchor, wait_until="commit")
            tab.wait_for_url(base + target + end + arrives)


def test_write_exits_with_0_once_every_loss_has_its_move(sites):
    assert diff(sites, "--write", "moves.txt", "--exclude", "old").status == 0


@pytest.mark.parametrize("content", ["one two three\n", '{"format_version": 1}'])
def test_write_leaves_a_file_that_is_no_moves_file_alone(sites, content):
    (sites / "other.txt").write_text(content)
    ran = diff(sites, "--write", "other.txt")
    assert ran.status == 2
    assert "other.txt" in ran.stderr
    assert (sites / "other.txt").read_text() == content


@pytest.mark.parametrize(
    ("old", "cause"),
    [("missing", "no such file"), ("empty", "has no pages"), ("docs", "is a source folder")],
)
def test_a_wrong_folder_is_bad_input(sites, old, cause):
    (sites / "empty").mkdir()
    (write_site(sites / "docs/_build", {}).parent / "conf.py").touch()
    ran = run("diff", old, "new", cwd=sites)
    assert ran.status == 2
    assert cause in ran.stderr


def test_an_inventory_url_that_answers_with_html_says_so(sites, serve):
    (sites / "old/objects.inv").write_text("<!DOCTYPE html><title>Sign in</title>")
    ran = run("diff", serve(sites / "old") + "objects.inv", sites / "new")
    assert ran.status == 2
    assert "is an HTML page, not an objects.inv" in ran.stderr


def test_a_preset_advises_but_hides_no_loss(tmp_path):
    old = write_site(tmp_path / "old", {"dynamo/faq": page("Old", A)})
    new = write_site(tmp_path / "new", {"torch.compiler_faq": page("New", B)})
    assert suggestions(old, new) == {"dynamo/faq": ("torch.compiler_faq", True)}
    assert suggestions(old, new, "--preset", "none")["dynamo/faq"][1] is False


def test_the_report_shows_old_and_new_as_text(tmp_path, tab):
    title = '<img src=x onerror="document.title=1">'
    write_site(tmp_path / "old", {"a": page(title, A, anchor="top")})
    write_site(tmp_path / "new", {"b": page("Newer", A)})
    assert diff(tmp_path, "--html", "report.html").status == 1
    tab.goto((tmp_path / "report.html").as_uri())
    row = tab.locator("tbody tr").inner_text()
    assert title in row
    assert "Newer" in row
    assert tab.locator("img").count() == 0


@pytest.mark.parametrize(
    ("theme", "builder", "has_record"),
    [
        ("alabaster", "html", False),
        ("furo", "dirhtml", False),
        ("pydata_sphinx_theme", "html", True),
        ("sphinx_rtd_theme", "dirhtml", True),
    ],
)
def test_a_reorganisation_goes_from_diff_to_a_green_build(project, theme, builder, has_record):
    if not importlib.util.find_spec(theme):
        programs.missing(f"{theme} is not installed")
    project.configure(extensions=["sphinx_compiler_links"] * has_record, html_theme="classic")
    project.page("setup", f"{A}\n\n{AUTOMATIC_IDS}\n\nProxy\n-----\n\n{B}", title="Setup")
    project.page("forms", f"{C}\n\nOld way\n-------\n\n{D}", title="Forms")
    old = project.build(builder=builder, out="old").out
    project.delete("setup.rst").configure(html_theme=theme)
    project.page("guide/install", f"{A}\n\nProxy\n-----\n\n{B}", title="Installing")
    project.page("forms", f"{C}\n\nValidation\n----------\n\n{D}", title="All about forms")
    new = project.build(builder=builder, out="new").out
    assert suggestions(old, new) == {
        "setup": ("guide/install", True),
        "forms#old-way": ("forms#validation", True),
    }
    assert run("diff", old, new, "--write", project.source / "moves.txt").status == 0
    project.configure(
        extensions=["sphinx_compiler_links"],
        compiler_links_moves="moves.txt",
        compiler_links_baseline=str(old),
    )
    mended = project.build(builder=builder, out="new").out
    assert suggestions(old, mended) == {}
    # The same pages without their record, and then without their redirects.
    (mended / "compiler-links.json").unlink()
    assert suggestions(old, mended) == {}
    project.configure(compiler_links_moves={}, compiler_links_baseline="")
    assert suggestions(mended, project.build(builder=builder, out="bare").out) == {
        "setup": ("guide/install", True),
        "forms#old-way": ("forms#validation", True),
    }


def test_a_record_or_an_inventory_stands_for_the_old_site(project, serve):
    old = project.page("setup", sections=["Install"]).build(out="old").out
    shutil.copytree(old, project.root / "new")
    project.delete("setup.rst").page("guide/setup", sections=["Installation"], title="Setup")
    new = project.build(out="new").out
    assert (new / "setup.html").exists(), "the test is also about HTML that was left over"
    found = suggestions(serve(old) + "compiler-links.json", new)
    assert {name: place for name, (place, _) in found.items()} == {
        "setup": "guide/setup",
        "setup#install": "guide/setup#installation",
    }
    ran = run("diff", old / "objects.inv", new)
    assert ran.stdout.endswith(": setup guide/setup\n")
    assert "anchors were not compared" in ran.stderr


@pytest.mark.parametrize("has_record", [True, False])
def test_anchors_that_a_wildcard_forwards_must_survive(project, has_record):
    before = project.page("api", sections=["Load"]).build(out="before").out
    project.page("api").page("reference", sections=["Load"]).moves("api#* reference#*\n")
    forwarding = project.build(out="forwarding").out
    if not has_record:
        (forwarding / "compiler-links.json").unlink()
    assert suggestions(before, forwarding) == {}
    after = project.moves({}).build(out="after").out
    assert suggestions(forwarding, after) == {"api#load": ("reference#load", True)}


def test_urls_are_compared_not_docnames(project):
    project.pages("api")
    files, folders = project.build().out, project.build(builder="dirhtml").out
    ran = run("diff", files, folders)
    assert ran.status == 1
    assert "from 'api.html' to 'api/'" in ran.stdout
    project.delete("api.rst").pages("api/index")
    assert suggestions(folders, project.build(builder="dirhtml", out="new").out) == {}


@pytest.mark.parametrize("prefix", ["https://d.example/v1/", "/v1/", "../v1/"])
def test_a_redirect_back_into_the_site_is_followed(tmp_path, prefix):
    names = {"dead": "nowhere.html", "fine": "new.html", "cut": "new.html", "file": "guide.pdf"}
    pages = {name: page(name) for name in names} | {"cut": page("Cut", section("Part"))}
    old = write_site(tmp_path / "old", pages)
    redirects = {name: redirect(prefix + target) for name, target in names.items()}
    new = write_site(tmp_path / "new", {"new": page("New"), **redirects})
    (new / "guide.pdf").touch()
    lost = suggestions(old, new, "--base-url", "https://d.example/v1/")
    assert sorted(lost) == ["cut#part", "dead"]
    assert "only with --base-url" in diff(tmp_path).stderr


def test_a_site_of_index_files_has_the_layout_of_the_other_build(tmp_path):
    old = write_site(tmp_path / "old", {"a": page("A", A)})
    new = write_site(tmp_path / "new", {"a/index": page("A", A)})
    assert suggestions(old, new) == {"a": ("a/index", True)}
    assert suggestions(new, old) == {"a/index": ("a", True)}


def test_a_hand_written_anchor_goes_where_its_text_went(tmp_path):
    body = f"{A}<a name=one></a><h2>One</h2>{B}<div id=two><h2>Two</h2>{C}</div>"
    old = write_site(tmp_path / "old", {"a": page("A", body)})
    new = write_site(tmp_path / "new", {"a": page("A", A, section("X", B), section("Y", C))})
    assert suggestions(old, new) == {"a#one": ("a#x", True), "a#two": ("a#y", True)}


def test_a_label_is_lost_whatever_it_marks(project):
    blocks = {
        "topic": ".. topic:: T\n\n   Text",
        "sidebar": ".. sidebar:: S\n\n   Text",
        "lines": "| Text",
        "container": ".. container:: card\n\n   Text",
        "compound": ".. compound::\n\n   Text",
        "doctest": ">>> 1",
        "added": ".. versionadded:: 1",
        "deprecated": ".. deprecated:: 1",
        "parsed": ".. parsed-literal::\n\n   *Text*",
    }
    text = "".join(f".. _{label}:\n\n{block}\n\n" for label, block in blocks.items())
    old = project.page("a", f"Text [CIT]_\n\n{text}.. [CIT] A book").build(out="old").out
    new = project.page("a").build(out="new").out
    names = {start + name for name in (*blocks, "cit") for start in ("a#", "ref:")}
    assert set(suggestions(old, new)) == names


def test_what_was_changed_after_the_build_counts_though_the_record_says_otherwise(project):
    project.pages("deleted", "replaced").page("edited", sections=["Part"]).moves({"old": "edited"})
    old = project.build().out
    new = shutil.copytree(old, project.root / "new")
    assert suggestions(old, new) == {}
    (new / "deleted.html").unlink()
    (new / "old.html").unlink()
    (new / "replaced.html").write_text(redirect("edited.html"))
    (new / "edited.html").write_bytes((old / "edited.html").read_bytes().replace(b'id="part"', b""))
    assert sorted(suggestions(old, new)) == ["deleted", "edited#part", "old"]


def test_an_alias_stands_for_its_version_and_new_cannot_be_a_folder_of_versions(sites):
    shutil.copytree(sites / "old", sites / "site/1.0")
    (sites / "site/1.0/.buildinfo").touch()
    write_site(sites / "site/stable", {"index": redirect("../1.0/index.html")})
    assert "setup" in suggestions(sites / "site/stable", sites / "new")
    ran = run("diff", "new", "site", cwd=sites)
    assert (ran.status, "holds versions; name one" in ran.stderr) == (2, True)


def test_a_page_that_cannot_be_read_is_refused_unless_it_is_excluded(sites):
    with open(sites / "new/huge.html", "wb") as file:
        file.truncate(129 << 20)
    ran = diff(sites)
    assert (ran.status, "huge.html" in ran.stderr) == (2, True)
    assert diff(sites, "--exclude", "huge.html").status == 1


def test_write_says_which_line_is_in_the_way(sites):
    (sites / "moves.txt").write_text("setup nowhere\n")
    assert "has a line or a comment for 'setup'" in diff(sites, "--write", "moves.txt").stderr
