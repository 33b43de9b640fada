import json
import re

import pytest

from support import servers
from support.project import Project

UP = "https://up.example/docs/"


@pytest.fixture
def upstream(tmp_path):
    project = Project(tmp_path / "upstream").pages("faq").moves({"old": "guide/new"})
    return project.page("guide/new", ".. py:class:: pkg.Thing\n\n.. _install:\n\nPart\n----")


def following(project, **mapping):
    project.use("sphinx.ext.intersphinx", "sphinx.ext.extlinks", "myst_parser")
    return project.configure(intersphinx_mapping=mapping, compiler_links_follow_inventories=True)


def inventory_of(upstream, builder="html"):
    return str(upstream.build(builder=builder).out / "objects.inv")


def dead_links(built):
    return sorted(re.findall(r"(\w+\.\w+:\d+): WARNING: '(\S+)' is a dead link", built.log))


@pytest.mark.parametrize(("builder", "end"), [("html", ".html"), ("dirhtml", "/")])
def test_every_kind_of_link_follows_the_inventory(project, upstream, builder, end):
    old, new = f"{UP}old{end}", f"{UP}guide/new{end}"
    upstream.page("other", title="Install")
    following(project, up=(UP[:-1], inventory_of(upstream, builder)))
    project.configure(extlinks={"up": (f"{UP}%s{end}", None)}).page(
        "user",
        f"""
        {old}?q=1#part :up:`old` `A <{UP}faq{end}#pkg.Thing>`_ `B <{UP}faq{end}#install>`_

        .. raw:: html

           <a href="{UP}gone{end}#install">C</a>

        .. toctree::

           D <{old}>
        """,
    )
    built = project.build("-j2")
    assert [href for href, _ in built.links("user.html")] == [
        f"{new}?q=1#part",
        new,
        f"{new}#pkg.Thing",
        f"{UP}faq{end}#install",
        f"{new}#install",
        new,
    ]
    assert f"may now be at '{new}#install'" in built.log
    warned = project.build("-Dcompiler_links_warn_legacy=1", strict=False)
    assert warned.codes == ["legacy"] * 5
    off = project.build("-Dcompiler_links_follow_inventories=0")
    assert new not in off.read("user.html")


def test_dead_links_repeat_until_the_inventory_has_the_page(project, upstream):
    following(project, up=(UP, inventory_of(upstream)))
    project.write("index.rst", f"Home\n====\n\n.. toctree::\n\n   notes\n   {UP}a.html\n")
    project.write("notes.md", f"# Notes\n\nSome\n[text]({UP}guide/neww.html)\n")
    dead = [("index.rst:7", f"{UP}a.html"), ("notes.md:4", f"{UP}guide/neww.html")]
    for builder in ("html", "html", "latex"):
        built = project.build(builder=builder, strict=False)
        assert (dead_links(built), built.codes) == (dead, ["dead_link"] * 2)
    assert "did you mean 'guide/new'?" in built.log
    upstream.moves({"a": "faq", "guide/neww": "faq"}).build()
    built = project.build()
    for page in ("index.html", "notes.html"):
        assert built.links(page)[-1][0] == f"{UP}faq.html"


def test_a_site_with_no_inventory_and_our_own_are_not_judged(project, upstream):
    inventory = inventory_of(upstream)
    own = f"{UP}ours/"
    following(project, up=(UP, inventory), sub=(f"{UP}sub/", "none.inv"), own=(own, inventory))
    project.configure(html_baseurl=own).page("user", f"{UP}sub/a.html {own}user.html")
    assert project.build(strict=False).codes == ["unavailable"]


def test_a_redirected_inventory_serves_linkcheck_with_no_further_request(project, upstream):
    upstream.build(out="host/2.0")
    requests = []

    class Host(servers.Files):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=str(upstream.root / "host"))

        def send_head(self):
            requests.append(self.path)
            if not self.path.startswith("/latest/"):
                return super().send_head()
            self.send_response(302)
            self.send_header("Location", self.path.replace("latest", "2.0"))
            return self.end_headers()

    with servers.running(Host) as host:
        following(project, up=(f"{host}latest/", None))
        project.page("user", f"{host}latest/old.html {host}2.0/old.html")
        project.build()
        assert requests == ["/latest/objects.inv", "/2.0/objects.inv"]
        checked = project.build(builder="linkcheck", strict=False).read("output.json")
    assert {json.loads(line)["uri"] for line in checked.splitlines()} == {
        f"{host}{version}/guide/new.html" for version in ("latest", "2.0")
    }
