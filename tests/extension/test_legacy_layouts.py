"""`compiler_links_legacy_layouts`: the URLs from before a change between `html` and `dirhtml`."""

import pytest

from support import command
from support.web_servers import HOSTS, ask, deployed

BASE = "https://docs.example.org/v1/"
OTHER = {"html": "dirhtml", "dirhtml": "html"}
BOTH = pytest.mark.parametrize("builder", OTHER)


def url(builder, page):
    return f"{page}.html" if builder == "html" else f"{page}/"


@pytest.fixture
def site(project):
    project.pages("guide/index", "404", "a b").page("guide/setup", sections=["Proxy"])
    project.page("faq", sections=["Firewall"]).page("api", sections=["Kept"])
    project.moves("setup guide/setup\nguide/setup#firewall faq#firewall\napi#* faq#*\nhelp faq")
    return project.configure(html_baseurl=BASE, compiler_links_legacy_layouts=list(OTHER))


@BOTH
def test_a_visitor_arrives_in_one_hop(site, builder, serve, arrives):
    built, former = site.build(builder=builder), OTHER[builder]
    base = serve(built.out)
    for old, fragment, new in [
        ("guide/setup", "?q=1#proxy", "guide/setup"),
        ("setup", "#proxy", "guide/setup"),
        ("setup", "#firewall", "faq"),
        ("guide/setup", "#firewall", "faq"),
        ("api", "#kept", "api"),
        ("api", "#firewall", "faq"),
        ("a%20b", "", "a%20b"),
    ]:
        arrives(base + url(former, old) + fragment, base + url(builder, new) + fragment)
    assert command.run("verify", base).status == 0
    file = "faq.html" if former == "html" else "faq/index.html"
    assert built.canonicals(file) == [BASE + url(builder, "faq")]
    (built.out / file).write_text("")
    found = command.run("verify", base, "--format", "json").findings
    assert [row["link"] for row in found] == [base + url(former, "faq")]


@BOTH
def test_the_pages_come_and_go_with_the_setting(site, builder):
    built = site.build(builder=builder)
    files = built.files()
    assert sorted(built.record["legacy_pages"].values()) == [
        *("a b", "api", "faq", "genindex", "guide/setup", "help", "search", "setup")
    ]
    assert "(0 written, 0 removed)" in site.build(builder=builder).log
    assert built.files() == files
    checked = command.run("check", built.out, "--base-url", BASE, "--format", "json")
    assert checked.findings == []
    site.configure(compiler_links_legacy_layouts=[builder])
    without = site.build(builder=builder, out="clean").files()
    assert site.build(builder=builder).files() == without
    assert files["objects.inv"] == without["objects.inv"]


@BOTH
def test_the_other_builders_folder_is_taken_over(site, builder):
    site.build(builder=OTHER[builder], out="out")
    built, clean = site.build(builder=builder, out="out"), site.build(builder=builder)
    assert built.record == clean.record
    assert all(built.read(name) == clean.read(name) for name in clean.files() if ".html" in name)


@BOTH
def test_the_canonical_command_keeps_them_in_step(site, builder):
    root = site.delete("404.rst").build(builder=builder, out="all/stable").out.parent
    for name in ("canonical", "check"):
        assert command.run(name, root, "--base-url", "https://docs.example.org/").status == 0


def test_what_is_live_or_the_projects_own_stays(site):
    site.pages("guide", "notes").write("extra/faq/index.html", "mine").write("extra/x.html", "x")
    built = site.moves("notes/index api").configure(html_extra_path=["extra"]).build()
    assert "Title of guide index" in built.read("guide/index.html")
    assert built.read("faq/index.html") == "mine"
    assert built.refresh("notes/index.html") == "../api.html"
    assert not built.has("x/index.html")


def test_a_file_that_no_build_wrote_is_kept(site):
    (site.build(builder="dirhtml").out / "faq.html").write_text("<title>Mine</title>")
    for _ in range(2):
        built = site.build(builder="dirhtml", strict=False)
        assert (built.codes, built.read("faq.html")) == (["invalid"], "<title>Mine</title>")
        assert "faq.html" not in built.record["legacy_pages"]


def test_a_move_that_serves_only_the_html_url_is_not_shadowed(site):
    built = site.moves("guide guide/setup").build(builder="dirhtml")
    assert built.refresh("guide.html") == "guide/setup/"
    assert site.moves("faq/index api").build(builder="dirhtml", strict=False).codes == ["shadowed"]


def test_old_names_that_share_a_url_under_dirhtml(site, serve):
    built = site.moves(f"guide guide/index\n{BASE}old.html faq").build(builder="dirhtml")
    assert built.refresh("guide.html") == "guide/"
    assert built.refresh("old.html/index.html") == "../faq/"
    assert command.run("verify", serve(built.out)).status == 0


def test_links_with_no_suffix_do_not_loop(site):
    assert site.configure(html_link_suffix="").build().refresh("faq/index.html") == "../faq.html"


@BOTH
@pytest.mark.parametrize("host", HOSTS)
def test_servers_redirect_and_do_not_loop(site, host, builder):
    built = site.configure(compiler_links_server_files=[host]).build(builder=builder, strict=False)
    assert built.codes == (["server_limit"] if (host, builder) == ("netlify", "dirhtml") else [])
    assert all("compiler_links_legacy_layouts" in warning for warning in built.warnings)
    new = (
        "guide/setup" if (host, builder) == ("cloudflare", "html") else url(builder, "guide/setup")
    )
    with deployed(host, built.out, "v1/") as base:
        assert ask(base + new) == (200, "")
        for old in (
            url(OTHER[builder], "guide/setup"),
            url("html", "setup"),
            url("dirhtml", "setup"),
        ):
            # Netlify's rule for `a/` would also catch the live `a`.
            is_unsafe = (host, old) == ("netlify", "guide/setup/")
            assert ask(base + old + "index.html" * is_unsafe) == (301, f"/v1/{new}")
        assert command.run("verify", base, "--format", "json").findings == []
