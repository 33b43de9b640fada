"""The same projects, built with the real peers and with us."""

import itertools
import re
import subprocess

import pytest

from sphinx_compiler_links.moves.presets import load_preset
from support import command, html, programs, servers
from support.visitor import ends

OURS = "sphinx_compiler_links"
REDIRAFFE, FORK, REREDIRECTS = "sphinxext.rediraffe", "sphinx_rerediraffe", "sphinx_reredirects"
BUILDERS = pytest.mark.parametrize("builder", ["html", "dirhtml"])

REDIRAFFE_LIST = """\
# Quoted, bare, chained, dotted, with and without suffixes.
"old page.rst" "guide/setup.rst"
'it's.rst' faq.rst
a/b/deep.rst a/hop.rst
a/hop.rst guide/index.rst
windows\\path.rst guide\\setup.rst
pkg.module pkg.other
folder/index.rst index.rst
slash/ faq/
"""


@pytest.fixture
def site(project):
    project.page("guide/setup", sections=["Proxy"]).pages("guide/index", "faq", "pkg.other")
    return project.write("extra/manual.pdf", "PDF").configure(html_extra_path=["extra"])


def compare(project, peer, builder):
    theirs = project.configure(extensions=[peer]).build(builder=builder, out="theirs", strict=False)
    ours = project.configure(extensions=[peer, OURS]).build(builder=builder, out="ours")
    expected = ends(theirs.out)
    assert None not in expected.values()
    assert expected.items() <= ends(ours.out).items()
    return expected


@BUILDERS
@pytest.mark.parametrize("peer", [REDIRAFFE, FORK])
def test_a_rediraffe_file_keeps_every_url(site, peer, builder):
    site.write("redirects.txt", REDIRAFFE_LIST).configure(rediraffe_redirects="redirects.txt")
    assert len(compare(site, peer, builder)) == 8


@BUILDERS
def test_a_rediraffe_dict_keeps_every_url(site, builder):
    site.configure(rediraffe_redirects={"a.rst": "b.rst", "b.rst": "guide/setup.rst"})
    assert len(compare(site, REDIRAFFE, builder)) == 2


@BUILDERS
def test_the_forks_folder_moves_and_urls_keep_every_url(site, builder):
    site.write("redirects.txt", "how/* guide/\nforum.rst https://f.example/\n")
    assert len(compare(site.configure(rediraffe_redirects="redirects.txt"), FORK, builder)) == 3


@pytest.mark.parametrize(
    ("builder", "redirects"),
    [
        (
            "html",
            {
                "a/old": "../guide/setup.html#proxy",
                "a/hop": "old.html",
                "with-suffix.html": "faq.html",
                "folder": "guide/",
                "a/rooted": "/faq.html",
                "top": "/guide/setup.html",
                "query": "search.html?q=x",
                "a/file": "../manual.pdf",
                "away": "https://o.example/p?a=1#x",
            },
        ),
        (
            "dirhtml",
            {
                "a/old": "../../guide/setup/#proxy",
                "a/index": "../guide/index.html",
                "slash/": "../faq",
                "faq.html": "faq/",
                "guide/setup.html": "setup/",
                "top": "/guide/setup/",
                "home": "../",
                "away": "https://o.example/p",
            },
        ),
    ],
)
def test_sphinx_reredirects_keeps_every_url(site, builder, redirects):
    assert len(compare(site.configure(redirects=redirects), REREDIRECTS, builder)) == len(redirects)


def test_its_targets_outside_this_build_pass_unchecked_and_its_pages_are_moves(site):
    targets = {
        "a/up": "../../v1/x.html",
        "host": "/en/v1/x.html",
        "far": "//o.example/",
        "b": "x.html",
    }
    site.use(REREDIRECTS).configure(redirects={**targets, "old": "faq.html"})
    built = site.page("user", ":doc:`old`").build()
    assert {old: built.refresh(f"{old}.html") for old in targets} == targets
    assert built.links("user.html") == [("faq.html", "Title of faq")]


@pytest.mark.parametrize(
    ("builder", "old", "target", "cure", "end"),
    [
        ("html", "a/old", "guide/setup.html", "../guide/setup.html", "guide/setup.html"),
        ("html", "a/b/old", "./faq.html?q=x", "../../faq.html?q=x", "faq.html?q=x"),
        (
            "html",
            "guide/old",
            "guide/setup.html#proxy",
            "setup.html#proxy",
            "guide/setup.html#proxy",
        ),
        ("dirhtml", "old", "guide/setup/", "../guide/setup/", "guide/setup/index.html"),
    ],
)
def test_a_target_from_the_root_warns_and_arrives(site, builder, old, target, cure, end):
    site.use(REREDIRECTS).configure(redirects={old: target})
    built = site.build(builder=builder, strict=False)
    assert built.codes == ["missing_target"]
    assert f"write {cure!r}" in built.warnings[0]
    assert list(ends(built.out).values()) == [end]
    cured = site.configure(redirects={old: cure}).build(builder=builder, out="cured")
    assert ends(cured.out) == ends(built.out)


@BUILDERS
def test_a_target_that_may_be_meant_from_the_old_page_stays(site, builder):
    site.write("extra/a/faq.html", "<p>Copied</p>").use(REREDIRECTS)
    targets = {"a/old.html": "faq.html", "b/old.html": "../b/faq.html", "c/old.html": "later.html"}
    built = site.configure(redirects=targets).build(builder=builder)
    assert [built.refresh(old) for old in targets] == ["faq.html", "faq.html", "later.html"]


def test_a_target_from_the_root_does_not_beat_a_preset(site):
    right = "user_guide/torch_compiler/export/ir_spec"
    site.pages("torch.compiler_api", right).page("user", ":doc:`export/ir_spec`")
    site.use(REREDIRECTS).configure(redirects={"export/ir_spec": "faq.html"})
    built = site.build(strict=False)
    assert (built.codes, len(built.warnings)) == (["missing_target"], 1)
    assert ends(built.out)["export/ir_spec.html"] == f"{right}.html"
    assert [link for link, _ in built.links("user.html")] == [f"{right}.html"]


def test_with_pytorchs_own_list_every_redirect_arrives(project):
    guide = "user_guide/torch_compiler/"
    moves = {move.old: move.new for move in load_preset("pytorch")[0].table.pages.values()}
    listed = {
        old: new
        for old, new in moves.items()
        if new == guide + old or old.startswith(("jit", "cond", "distributed"))
    }
    project.pages(*listed.values(), "torch.compiler_troubleshooting_old")
    project.page(f"{guide}export/api_reference", ".. py:function:: torch.export.export()")
    project.build(out="preset")
    project.use(REREDIRECTS).configure(redirects={old: f"{listed[old]}.html" for old in listed})
    built = project.build(strict=False)
    assert (built.codes, len(built.warnings)) == (["missing_target"] * 31, 31)
    arrivals = ends(built.out)
    assert {old: arrivals[f"{old}.html"] for old in listed} == {
        old: f"{new}.html" for old, new in listed.items()
    }
    assert "export/api_reference.html#torch.export.export" in built.read("export.html")
    with servers.serving(built.out) as url:
        assert command.run("verify", url).status == 0


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("a.rst nowhere.rst", "missing_target"),
        ("a.rst b.rst\nb.rst a.rst", "cycle"),
        ("a.rst faq.rst\na.rst index.rst", "conflict"),
        ("faq.rst index.rst", "shadowed"),
    ],
)
def test_where_rediraffe_fails_it_takes_w_and_the_summary_counts_the_fault(site, lines, code):
    site.write("redirects.txt", lines).configure(rediraffe_redirects="redirects.txt")
    built = site.build(strict=False)
    assert (built.status, built.codes) == (0, [code])
    assert re.search(r"^compiler-links: .*\b1 fault\b", built.log, re.MULTILINE)
    assert site.build("-W", "--keep-going", strict=False).status == 1


def test_its_setting_is_not_read_unless_it_is_listed(site):
    assert site.configure(redirects={"old": "faq.html"}).build().record["moves"] == {}


@pytest.mark.parametrize(
    ("redirects", "code", "cure"),
    [
        ({"faq": "index.html"}, "shadowed", "delete the page"),
        ({"guide/*": "/new/${source}.html"}, "shadowed", "'old/*': 'new/*'"),
        ({"gone/*": "index.html"}, "invalid", "matches no document"),
        ({"old": "javascript:alert(1)"}, "invalid", "http"),
        ({"old": " data:text/html,x"}, "invalid", "http"),
        ({"old": "java\tscript:alert(1)"}, "invalid", "control character"),
        ({"../old": "index.html"}, "invalid", "leaves the site"),
        ({"old": None}, "invalid", "must be text"),
    ],
)
def test_where_we_differ_a_warning_says_what_to_do(site, redirects, code, cure):
    built = site.use(REREDIRECTS).configure(redirects=redirects).build(strict=False)
    assert (built.codes, len(built.warnings)) == ([code], 1)
    assert cure in built.warnings[0]
    assert ends(built.out) == {}


@pytest.mark.parametrize(
    "extensions",
    [
        *itertools.permutations([OURS, REREDIRECTS, FORK]),
        (OURS, REDIRAFFE),
        (REDIRAFFE, OURS),
        (OURS,),
    ],
)
def test_in_any_order_we_alone_write_the_pages(site, extensions):
    site.configure(extensions=list(extensions), rediraffe_redirects={"a": "faq"})
    built = site.configure(redirects={"b": "a.html"}).build()
    assert built.record["redirects"] == (["a", "b"] if REREDIRECTS in extensions else ["a"])
    for page in built.record["redirects"]:
        assert "Moved to Title of faq" in built.read(f"{page}.html")
    assert not built.has("_rediraffe_redirected.json")


def test_a_folder_that_the_peers_filled_is_taken_over(site):
    site.configure(extensions=[REDIRAFFE, REREDIRECTS], rediraffe_redirects={"a": "index"})
    before = site.configure(redirects={"b": "index.html", "faq": "index.html"}).build(strict=False)
    assert set(ends(before.out)) == {"a.html", "b.html", "faq.html"}
    after = site.use(OURS).configure(redirects={"b": "index.html"}).build()
    clean = site.build(out="clean")
    for file in ("a.html", "b.html", "faq.html", "compiler-links.json"):
        assert after.read(file) == clean.read(file)
    assert ends(site.configure(redirects={}, rediraffe_redirects={}).build().out) == {}


@BUILDERS
def test_rediraffes_template_gets_its_variables(site, builder):
    site.write(
        "t.html", "{{from_file}}|{{to_file}}|{{from_url}}|{{to_url}}|{{to_file.stem}}{{nothing}}"
    )
    site.configure(
        rediraffe_template="t.html", rediraffe_redirects={"a/old.rst": "guide/setup.rst"}
    )
    file = "a/old.html" if builder == "html" else "a/old/index.html"
    ours = site.build(builder=builder).read(file)
    theirs = site.configure(extensions=[REDIRAFFE]).build(
        builder=builder, out="theirs", strict=False
    )
    assert ours == theirs.read(file)


def test_sphinx_reredirects_template_serves_its_own_moves(site):
    site.write("t.html", '<a href="${to_uri}">$$5</a>').use(REREDIRECTS).moves({"b": "faq"})
    site.configure(redirect_html_template_file="t.html", redirects={"a": "https://o.example/?a&b"})
    built = site.build()
    assert built.read("a.html") == '<a href="https://o.example/?a&amp;b">$5</a>'
    assert html.refresh(built.read("b.html")) == "faq.html"


@pytest.fixture
def renamed(site):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = [programs.require("git"), *identity, *arguments]
        subprocess.run(command, cwd=site.source, check=True, capture_output=True)

    git("init")
    git("add", ".")
    git("commit", "-m", "Start", "--no-gpg-sign")
    git("mv", "faq.rst", "questions.rst")
    git("mv", "guide", "how")
    git("rm", "pkg.other.rst")
    return site.configure(rediraffe_branch="HEAD")


@pytest.mark.parametrize("peers", [[], [FORK]])
def test_rediraffes_check_sees_the_moves_of_every_setting(renamed, peers):
    renamed.use(REREDIRECTS, *peers).moves({"guide/*": "how/*", "pkg.other": "-"})
    missing = renamed.build(builder="rediraffecheckdiff", strict=False)
    assert (missing.status, len(missing.warnings)) == (1, 1)
    assert "faq.rst was deleted" in missing.warnings[0]
    renamed.configure(redirects={"faq": "questions.html"})
    assert renamed.build(builder="rediraffecheckdiff").warnings == []


@pytest.mark.parametrize("setting", ["rediraffe_redirects", "compiler_links_moves"])
def test_rediraffes_writer_appends_only_what_is_missing(renamed, setting):
    start = "guide/* how/*  # a folder\r\npkg.other -".encode("utf-8-sig")
    renamed.write("list.txt", start).configure(**{setting: "list.txt"})
    for _ in range(2):
        renamed.build(builder="rediraffewritediff")
        added = b'\r\n"faq.rst" "questions.rst"\r\n'
        assert (renamed.source / "list.txt").read_bytes() == start + added


def test_a_branch_that_git_does_not_know_gets_a_message(renamed):
    built = renamed.configure(rediraffe_branch="nope").build(
        builder="rediraffecheckdiff", strict=False
    )
    assert (built.status, built.codes) == (1, ["invalid"])


def test_a_wrong_type_in_its_setting_does_not_crash_linkcheck(project):
    project.use(REREDIRECTS).configure(redirects={"a": None})
    assert project.build(builder="linkcheck", strict=False).codes == ["invalid"]
