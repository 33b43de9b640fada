"""One table of small sites. Chromium says where a visitor ends, and every feature must agree."""

import shutil
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

import pytest

from support import html
from support.checking import keeping, links, refresh, write_site
from support.command import run
from support.prose import page, section

BASE = "https://docs.example.org/"
DOCTYPE = "<!DOCTYPE html>"
KEEPS = "<script>location.replace('{}' + location.hash)</script>"
TARGET = '.. raw:: html\n\n   <p id="%C3%A9">Text</p>'
STAYS = section("Install")


def beside_a_refresh(code):
    return {"old.html": f"<script>{code}</script>{refresh('v2/new.html')}"}


@dataclass
class Site:
    """`end` is where a visitor to `old#anchor` comes to rest: a page, `page#anchor`, or None."""

    end: str | None
    # Files for `html_extra_path`.
    files: dict = field(default_factory=dict)
    moves: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)
    anchor: str = "install"
    # What the build says about the moves, apart from losses.
    warnings: tuple = ()
    # The last page as the address bar has it, if that is not its name.
    spelled: str = ""

    @property
    def is_kept(self):
        return "#" in (self.end or "")

    @property
    def end_page(self):
        return self.end and self.end.partition("#")[0]

    def url(self, name):
        name, mark, anchor = name.partition("#")
        return name + self.settings.get("html_file_suffix", ".html") + mark + quote(anchor)


ARRIVES, LOSES_FRAGMENT = "v2/new#install", "v2/new"
VIA_MID, OWN_URL = {"old": "mid"}, {"html_baseurl": f"{BASE}stable/"}
ROOTED, DEAD_ROOTED = keeping("/stable/v2/new.html"), keeping("/stable/nowhere.html")
SITES = {
    "a move": Site(ARRIVES, moves={"old": "v2/new"}),
    "no move": Site(None),
    "another file suffix": Site(
        ARRIVES, moves={"old": "v2/new"}, settings={"html_file_suffix": ".php"}
    ),
    "a move to the top": Site("v2/new#top", moves={"old": "v2/new", "old#install": "v2/new#top"}),
    "an encoded id": Site("v2/new#é", moves={"old": "v2/new", "old#install": "v2/new#é"}),
    "an encoded id, carried": Site("v2/new#é", moves={"old": "v2/new"}, anchor="é"),
    "via a copied redirect": Site(ARRIVES, {"mid.html": keeping("v2/new.html")}, VIA_MID),
    "via a bare refresh": Site(ARRIVES, {"mid.html": refresh("v2/new.html")}, VIA_MID),
    "via an additional page": Site(
        ARRIVES, moves=VIA_MID, settings={"html_additional_pages": {"mid": "mid.html"}}
    ),
    "via a dead redirect": Site(
        None, {"mid.html": keeping("nowhere.html")}, VIA_MID, warnings=("missing_target",)
    ),
    "via a rooted redirect": Site(ARRIVES, {"mid.html": ROOTED}, VIA_MID, OWN_URL),
    "via a dead rooted redirect": Site(
        None,
        {"mid.html": DEAD_ROOTED},
        VIA_MID,
        OWN_URL,
        warnings=("missing_target",),
    ),
    "via a dead redirect with a query": Site(
        None, {"mid.html": keeping("nowhere.html?a")}, VIA_MID, warnings=("missing_target",)
    ),
    "via a file with no docname": Site(
        ARRIVES, {"mid.htm": keeping("v2/new.html")}, {"old": "mid.htm"}
    ),
    "via a dead file with no docname": Site(
        None, {"mid.htm": keeping("nowhere.html")}, {"old": "mid.htm"}, warnings=("missing_target",)
    ),
    "a dead rooted redirect": Site(None, {"old.html": DEAD_ROOTED}, {}, OWN_URL),
    "an anchor move behind a bare refresh": Site(
        "v2/new#top",
        {"old.html": refresh("v2/new.html")},
        {"v2/new#gone": "v2/new#top"},
        {},
        "gone",
    ),
    "a base and an anchor move": Site(
        "v2/new#top",
        {"old.html": '<base href="v2/">' + keeping("new.html")},
        {"old#install": "v2/new#top"},
    ),
    "a base": Site(ARRIVES, {"old.html": '<base href="v2/">' + keeping("new.html")}),
    "a base too late": Site(ARRIVES, {"old.html": keeping("v2/new.html") + '<base href="v3/">'}),
    "a base too late, no script": Site(
        LOSES_FRAGMENT, {"old.html": refresh("v2/new.html") + '<base href="v3/">'}
    ),
    "dot segments": Site(ARRIVES, {"old.html": keeping("a/%2e%2e/v2/./new.html")}),
    "a doubled slash": Site(ARRIVES, {"old.html": keeping("v2//new.html")}, spelled="v2//new"),
    "via a doubled slash": Site(ARRIVES, {"mid.html": keeping("v2//new.html")}, VIA_MID),
    "a bare refresh": Site(LOSES_FRAGMENT, {"old.html": refresh("v2/new.html")}),
    "a refresh to the section": Site(ARRIVES, {"old.html": refresh("v2/new.html#install")}),
    "the hash in the text": Site(
        LOSES_FRAGMENT, {"old.html": refresh("v2/new.html") + "<p>location.hash</p>"}
    ),
    "the hash logged": Site(LOSES_FRAGMENT, beside_a_refresh("console.log(location.hash)")),
    "the hash in a comment": Site(
        LOSES_FRAGMENT, beside_a_refresh("location = 'v2/new.html' // + location.hash")
    ),
    "the hash unused": Site(
        LOSES_FRAGMENT, beside_a_refresh("var hash = location.hash\nlocation = 'v2/new.html'")
    ),
    "the hash in a variable": Site(
        ARRIVES,
        beside_a_refresh(
            'var a = location.hash.substr(1); location.href = "v2/new.html" + (a ? "#" + a : "")'
        ),
    ),
    "the hash for another page": Site(
        LOSES_FRAGMENT,
        beside_a_refresh("if (location.hash == '#faq') location = 'faq.html' + location.hash"),
    ),
    "the hash in an unused function": Site(
        LOSES_FRAGMENT,
        beside_a_refresh("function go() { location = 'v2/new.html' + location.hash }"),
    ),
    "the hash through a function": Site(
        ARRIVES,
        beside_a_refresh("function go(u) { location = u }\ngo('v2/new.html' + location.hash)"),
    ),
    "the hash unpacked": Site(
        ARRIVES, beside_a_refresh("const {hash} = location; top.location = `v2/new.html${hash}`")
    ),
    "a script on load": Site(
        ARRIVES, {"old.html": "<body onload=\"location = 'v2/new.html' + location.hash\">"}
    ),
    "a script after a comment": Site(
        ARRIVES,
        {"old.html": "<script>// Moved.\nlocation = `v2/new.html${location.hash}`</script>"},
    ),
    "the sooner of two refreshes": Site(
        LOSES_FRAGMENT,
        {"old.html": refresh("index.html").replace("0;", "9;") + refresh("v2/new.html")},
    ),
    "a script beats a refresh": Site(
        ARRIVES, {"old.html": KEEPS.format("v2/new.html") + refresh("index.html")}
    ),
    "utf-16": Site(ARRIVES, {"old.html": keeping("v2/new.html").encode("utf-16")}),
    "a refresh in a template": Site(
        "old#install", {"old.html": f"<template>{refresh('v2/new.html')}</template>{STAYS}"}
    ),
    "a refresh for no script": Site(
        "old#install", {"old.html": f"<noscript>{refresh('v2/new.html')}</noscript>{STAYS}"}
    ),
    "an application": Site(
        "old#install",
        {"old.html": f"<script src=a.js></script><noscript>{refresh('a.html')}</noscript>{STAYS}"},
    ),
    "the hash after a base": Site(
        ARRIVES, beside_a_refresh("a = [1], h = location.hash; location = './v2/' + 'new.html' + h")
    ),
    "a script that is data": Site(
        "old#install",
        {"old.html": f"<script type=text/plain>location = 'v2/new.html'</script>{STAYS}"},
    ),
    "a charset in a comment": Site(
        "old#größe",
        {"old.html": '<!-- <meta charset="koi8-r"> --><meta charset="utf-8"><h2 id="größe">'},
        anchor="größe",
    ),
}


@pytest.mark.parametrize("site", SITES.values(), ids=SITES)
def test_every_feature_agrees_with_chromium(site, project, serve, tab, arrives):
    root = project.root / "site"
    published = DOCTYPE + page("Old", section("Part", anchor=site.anchor))
    write_site(root / "1.0", {site.url("index"): page("Home"), site.url("old"): published})
    if suffix := site.settings.get("html_file_suffix"):
        options = f"BUILDER: 'html', FILE_SUFFIX: '{suffix}', LINK_SUFFIX: '{suffix}'"
        write_site(root / "1.0", {"_static/documentation_options.js": options})
    write_site(project.source / "extra", {"robots.txt": "", **site.files})
    project.write("templates/mid.html", keeping("v2/new.html"))
    project.page("v2/new", TARGET, sections=["Install"]).moves(site.moves)
    project.configure(html_extra_path=["extra"], templates_path=["templates"], **site.settings)
    project.configure(compiler_links_baseline=str(root / "1.0"))
    built = project.build(out="site/stable", strict=False)
    start, url = site.url(f"old#{site.anchor}"), f"{serve(root)}stable/"

    if site.end:
        end = url + site.url(site.end.replace(site.end_page, site.spelled or site.end_page, 1))
        arrives(url + start, end)
        tab.wait_for_timeout(100)
        assert tab.url == end
        on_target = tab.locator(":target").count() or tab.url.endswith("#top")
        assert bool(on_target) == site.is_kept
    else:
        with tab.expect_response(lambda answer: answer.status == 404 and ".html" in answer.url):
            tab.goto(url + start, wait_until="commit")

    assert [code for code in built.codes if code != "lost"] == list(site.warnings)
    bare = shutil.copytree(built.out, project.root / "bare")
    (bare / "compiler-links.json").unlink()
    at = ["--base-url", f"{BASE}stable/"] * ("html_baseurl" in site.settings)
    is_kept = {
        "the gate": "lost" not in built.codes,
        "diff": run("diff", root / "1.0", built.out, *at).status == 0,
        "diff without a record": run("diff", root / "1.0", bare, *at).status == 0,
        "check": check_passes(bare, start, *at),
    }
    assert is_kept == dict.fromkeys(is_kept, site.is_kept)
    assert verify_passes(site, url, project.root) == (site.is_kept and site.end_page != "old")
    assert page_after_fix(bare, start, *at) == site.url(site.end_page or "old")
    version = "stable" if site.end else "1.0"
    assert canonical_of(root, site.url("old")) == f"{version}/{site.url(site.end_page or 'old')}"


def check_passes(out, link, *flags):
    write_site(out, {"post.html": links(link)})
    findings = run("check", out, *flags, "--format", "json").findings
    found = [finding for finding in findings if finding["link"] == link]
    return all(f["code"] == "redirected" and "loses" not in f["message"] for f in found)


def verify_passes(site, url, folder):
    """Whether the host keeps the promise that the page and its section are now in `v2/new`."""
    anchor = site.end.partition("#")[2] if site.is_kept else site.anchor
    (folder / "promise.txt").write_text(f"old v2/new\nold#{site.anchor} v2/new#{anchor}\n", "utf-8")
    ran = run("verify", url, "--moves", folder / "promise.txt")
    assert ran.status < 2, ran.stderr
    return ran.status == 0


def page_after_fix(out, link, *flags):
    post = write_site(out, {"post.html": links(link)}) / "post.html"
    assert run("fix", post, "--root", out, *flags).status == 0
    return unquote(html.attribute(post.read_text(), "a", "href")[0].partition("#")[0])


def canonical_of(root, file):
    assert run("canonical", root, "--base-url", BASE).status == 0
    [url] = html.canonicals((root / "1.0" / file).read_text("utf-8"))
    return url.removeprefix(BASE)


@pytest.mark.parametrize("start", ["", "/stable/", f"{BASE}stable/"])
@pytest.mark.parametrize("target", ["v2/new.html", "v2//new.html", "v2/%6Eew.html?from=old"])
def test_a_redirect_page_means_the_same_however_it_spells_its_target(tmp_path, start, target):
    old = {"index.html": page("Home"), "old.html": DOCTYPE + page("Old", section("Install"))}
    new = {**old, "old.html": keeping(start + target), "v2/new.html": old["old.html"]}
    before, after = write_site(tmp_path / "1.0", old), write_site(tmp_path / "stable", new)
    at = ["--base-url", f"{BASE}stable/"]
    assert run("diff", before, after, *at).status == 0
    assert check_passes(after, "old.html", *at)
    assert page_after_fix(after, "old.html", *at).partition("?")[0] == "v2/new.html"
    assert canonical_of(tmp_path, "old.html") == "stable/v2/new.html"


@pytest.mark.parametrize("source", ["extra", "additional", "document", "hook"])
def test_a_redirect_page_of_the_projects_is_passed_in_one_hop_and_left_alone(
    project, serve, source
):
    mid = f'<link rel="canonical" href="{BASE}chosen.html">{keeping("new.html")}'
    project.pages("new", "chosen").moves(VIA_MID).configure(html_baseurl=BASE)
    if source == "extra":
        project.write("extra/mid.html", mid).configure(html_extra_path=["extra"])
    elif source == "additional":
        project.write("templates/mid.html", mid)
        project.configure(templates_path=["templates"], html_additional_pages={"mid": "mid.html"})
    elif source == "hook":
        write = f"lambda app, _: (app.outdir / 'mid.html').write_text({mid!r})"
        project.configure(f"def setup(app): app.connect('build-finished', {write})")
    else:
        project.page("mid", ".. meta::\n   :http-equiv=refresh: 0; url=new.html")
    first = project.build().files()
    built = project.build()
    assert built.files() == first
    assert built.refresh("old.html") == built.refresh("mid.html") == "new.html"
    assert built.canonicals("old.html") == [f"{BASE}new.html"]
    assert source == "document" or built.read("mid.html") == mid
    assert run("verify", serve(built.out)).status == 0
    # What a hook writes is replaced, as another redirect tool's page is.
    codes, end = ([], "chosen.html") if source == "hook" else (["shadowed"], "new.html")
    assert project.moves({"mid": "chosen"}).build(strict=False).codes == codes
    assert built.refresh("mid.html") == end


@pytest.mark.parametrize("target", ["new", "new.html#a*", ".//new.html", "a%00b.html", "./ref:a"])
def test_an_unchanged_site_loses_nothing_wherever_its_own_redirect_leads(project, target):
    project.page("new").write("extra/a.html", refresh(target)).configure(html_extra_path=["extra"])
    published = project.build(out="published").out
    for baseline in (published, published / "compiler-links.json"):
        built = project.configure(compiler_links_baseline=str(baseline)).build()
        assert run("diff", baseline, built.out).status == 0


@pytest.mark.parametrize("target", ["https://other.example/new.html", "index.html?from=old"])
def test_a_bare_refresh_loses_the_fragment_wherever_it_leads(project, target):
    published = project.page("old", sections=["Install"]).build(out="published").out
    project.delete("old.rst").write("extra/old.html", refresh(target))
    project.configure(html_extra_path=["extra"], compiler_links_baseline=str(published))
    built = project.build(strict=False)
    [finding] = run("diff", published, built.out, "--format", "json").findings
    assert (built.codes, finding["link"]) == (["lost"], "old#install")
    project.moves({"old#install": "https://other.example/new.html#install"}).build()
    assert run("diff", published, built.out).status == 0


def test_a_hooks_redirect_page_comes_and_goes_with_the_hook(project):
    write = f"lambda app, _: (app.outdir / 'mid.html').write_text({keeping('new.html')!r})"
    project.page("new").moves({"old": "mid", "mid": "new"}).build()
    project.moves(VIA_MID).configure(f"def setup(app): app.connect('build-finished', {write})")
    assert project.build().refresh("old.html") == "new.html"
    assert project.configure("").build(strict=False).codes == ["missing_target"]


def test_with_no_file_suffix_other_files_are_no_pages(project):
    project.page("a").configure(html_file_suffix="", html_baseurl=BASE)
    built = project.build(out="site/stable")
    assert sorted(built.record["pages"]) == ["a", "genindex", "index", "search"]
    index = built.read("searchindex.js")
    assert run("canonical", built.out.parent, "--base-url", BASE).status == 0
    assert built.read("searchindex.js") == index


def test_the_gate_and_diff_say_that_a_page_with_no_docname_is_not_compared(project):
    published = write_site(project.build(builder="dirhtml", out="a").out, {"report.html": "Text"})
    built = project.configure(compiler_links_baseline=str(published)).build(builder="dirhtml")
    assert "such as report.html" in built.log
    assert "such as report.html" in run("diff", published, built.out).stderr
    assert "report.html" not in run("diff", published, published).stderr


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("change", ["added", "deleted", "edited"])
def test_a_baseline_folder_counts_as_it_is_served_whatever_its_record_says(
    project, builder, change
):
    project.page("kept").page("dropped", sections=["Part"])
    published = project.build(builder=builder, out="published").out
    file = {"html": "{}.html", "dirhtml": "{}/index.html"}[builder].format
    if change == "added":
        write_site(published, {file("added"): page("Added")})
    elif change == "deleted":
        (published / file("dropped")).unlink()
        project.delete("dropped.rst")
    else:
        write_site(published, {file("kept"): page("Kept", section("Late"))})
    built = project.configure(compiler_links_baseline=str(published)).build(
        builder=builder, strict=False
    )
    lost = {"added": ["added"], "deleted": [], "edited": ["kept#late"]}[change]
    assert [warning.split("'")[1] for warning in built.warnings] == lost
    found = run("diff", published, built.out, "--format", "json").findings
    assert [finding["link"] for finding in found] == lost
    assert run("diff", published, published).status == 0


def test_a_page_that_a_hook_writes_is_a_page_for_the_gate_and_for_diff(project):
    hook = """
        from pathlib import Path

        def setup(app):
            write = lambda app, _: Path(app.outdir, "report.html").write_text("<h1>Report</h1>")
            app.connect("build-finished", write)
        """
    published = project.configure(hook).build(out="published").out
    (published / "compiler-links.json").unlink()
    built = project.configure(compiler_links_baseline=str(published)).build()
    assert run("diff", published, built.out).status == 0
    assert project.configure("").build(out="without", strict=False).codes == ["lost"]


def test_a_template_that_drops_the_fragment_loses_it_for_the_gate_and_for_diff(
    project, serve, arrives
):
    published = project.page("old", sections=["Install"]).build(out="published").out
    project.delete("old.rst").page("new", sections=["Install"]).moves({"old": "new"})
    project.write("t.html", refresh("{{ rel_url }}"))
    project.configure(
        compiler_links_redirect_template="t.html", compiler_links_baseline=str(published)
    )
    built = project.build(strict=False)
    url = serve(built.out)
    arrives(f"{url}old.html#install", f"{url}new.html")
    assert (built.codes, run("diff", published, built.out).status) == (["lost"], 1)
    assert "drops the fragment" in built.warnings[0]
    built = project.moves({"old": "new", "old#install": "new#install"}).build()
    arrives(f"{url}old.html#install", f"{url}new.html#install")
    assert run("diff", published, built.out).status == 0


SVG = """<svg xmlns="http://www.w3.org/2000/svg"><script href="data:,"/>
<a href="gone.html"><circle r="50"/></a></svg>"""


@pytest.mark.parametrize(
    ("markup", "is_followed"),
    [
        ('<object data="images/graph.svg"></object>', True),
        ('<embed src="images/graph.svg">', True),
        ('<img src="images/graph.svg">', False),
        ('<link rel="preconnect" href="images/gone.html">', False),
        ('<link rel="dns-prefetch" href="images/gone.html">', False),
        ('<input type="text" src="images/gone.html">', False),
        ('<input src="images/gone.html">', False),
    ],
)
def test_check_follows_the_links_that_chromium_does(tmp_path, serve, tab, markup, is_followed):
    write_site(tmp_path, {"index.html": markup, "images/graph.svg": SVG})
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(url := serve(tmp_path), wait_until="networkidle")
    tab.mouse.click(20, 20)
    tab.wait_for_timeout(300)
    assert (f"{url}images/gone.html" in asked) == is_followed
    found = run("check", ".", "--format", "json", cwd=tmp_path).findings
    dead = [("broken_link", 2, "gone.html")] * is_followed
    assert [(f["code"], f["line"], f["link"]) for f in found] == dead


def test_an_image_button_loads_its_source_for_chromium_and_for_check(tmp_path, serve, tab):
    write_site(tmp_path, {"index.html": '<input type="IMAGE" src="gone.png">'})
    with tab.expect_response(lambda answer: answer.url.endswith("/gone.png")):
        tab.goto(serve(tmp_path))
    found = run("check", tmp_path, "--format", "json").findings
    assert [(f["code"], f["link"]) for f in found] == [("broken_link", "gone.png")]
