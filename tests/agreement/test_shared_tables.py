"""Many old pages with many sections in common: the browser and the commands reach one end."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from support.checking import links, write_site
from support.command import run
from support.not_found import hosting

# Too few pages to share a table, and enough.
FEW, MANY = 10, 80
IDS = 80
# From an old page and a fragment, to a page and a fragment.
ENDS = [
    ("merged/3", "", "big", "#s3"),
    ("merged/3", "#s7", "big", "#s7"),
    ("merged/4", "#unknown", "big", "#s4"),
    ("merged/4", "#0123456789ab/s7", "big", "#s4"),
    ("merged/4", "#constructor", "big", "#s4"),
    ("merged/4", "#lost5", "other", "#t5"),
    ("merged/4", "#gr%C3%B6%C3%9Fe", "other", "#t1"),
    ("merged/1", "#s7", "other", "#t2"),
    ("merged/2", "#unknown", "other", "#t0"),
    ("merged/2", "#s7", "big", "#s7"),
    ("renamed/3", "", "big", ""),
    ("renamed/3", "#s7", "big", "#s7"),
    ("renamed/4", "#lost5", "other", "#t5"),
    ("renamed/4", "#un/kn%20own", "big", "#un/kn%20own"),
    ("renamed/1", "#lost5", "big", "#s5"),
]


def site(project, count):
    project.page("big", sections=[f"s{n}" for n in range(IDS)])
    project.page("other", sections=[f"t{n}" for n in range(IDS)])
    moves = {f"merged/{n}": f"big#s{n}" for n in range(count)}
    moves |= {f"renamed/{n}": "big" for n in range(count)}
    moves |= {f"big#lost{n}": f"other#t{n}" for n in range(IDS)}
    moves |= {"big#größe": "other#t1", "merged/2": "big#lost0"}
    return project.moves(moves | {"merged/1#s7": "other#t2", "renamed/1#lost5": "big#s5"})


def tables(folder):
    return sorted(folder.glob("_moved/sections/**/*.html"))


def contents(built):
    """After a rebuild, Sphinx 7.2 has the keys of its search index in another order."""
    files = built.files()
    index = json.loads(files["searchindex.js"].removeprefix(b"Search.setIndex(")[:-1])
    return files | {"searchindex.js": index, ".buildinfo": None}


def checked_ends(folder, suffix):
    starts = [old + suffix + fragment for old, fragment, _, _ in ENDS]
    write_site(folder, {"post.html": links(*starts)})
    findings = run("check", folder, "--format", "json").findings
    (folder / "post.html").unlink()
    return {f["link"]: (f["code"], f["replacement"]) for f in findings if "post" in f["file"]}


@pytest.mark.parametrize(
    ("count", "builder"), [(FEW, "html"), (MANY, "html"), (MANY, "dirhtml")], ids=str
)
def test_the_browser_and_the_commands_agree(project, serve, arrives, tab, count, builder):
    out = site(project, count).build(builder=builder).out
    assert len(tables(out)) == (2 if count == MANY else 0)
    base, suffix = serve(out), ".html" if builder == "html" else "/"
    by_check = checked_ends(out, suffix)
    for old, fragment, new, anchor in ENDS:
        arrives(f"{base}{old}{suffix}?q=1{fragment}", f"{base}{new}{suffix}?q=1{anchor}")
        is_known = "kn" not in fragment and fragment not in {"#0123456789ab/s7", "#constructor"}
        verdict = ("redirected", new + suffix + anchor) if is_known else ("broken_anchor", None)
        assert by_check[old + suffix + fragment] == verdict

    tab.goto(f"{base}index.html")
    tab.goto(f"{base}merged/3{suffix}#s7", wait_until="commit")
    expect(tab).to_have_url(f"{base}big{suffix}#s7")
    tab.wait_for_load_state()
    tab.go_back()
    expect(tab).to_have_url(f"{base}index.html")

    file = ".html" if builder == "html" else "/index.html"
    arrives(f"{out.as_uri()}/merged/3{file}#s7", f"{out.as_uri()}/big{file}#s7")
    arrives(f"{out.as_uri()}/merged/3{file}#x", f"{out.as_uri()}/big{file}#s3")
    for command in (("check", out), ("verify", base)):
        assert run(*command, "--format", "json").findings == []


def test_a_missing_table_is_found(project, serve):
    out = site(project, MANY).build().out
    shutil.rmtree(out / "_moved")
    for command in (("check", out), ("verify", serve(out))):
        findings = run(*command, "--format", "json").findings
        assert {f["code"] for f in findings} == {"broken_redirect"}
        assert len(findings) >= 2 * MANY - 1


def test_tables_come_and_go_with_no_loss(project):
    few = site(project, FEW).build(out="few")
    site(project, MANY).configure(compiler_links_baseline=str(few.out)).build()
    many = project.build()
    assert "(0 written, 0 removed)" in many.log
    # Without its record, the pages alone must tell where each old URL leads.
    bare = shutil.copytree(many.out, project.root / "bare")
    (bare / "compiler-links.json").unlink()
    for old, new in [(few.out, bare), (many.out, bare), (bare, many.out)]:
        assert run("diff", old, new, "--format", "json").findings == []
    again = site(project, FEW).configure(compiler_links_baseline=None).build()
    assert contents(again) == contents(few)
    lost = {f["link"] for f in run("diff", bare, again.out, "--format", "json").findings}
    assert lost == {f"{kind}/{n}" for kind in ("merged", "renamed") for n in range(FEW, MANY)}


def test_pages_without_a_record_still_say_where_sections_went(project, tmp_path):
    out = site(project, MANY).build().out
    (out / "compiler-links.json").unlink()
    old = tmp_path / "old"
    sections = "".join(f'<section id="{id_}"><h2>Part</h2></section>' for id_ in ("lost5", "gone"))
    write_site(old, {f"merged/{n}.html": f"<h1>Old</h1>{sections}" for n in (2, 4)})
    lost = {f["link"] for f in run("diff", old, out, "--format", "json").findings}
    assert lost == {"merged/2#gone", "merged/4#gone"}


def test_a_template_a_legacy_layout_and_a_former_one(project, serve, arrives):
    site(project, MANY).build(out="out")
    base = serve(project.build(builder="dirhtml", out="out").out)
    project.build(builder="dirhtml", out="out")
    arrives(f"{base}merged/3.html#lost5", f"{base}other.html#t5")
    project.write("t.html", "<script>location.href='{{rel_url}}'+location.hash</script>")
    project.configure(rediraffe_template="t.html", compiler_links_legacy_layouts=["html"])
    base = serve(project.build(builder="dirhtml").out)
    for old in ("merged/3/", "merged/3.html"):
        arrives(f"{base}{old}#lost5", f"{base}other/#t5")
        arrives(f"{base}{old}#unknown", f"{base}big/#s3")


def test_a_server_takes_over_only_the_pages_that_it_gets_right(project):
    built = site(project, MANY).configure(compiler_links_server_files=["netlify"]).build()
    ruled = {line.split()[0] for line in built.read("_redirects").splitlines() if ".html " in line}
    assert {path for path in ruled if path.endswith(".html")} == {
        f"/renamed/{n}.html" for n in range(MANY) if n != 1
    }


def test_the_404_page_has_each_table_once(project, arrives):
    project.page("big", sections=[f"s{n}" for n in range(IDS)])
    project.moves({f"old{n}/*": f"big#s{n}" for n in range(MANY)})
    project.configure(compiler_links_not_found=True, html_baseurl="https://example.org/")
    out = project.build().out
    (table,) = out.glob("*404*.json")
    assert len(json.loads(table.read_bytes())["shared"]) == 1
    with hosting(out) as base:
        arrives(f"{base}old3/a.html#s7", f"{base}big.html#s7")
        arrives(f"{base}old3/a.html#unknown", f"{base}big.html#s3")


def test_versions_share_too(project, serve, arrives):
    """In 1.0 the parts are sections, and in 2.0 pages."""
    parts, root = range(MANY), project.root / "site"
    project.page("big", sections=[f"s{n}" for n in parts]).build(out="site/1.0")
    project.delete("big.rst").pages(*(f"part{n}" for n in parts))
    project.moves({"big": "index", **{f"big#s{n}": f"part{n}" for n in parts}})
    project.build(out="site/2.0")
    for folder in root.glob("*.doctrees"):
        shutil.rmtree(folder)
    command = ("versions", root, "--base-url", "https://example.org/")
    assert run(*command).status == run(*command, "--check").status == 0
    assert len(tables(root / "1.0")) == 1
    base = serve(root)
    arrives(f"{base}1.0/part3.html#s7", f"{base}1.0/big.html#s7")
    arrives(f"{base}1.0/part3.html?q=1#unknown", f"{base}1.0/big.html?q=1#s3")
    assert run("verify", base, "--format", "json").findings == []

    assert run(*command, "--exclude", "*/_moved/*").status == 0
    shutil.rmtree(root / "1.0/_moved")
    arrives(f"{base}1.0/part3.html#s7", f"{base}1.0/big.html#s7")
