import os

import pytest

from support.checking import BASE, found, links, refresh, write_site
from support.command import run


@pytest.mark.parametrize(
    ("builder", "settings"),
    [
        ("html", {"html_theme": "alabaster"}),
        ("html", {"html_theme": "sphinx_rtd_theme"}),
        ("dirhtml", {"html_theme": "furo"}),
        ("html", {"html_theme": "pydata_sphinx_theme"}),
        ("html", {"html_link_suffix": ""}),
        ("html", {"html_file_suffix": ".xhtml"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "=".join(*value.items()),
)
def test_a_real_build_has_only_the_fault_that_was_planted(project, builder, settings):
    project.configure(html_baseurl=BASE, **settings).moves({"old": "guide/setup"})
    project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   guide/setup\n")
    project.page("guide/setup", ":doc:`/index` and `this <planted.html>`_", sections=["Proxy"])
    site = project.build(builder=builder).out
    assert [(code, link) for code, _, link in found(site, BASE)] == [
        ("broken_link", "planted.html")
    ]


def test_text_is_grouped_by_target(tmp_path):
    files = {"a.html": links("gone.html", "old.html"), "b/c.html": links("#x", "../gone.html#y")}
    write_site(tmp_path / "site", {**files, "old.html": refresh("a.html")})
    ran = run("check", "site", cwd=tmp_path)
    assert ran.status == 1
    assert ran.stdout.replace(os.sep, "/").splitlines() == [
        "broken_anchor: b/c.html has no anchor 'x'",
        "  site/b/c.html:1: #x",
        "broken_link: gone.html does not exist",
        "  site/a.html:1: gone.html",
        "  site/b/c.html:2: ../gone.html#y",
        "redirected: old.html redirects to a.html",
        "  site/a.html:2: old.html",
    ]
    assert ran.stderr == "Read 4 links on 3 pages: 1 broken anchor, 2 broken links, 1 redirected.\n"


def test_a_long_group_is_cut_in_text_and_whole_in_json(tmp_path):
    write_site(tmp_path, {"index.html": links(*["gone.html"] * 25)})
    assert "and 5 more" in run("check", tmp_path).stdout
    assert len(run("check", tmp_path, "--format", "json").findings) == 25


def test_a_redirected_link_does_not_fail_the_check(tmp_path):
    write_site(tmp_path, {"a.html": links("old.html"), "old.html": refresh("a.html")})
    ran = run("check", ".", "--format", "json", cwd=tmp_path)
    assert ran.status == 0
    assert ran.findings == [
        {
            "code": "redirected",
            "message": "old.html redirects to a.html",
            "file": "a.html",
            "line": 1,
            "link": "old.html",
            "replacement": "a.html",
        }
    ]


def test_what_needs_a_base_url_is_not_passed_in_silence(tmp_path):
    page = f'<link rel=canonical href="{BASE}">' + links("/project/gone.html")
    write_site(tmp_path, {"index.html": page, "old.html": refresh("/project/")})
    ran = run("check", tmp_path)
    assert ran.status == 0
    assert "--base-url: 2 links starting with / and 1 absolute canonical link." in ran.stderr
    ran = run("check", tmp_path, "--base-url", BASE.removesuffix("/"))
    assert ran.status == 1
    assert "Not checked" not in ran.stderr


def test_exclude_leaves_out_pages_and_the_links_to_them(tmp_path):
    page = links("api/later.html", "drafts/a.html#x", "gone.html")
    write_site(tmp_path, {"index.html": page, "drafts/a.html": links("nope.html")})
    ran = run("check", tmp_path, "--exclude", "drafts", "--exclude", "api/*", "--format", "json")
    assert [finding["link"] for finding in ran.findings] == ["gone.html"]


@pytest.mark.parametrize("prefix", ["", "2.0/"])
def test_moves_say_where_a_broken_link_should_lead(tmp_path, prefix):
    page = links("old.html#x", "new.html#before", "dropped.html", "dangling.html")
    write_site(tmp_path / "site", {f"{prefix}index.html": page, f"{prefix}new.html": "<p id=x>"})
    write_site(tmp_path, {"moves.txt": "old new\nnew#before new#x\ndropped -\ndangling no\n"})
    ran = run("check", "site", "--moves", "moves.txt", "--format", "json", cwd=tmp_path)
    assert {finding["link"]: finding["replacement"] for finding in ran.findings} == {
        "old.html#x": "new.html#x",
        "new.html#before": "new.html#x",
        "dropped.html": None,
        "dangling.html": None,
    }


@pytest.mark.parametrize("flags", [[], ["--preset", "none"]])
def test_the_preset_knows_where_a_pytorch_page_went(tmp_path, flags):
    write_site(tmp_path, {"index.html": links("dynamo/faq.html"), "torch.compiler_faq.html": ""})
    [finding] = run("check", tmp_path, "--format", "json", *flags).findings
    assert finding["replacement"] == (None if flags else "torch.compiler_faq.html")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "missing does not exist"),
        (["site/index.html"], "is not a folder"),
        (["sources"], "has no HTML pages"),
        (["site", "--exclude", "*"], "--exclude"),
        (["https://docs.invalid/"], "verify"),
        (["site", "--base-url", "docs"], "is not a URL"),
        (["site", "--moves", "sources/index.rst"], "index.rst:1"),
    ],
)
def test_bad_input_is_refused(tmp_path, arguments, cause):
    write_site(tmp_path, {"site/index.html": "", "sources/index.rst": "Home\n"})
    ran = run("check", *arguments, cwd=tmp_path)
    assert ran.status == 2
    assert cause in ran.stderr


def test_a_page_that_cannot_be_read_is_reported_and_the_rest_go_on(tmp_path):
    write_site(tmp_path, {"huge.html": "", "index.html": links("huge.html#x", "gone.html")})
    os.truncate(tmp_path / "huge.html", 129 * 1024 * 1024)
    ran = run("check", tmp_path)
    assert ran.status == 2
    assert "huge.html: it is larger than the limit" in ran.stderr
    assert "gone.html does not exist" in ran.stdout


def test_a_site_cannot_steer_the_terminal(tmp_path):
    write_site(tmp_path, {"index.html": links("a\x1b[2J.html", "%1b%ff.html")})
    ran = run("check", tmp_path, "--html", tmp_path / "report.txt")
    assert ran.status == 1
    assert "\x1b" not in ran.stdout


def test_a_page_past_the_size_limit_has_the_code_that_fix_gives_it(tmp_path):
    with open(tmp_path / "huge.html", "wb") as file:
        file.truncate(129 << 20)
    ran = run("check", tmp_path, "--format", "json")
    assert (ran.status, [found["code"] for found in ran.findings]) == (2, ["unreadable"])
