"""`compiler_links_not_found`: what a build writes, and what a visitor gets from nginx."""

import json
import re

import pytest

from support.checking import refresh
from support.command import run
from support.not_found import help_at, hosting, offers

BASE, TABLE = "https://docs.example.org/docs/", "compiler-links-404.json"
BUILDERS = ["html", "dirhtml"]
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="30"/></svg>'
OWN = """
    Lost at sea
    ===========

    Row to :doc:`guide/install`, or get :download:`the map <logo.svg>`.

    .. image:: logo.svg
"""


@pytest.fixture
def site(project):
    project.write("index.rst", "Home\n====\n\n.. toctree::\n\n   guide/install\n")
    project.write("guide/install.rst", "Installing\n==========\n").write("logo.svg", LOGO)
    return project.configure(compiler_links_not_found=True, html_baseurl=BASE)


def beside_notfound_page(site, **settings):
    context = {"title": "Lost", "body": "<h1>Lost at sea</h1>"}
    return site.use("notfound.extension").configure(notfound_context=context, **settings)


def visit_from_deep(built, tab):
    """Fails unless all that the page loads, and all that it links to, is there."""
    with hosting(built.out, "docs/") as base:
        missing, errors = [], []
        tab.on("response", lambda answer: answer.ok or missing.append(answer.url))
        tab.on("pageerror", lambda error: errors.append(error))
        start = f"{base}a/b/c/instal"
        help_at(tab, start)
        tab.wait_for_load_state("networkidle")
        assert (missing, errors) == ([start], [])
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
        urls = tab.evaluate(
            "[...document.links, ...document.forms].map(each => each.href || each.action)"
        )
        own = {url.partition("#")[0] for url in urls if url.startswith(base[:-5])} - {start}
        assert len(own) >= 3
        assert [url for url in own if not tab.request.get(url).ok] == []
        assert tab.evaluate("document.documentElement.dataset.content_root") in {"/docs/", None}
        text = tab.inner_text("body")
        tab.click("#not-found-help button")
        tab.wait_for_url(re.compile(r"/docs/search(\.html|/)\?q=instal$"))
        return text


@pytest.mark.parametrize(
    ("theme", "builder"),
    [
        ("alabaster", "html"),
        ("furo", "dirhtml"),
        ("pydata_sphinx_theme", "html"),
        ("pydata_sphinx_theme", "dirhtml"),
        ("sphinx_rtd_theme", "html"),
    ],
)
def test_the_theme_works_at_any_depth(site, tab, theme, builder):
    built = site.configure(html_theme=theme, html_logo="logo.svg").build(builder=builder)
    assert not built.has("404")
    assert "docs.example.org" not in built.read("404.html")
    assert [name for name, content in built.files().items() if TABLE.encode() in content] == [
        "404.html",
        "compiler-links.json",
    ]
    assert "Page not found" in visit_from_deep(built, tab)


def test_pydatas_switcher_leads_to_a_home_page(site, tab):
    site.write("extra/versions.json", '[{"version": "1.0", "url": "/1.0/"}]')
    options = {
        "switcher": {"json_url": "versions.json", "version_match": "2.0"},
        "navbar_end": ["version-switcher"],
        "check_switcher": False,
    }
    site.configure(html_theme="pydata_sphinx_theme", html_theme_options=options)
    with hosting(site.configure(html_extra_path=["extra"]).build().out, "docs/") as base:
        tab.goto(f"{base}a/b/c")
        link = tab.locator(".version-switcher__menu a").first
        assert link.get_attribute("href") == "/1.0/index.html"


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("source", ["document", "notfound", "both"])
def test_the_projects_own_text_is_kept(site, tab, source, builder):
    site.configure(html_theme="alabaster").use("sphinx_sitemap", "sphinxext.opengraph")
    if source != "notfound":
        site.write("404.rst", OWN)
    if source != "document":
        beside_notfound_page(site)
    built = site.build("-j2", builder=builder)
    for file in {"404.html", "404/index.html"} & built.files().keys():
        assert not re.search('rel="canonical"|og:url', built.read(file))
    assert "404" not in built.read("sitemap.xml")
    assert "guide/install" in built.read("sitemap.xml")
    assert "Lost at sea" not in built.read("searchindex.js")
    text = visit_from_deep(built, tab)
    assert "Lost at sea" in text
    assert "Page not found" not in text


def test_ours_is_in_no_index(site):
    built = site.use("sphinx_sitemap").build()
    assert "404" not in built.read("sitemap.xml") + built.read("searchindex.js")
    assert built.canonicals("404.html") == []
    assert '<meta name="robots" content="noindex">' in built.read("404.html")


@pytest.mark.parametrize(
    ("settings", "environment", "root"),
    [
        ({"html_baseurl": ""}, {}, "/"),
        ({"html_baseurl": "/a b"}, {}, "/a%20b/"),
        ({"html_baseurl": ""}, {"READTHEDOCS_CANONICAL_URL": f"{BASE}en/7/"}, "/docs/en/7/"),
        ({"notfound_urls_prefix": "/chosen/"}, {}, "/chosen/"),
        ({"notfound_urls_prefix": None}, {}, "/"),
    ],
)
def test_where_its_links_start(site, settings, environment, root):
    if "notfound_urls_prefix" in settings:
        beside_notfound_page(site)
    built = site.configure(**settings).build(env=environment)
    assert f'src="{root}_static/documentation_options.js' in built.read("404.html")
    assert ("with no html_baseurl" in built.log) == (root == "/" and "html_baseurl" in settings)


def from_extra_path(site):
    site.write("extra/404.html", "<title>Mine</title>").configure(html_extra_path=["extra"])


def from_a_template(site):
    site.write("_templates/mine.html", '{% extends "page.html" %}')
    site.configure(templates_path=["_templates"], html_additional_pages={"404": "mine.html"})


def from_a_hook(site):
    site.configure("""
        def setup(app):
            write = lambda *_: (app.outdir / "404.html").write_text("<title>Mine</title>") and None
            app.connect("build-finished", write)
    """)


def from_a_redirect(site):
    site.write("extra/404.html", refresh("/docs/")).configure(html_extra_path=["extra"])


def by_hand(site):
    for out in ("html", "off"):
        (site.root / out).mkdir(exist_ok=True)
        (site.root / out / "404.html").write_text("<title>Mine</title>")


@pytest.mark.parametrize(
    "add", [from_extra_path, from_a_template, from_a_hook, from_a_redirect, by_hand]
)
def test_a_file_of_the_projects_is_left_alone(site, add):
    site.build()
    add(site)
    built = site.build()
    assert "404.html is the project's own and is kept" in built.log
    off = site.configure(compiler_links_not_found=False).build(out="off")
    assert built.read("404.html") == off.read("404.html")
    assert not built.has(TABLE)


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_rebuild_gives_what_a_clean_build_does(site, builder):
    def switch(is_on):
        return lambda: site.configure(compiler_links_not_found=is_on)

    def ours(built):
        return {
            name: content
            for name, content in built.files().items()
            if name in {"404.html", TABLE, "compiler-links.json"}
        }

    site.configure(html_theme="alabaster").build(builder=builder)
    changes = [
        lambda: None,
        lambda: (site.root / builder / "404.html").unlink(),
        lambda: site.pages("faq").moves({"old": "-"}),
        switch(False),
        lambda: switch(True)().write("404.rst", ":orphan:\n\nLost\n====\n"),
        lambda: None,
        switch(False),
        lambda: switch(True)().configure(html_baseurl=f"{BASE}2.0/"),
        lambda: site.delete("404.rst"),
    ]
    for number, change in enumerate(changes):
        change()
        again, clean = (site.build("-j2", builder=builder, out=out) for out in (None, f"{number}"))
        assert ours(again) == ours(clean), number
        assert again.has(TABLE) == site.settings["compiler_links_not_found"]
        if site.source.joinpath("404.rst").exists():
            assert ("Lost" in again.read("searchindex.js")) != again.has(TABLE)


def test_it_is_off_by_default_and_only_for_web_sites(project):
    assert not [name for name in project.build().files() if "404" in name]
    project.configure(compiler_links_not_found=True)
    assert not [name for name in project.build(builder="singlehtml").files() if "404" in name]
    assert project.configure(compiler_links_not_found="yes").build(strict=False).codes == [
        "invalid"
    ]


def test_a_hook_that_fails_on_the_page_leaves_a_plain_one(site):
    site.configure("""
        def setup(app):
            def count(app, page, template, context, doctree):
                if template == "page.html":
                    context["size"] = len(doctree.children)
            app.connect("html-page-context", count)
    """)
    built = site.build(strict=False)
    assert built.codes == ["invalid"]
    assert '<a href="/docs/index.html">' in built.read("404.html")


def test_without_scripts_or_its_table_it_is_a_plain_page(site, browser, tab):
    built = site.build()
    (built.out / TABLE).unlink()
    with hosting(built.out, "docs/") as base, browser.new_context(java_script_enabled=False) as off:
        for page in (tab, off.new_page()):
            assert page.goto(f"{base}a/b/c", wait_until="networkidle").status == 404
            assert page.inner_text("#not-found-help") == "There is no page at this address."
            page.click("text=Go to the home page")
            page.wait_for_url(f"{base}index.html")


@pytest.mark.parametrize("host", ["nginx", "apache"])
def test_each_step_in_a_built_site(site, tab, arrives, host):
    built = site.moves({"legacy": "-", "blog/*": "guide/install"}).build()
    with hosting(built.out, "docs/", host=host) as base:
        for old in ("blog/2020/a.html", "Guide/Install"):
            arrives(f"{base}{old}?a=1#b", f"{base}guide/install.html?a=1#b")
        assert "/docs/legacy.html was removed" in help_at(tab, f"{base}legacy.html").inner_text()
        assert "Installing" in help_at(tab, f"{base}guide/isntall.html").inner_text()
        assert offers(tab) == ["/docs/guide/install.html"]


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("flags", [(), ("--base-url", BASE), ("--base-url", f"{BASE}preview/")])
def test_check_follows_its_links(site, builder, flags):
    built = site.build(builder=builder)
    checked = run("check", built.out, *flags)
    assert checked.status == 0, checked.stdout
    assert "starting with /" not in checked.stdout
    (built.out / TABLE).unlink()
    findings = run("check", built.out, *flags, "--format", "json").findings
    assert [(f["code"], f["link"].partition("?")[0]) for f in findings] == [
        ("broken_link", f"/docs/{TABLE}")
    ]


def test_check_passes_on_a_copy_above_the_site(site):
    built = site.build("-d", str(site.root / "doctrees"), out="public/docs")
    (built.out.parent / "404.html").write_bytes((built.out / "404.html").read_bytes())
    for flags in [(), ("--base-url", "https://docs.example.org/")]:
        assert run("check", built.out.parent, "--format", "json", *flags).findings == []


def test_turning_it_off_past_a_baseline(site):
    site.configure(compiler_links_baseline=str(site.build(out="old").out))
    assert site.configure(compiler_links_not_found=False).build(strict=False).codes == ["lost"]
    assert not site.moves({"404": "-"}).build().has("404.html")


@pytest.mark.parametrize("builder", BUILDERS)
def test_diff_and_verify_pass(site, builder, serve):
    site.configure(html_baseurl="")
    old = site.build(builder=builder, out="old").out
    site.pages("faq").moves({"questions": "faq"})
    new = site.configure(compiler_links_baseline=str(old)).build(builder=builder)
    for pair in [(old, new.out), (old, new.out / "compiler-links.json")]:
        compared = run("diff", *pair, "--files", "*404*")
        assert compared.status == 0, compared.stdout
        assert "404" not in compared.stdout + compared.stderr
    assert run("verify", serve(new.out)).status == 0
    assert "404" not in [name for name, *_ in json.loads(new.read(TABLE))["pages"]]
