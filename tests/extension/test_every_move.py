"""Each old name serves the URL that its author meant, or a warning stands at its line."""

import json
import random
import re
import unicodedata
from typing import NamedTuple
from urllib.parse import quote

import pytest

from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.inventory import parse_inventory
from sphinx_compiler_links.site.url import SiteUrls, Url
from sphinx_compiler_links.site.visit import visit

BASE, LEGACY = "https://own.example/my%20docs/", "https://former.example/"
ELSEWHERE = "https://other.example/forum?room=1"
BUILDERS = pytest.mark.parametrize("builder", ["html", "dirhtml"])
WORDS = ["plain", "two words", "größe", "日本", "pkg.util", "a+b", "deep/er", "C&A"]
TARGETS = ["new", "new page", "guide/index", "guide/größe", "pkg.api"]
ANCHORS = ["one", "pkg.f", "é"]
RAW_IDS = ".. raw:: html\n\n   " + "".join(f'<p id="{anchor}">Text</p>' for anchor in ANCHORS)


def url_of(page, builder):
    """Written apart from the product's layout."""
    path = quote(page, safe="/*")
    return f"{path}.html" if builder == "html" else f"{path}/".replace("/index/", "/")


def arrival(built, link):
    """Where a visitor ends: `file#anchor`, another site's URL, or None."""
    urls = SiteUrls(BASE, [LEGACY])
    visited = visit(FolderStore(built.out, urls), Url.parse(link, urls.root))
    end = visited.end
    if not visited.arrives or not end.has_anchor:
        return None
    if end.response is None:
        return end.url.address
    return f"{end.response.file}#{end.url.anchor}".rstrip("#")


def warned_lines(built):
    return {int(line) for line in re.findall(r"moves\.txt:(\d+): WARNING", built.log)}


class Case(NamedTuple):
    lines: list
    link: str
    end: str | None
    # Whether all its names are right, so that a warning would be false.
    is_sound: bool


class Author:
    """Writes moves as people do."""

    def __init__(self, chance, builder):
        self.pick, self.builder = chance.choice, builder

    def old(self, page, anchor=""):
        """A spelling, and the URL that it stands for."""
        own, encoded = url_of(page, self.builder), quote(page, safe="/*")
        names = [page, f"{page}.rst", f"/{page}", f"./{page}.html", page.replace("/", "\\")]
        names += [unicodedata.normalize("NFD", page), encoded, f"{encoded}.html"]
        spellings = [(name, own) for name in names]
        paths = [own, f"{own}?highlight=x", f"{encoded}.htm", f"{encoded}.php?id=1"]
        if "*" not in page:
            paths += [f"{encoded}/", f"{encoded}.html?x=1", f"{encoded}.HTML"]
            spellings += [(BASE + path, path) for path in (encoded, f"{encoded}/index.html")]
        starts = ["", BASE, LEGACY, "HTTP://Own.Example:80/my docs/", BASE[8:], "/my%20docs/"]
        spellings += [(self.pick(starts) + path, path) for path in paths for _ in range(2)]
        spellings += [(BASE + f"{encoded}.html", f"{encoded}.html")]
        name, link = self.pick(spellings)
        if anchor:
            name += "#" + self.pick([anchor, quote(anchor, safe="*")])
        return name, link

    def new(self, page, anchor=""):
        """A spelling, and whether it is right."""
        own, encoded = url_of(page, self.builder), quote(page, safe="/*")
        right = [page, f"{page}.rst", f"/{page}.html", encoded, BASE + own, LEGACY + own]
        wrong = [f"{page}.htm", f"{page}.html?x=1", f"{page}z", "–"]
        name = self.pick([*right, *right, *wrong])
        if not anchor or name == "–":
            return name, name in right
        endings = [anchor] if "*" in anchor else [anchor, f"{anchor}:~:text=a%20b", "nowhere"]
        ending = self.pick([anchor, *endings])
        return f"{name}#{ending}", name in right and ending != "nowhere"

    def file(self, page, anchor=""):
        is_flat = self.builder == "html" or page.endswith("/index")
        return f"{page}{'.html' if is_flat else '/index.html'}#{anchor}".rstrip("#")

    def case(self, number):
        page, target = f"old{number}/{self.pick(WORDS)}", self.pick(TARGETS)
        anchor, lost = self.pick(ANCHORS), self.pick(["lost", "größe", "a b"])
        kind = self.pick(
            [
                *("page", "anchor", "live anchor", "page to anchor", "chain", "external", "gone"),
                *("wildcard page", "wildcard anchor", "wildcard page to anchor"),
            ]
        )
        (old, link), (new, is_sound), more = self.old(page), self.new(target), []
        end = self.file(target)
        if kind in {"anchor", "live anchor"}:
            if kind == "live anchor":
                # No builder gives an index the URL `index/`.
                page = self.pick([name for name in TARGETS if not name.endswith("index")])
                lost = f"{lost}{number}"
            (old, link), (new, is_sound) = self.old(page, lost), self.new(target, anchor)
            link, end = f"{link}#{quote(lost)}", self.file(target, anchor)
        elif kind == "page to anchor":
            (new, is_sound), end = self.new(target, anchor), self.file(target, anchor)
        elif kind == "chain":
            more = [(f"mid{number}/{self.pick(WORDS)}", new)]
            new, is_right = self.new(more[0][0])
            is_sound &= is_right
        elif kind in {"external", "gone"}:
            new, end = (ELSEWHERE, ELSEWHERE) if kind == "external" else ("-", None)
            is_sound = True
        elif kind == "wildcard page":
            (old, link), (new, is_sound) = self.old(f"{page}/*"), self.new("guide/*")
            link, end = link.replace("*", quote("größe")), self.file("guide/größe")
        elif kind == "wildcard anchor":
            (old, link), (new, is_sound) = self.old(page, "was-*"), self.new(target, "*")
            link, end = f"{link}#was-{quote(anchor)}", self.file(target, anchor)
        elif kind == "wildcard page to anchor":
            (old, link), (new, is_sound) = self.old(f"{page}.*"), self.new(target, "pkg.*")
            link, end = link.replace("*", "f"), self.file(target, "pkg.f")
        return Case([(old, new), *more], link, end, is_sound)


@BUILDERS
@pytest.mark.parametrize("seed", range(3))
def test_each_old_name_works_or_warns(project, builder, seed):
    author = Author(random.Random(seed), builder)
    cases = [author.case(number) for number in range(400)]
    for page in TARGETS:
        project.page(page, RAW_IDS)
    lines = [f'"{old}" "{new}"\n' for case in cases for old, new in case.lines]
    project.moves("".join(lines))
    project.configure(html_baseurl=BASE, compiler_links_legacy_baseurls=[LEGACY])
    built = project.build(builder=builder, strict=False)
    warned, numbers = warned_lines(built), iter(range(1, len(lines) + 1))
    faults = []
    for case in cases:
        has_warning = not warned.isdisjoint([next(numbers) for _ in case.lines])
        end = arrival(built, case.link)
        if (has_warning and case.is_sound) or (not has_warning and end != case.end):
            faults.append((case, end, has_warning))
    assert not faults, "\n".join(map(str, faults))
    assert 0 < len(warned) < len(cases) / 2
    # The record holds what came of them, so the next build opens it, and changes nothing.
    files, again = built.files(), project.build(builder=builder, strict=False)
    assert (again.warnings, again.files()) == (built.warnings, files)


@BUILDERS
def test_each_old_label_works_or_warns(project, builder):
    project.page("new", ".. _new label:\n.. _größe:\n\nPart\n----")
    targets = ["ref:new label", "ref:New  Label", "ref:größe", "ref:old0", "ref:new%20label"]
    targets += ["new#part", "ref:nowhere", f"{BASE}new.html#part", "–"]
    project.moves("".join(f'ref:Old{n} "{new}"\n' for n, new in enumerate(targets)))
    built = project.configure(html_baseurl=BASE).build(builder=builder, strict=False)
    labels = parse_inventory((built.out / "objects.inv").read_bytes(), "").labels
    assert [n for n in range(len(targets)) if labels.get(f"old{n}", "")[:4] == "new#"] == [
        0,
        1,
        2,
        3,
        5,
    ]
    assert warned_lines(built) == {5, 7, 8, 9}


def test_references_follow_a_pasted_old_name(project):
    project.page("user", f":doc:`getting started` {BASE}getting%20started.html#x").pages("new")
    project.moves({f"{BASE}getting%20started.html?highlight=x": f"{BASE}new.html"})
    built = project.configure(html_baseurl=BASE).build()
    assert [href for href, _ in built.links("user.html")] == ["new.html", f"{BASE}new.html#x"]
    assert built.record["moves"] == {"getting started": "new"}
    assert built.refresh("getting started.html") == "new.html"


def test_a_name_with_a_percent_sign_is_also_itself(project):
    project.pages("x", "y", "live one")
    built = project.moves('a%20b x\n"a b" y\nc%20d.rst x\nlive%20one y\ne%20f.html x\n').build()
    assert built.record["redirects"] == ["a b", "a%20b", "c%20d", "e f", "e%20f", "live%20one"]
    assert (built.refresh("a%20b.html"), built.refresh("a b.html")) == ("x.html", "y.html")
    assert "compiler-links: 5 moves," in built.log


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("https://third.example/old.html new", "invalid", "html_baseurl"),
        (f"{BASE}c%23.html new", "invalid", "on the server"),
        (f"{BASE}a%2A.html new", "invalid", "on the server"),
        ("caf%E9.html new", "invalid", "on the server"),
        (f"{BASE}..%2F..%2Fout.html new", "invalid", "leaves the site"),
        (f"{BASE}new.html index", "shadowed", "still exists"),
        (f"{BASE}a.html new\na index", "conflict", "keep one"),
        ("old new.html?x=1", "missing_target", "did you mean 'new'?"),
        ("old new#nowhere:~:text=a", "missing_anchor", "no anchor 'nowhere'"),
        ("api/pkg.* new#pkg.*", "missing_anchor", "no anchor of 'new' matches"),
        ("guide.pdf manuel.pdf", "missing_target", "did you mean 'manual.pdf'?"),
        ("_static/logo.png manual.pdf", "invalid", "same suffix"),
        ("_static/logo.png new", "invalid", "is a file"),
        ("_downloads/1f/demo.ipynb nowhere", "missing_target", "'nowhere.ipynb'"),
        ("_images/old/* _images/new/*", "missing_target", "matches nothing"),
        ("_images/old/* manual.pdf", "invalid", "its own move"),
        ("_static/old/* ne*", "invalid", "is a file"),
        (f"{BASE}_static/a.css {ELSEWHERE}", "invalid", "is a file"),
    ],
)
def test_a_move_that_cannot_work_gets_its_cure(project, line, code, words):
    project.pages("new").write("extra/manual.pdf", "PDF").moves(line)
    built = project.configure(html_baseurl=BASE, html_extra_path=["extra"]).build(strict=False)
    assert built.codes == [code]
    assert words in built.warnings[0]


def test_an_autocorrected_dash_in_a_dict(project):
    built = project.moves({"old": "—"}).build(strict=False)
    assert built.codes == ["invalid"]
    assert "plain '-'" in built.warnings[0]


@BUILDERS
def test_names_that_look_like_files_and_are_pages(project, builder):
    project.pages("api/pandas.io.json").write("extra/manual.pdf", "PDF")
    moves = {"generated/pandas.io.json": "api/pandas.io.json", "manual": "manual.pdf"}
    project.moves(moves | {"_static/old.html": "index", "_images/a.png": "-"})
    built = project.configure(html_extra_path=["extra"]).build(builder=builder)
    assert arrival(built, url_of("manual", builder)) == "manual.pdf"
    assert arrival(built, "_static/old.html") == "index.html"


def test_a_comma_stays_in_a_name_whose_move_works(project):
    project.pages("new", "x,y", "guide/setup", "my", "my guide")
    rows = "my notes,guide/setup\nnotes;my guide\nold,my other\n"
    built = project.pages("guide").moves(f"a,b new\nc x,y\n{rows}").build(strict=False)
    assert built.record["redirects"] == ["a,b", "c"]
    (warning,) = built.warnings
    assert re.search(r"moves\.txt:3: .*CSV.*2 more lines", warning)


def test_a_target_keeps_its_text_fragment(project, serve, arrives):
    project.page("new", sections=["Part"]).page("user", ":doc:`a` :doc:`b`")
    built = project.moves("a new#:~:text=a%20b\nb new#was:~:text=x,y\nnew#was new#part\n").build()
    assert built.refresh("a.html") == "./new.html#:~:text=a%20b"
    assert built.refresh("b.html") == "./new.html#part:~:text=x,y"
    assert [href for href, _ in built.links("user.html")] == ["new.html", "new.html#part"]
    base = serve(built.out)
    arrives(f"{base}a.html#part", f"{base}new.html#part")


@BUILDERS
def test_a_browser_gets_from_other_endings_to_the_page(project, builder, serve, arrives):
    project.pages("new").moves(f"a.htm new\nb.php?id=1 new\n{BASE}c.html new\n{BASE}d new\ne/ new")
    base = serve(project.configure(html_baseurl=BASE).build(builder=builder).out)
    for old in ("a.htm", "b.php", "c.html", "d", "e/"):
        arrives(f"{base}{old}?q=1#x", f"{base}{url_of('new', builder)}?q=1#x")


def test_pages_that_became_sections_of_a_large_page_stay_small(project):
    ids = [f"pkg.C{number}{member}" for number in range(150) for member in ("", ".run")]
    project.page("api/pkg", ".. raw:: html\n\n   " + "".join(f'<p id="{i}"></p>' for i in ids))
    built = project.moves("api/pkg.* api/pkg#pkg.*\nolder/* api/pkg.*\n").build()
    assert len(built.record["redirects"]) == 2 * len(ids)
    assert arrival(built, "older/C77.html") == "api/pkg.html#pkg.C77"
    assert arrival(built, "api/pkg.C77.html#pkg.C77.run") == "api/pkg.html#pkg.C77.run"
    assert "C78" not in built.read("api/pkg.C77.html")


def test_the_summary_counts_what_stays_quiet(project):
    lines = ["a/* index", "b/* https://other.example/*", f"c {ELSEWHERE}", f"d {BASE}doxygen.html"]
    lines += [f"e {BASE}search.html?q=x", f"f {BASE}index.html", "g/* -"]
    built = project.moves("\n".join(lines)).configure(html_baseurl=BASE).build()
    assert (
        "2 wildcards with no redirect pages, 4 targets outside the build not checked" in built.log
    )
    assert built.refresh("d.html") == f"{BASE}doxygen.html"
    assert built.refresh("e.html") == f"{BASE}search.html?q=x"


def test_a_move_of_the_base_alone_still_rewrites_links(project):
    project.page("user", f"{LEGACY}user.html").moves({f"{LEGACY}*": f"{BASE}*"})
    built = project.configure(html_baseurl=BASE, compiler_links_legacy_baseurls=[LEGACY]).build()
    assert built.links("user.html")[0][0] == f"{BASE}user.html"


def test_a_record_with_the_names_as_they_were_written_is_built_over(project):
    moves = {"old.html?x=1": "index", f"{BASE}a.html": f"{BASE}index.html", "b%20c": "index"}
    built = project.moves({"old.html?x=1.rst": "index"}).configure(html_baseurl=BASE).build()
    (built.out / "compiler-links.json").write_text(json.dumps(built.record | {"moves": moves}))
    assert built.has("old.html?x=1.html")
    built = project.moves(moves).build()
    assert built.record["redirects"] == ["a", "b c", "b%20c", "old"]
    assert not built.has("old.html?x=1.html")
