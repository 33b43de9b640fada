"""One project with the extensions that real sites have, translated and built in parallel."""

from support import html
from support.project import Project

BASE = "https://d.example/de/"
NEIGHBOURS = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.viewcode",
    "sphinx.ext.autosectionlabel",
    "sphinx.ext.intersphinx",
    "myst_parser",
    "sphinx_design",
    "sphinx_sitemap",
    "sphinxext.opengraph",
]
INDEX = """\
Home
====

Read :doc:`old-guide`.

.. card:: A card
   :link: old-guide
   :link-type: doc

.. button-ref:: old-guide
   :ref-type: doc

:ref:`old-guide:Start` :doc:`old-function` :external+up:doc:`former`

.. toctree::
   :hidden:

   old-guide
   old-api
   tools
"""
CATALOGUE = """\
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

msgid "Read :doc:`old-guide`."
msgstr "Lies :doc:`old-guide`."
"""
MOVES = {
    "old-guide": "guide",
    "old-api": "api",
    "old-function": "generated/sample.run",
    "api#*": "generated/*#*",
    "old-source": "_modules/sample#run",
    "old-modules": "py-modindex",
    "ref:old-guide:*": "ref:guide:*",
}


def test_it_works_beside_them_all(project, tmp_path):
    upstream = Project(tmp_path / "up").pages("latter").moves({"former": "latter"}).build()
    project.use(*NEIGHBOURS).moves(MOVES).configure(
        f"import sys; sys.path.insert(0, {str(project.source)!r})",
        language="de",
        locale_dirs=["locale"],
        html_baseurl=BASE,
        sitemap_url_scheme="{link}",
        ogp_site_url=BASE,
        ogp_social_cards={"enable": False},
        autosectionlabel_prefix_document=True,
        intersphinx_mapping={"up": ("https://up.example/", str(upstream.out / "objects.inv"))},
    )
    project.write("sample.py", 'def run():\n    """Run."""\n\n\ndef stop():\n    """Stop."""\n')
    project.write("index.rst", INDEX).write("locale/de/LC_MESSAGES/index.po", CATALOGUE)
    project.write("guide.md", "# Guide\n\n## Start\n\n[](old-api.rst)\n").pages("x", "y", "z")
    project.write(
        "api.rst",
        "API\n===\n\n.. module:: sample\n\n.. autosummary::\n   :toctree: generated\n\n   run\n",
    )
    tools = "Tools\n=====\n\n.. autofunction:: sample.stop\n"
    built = project.write("tools.rst", tools).build("-j2")

    assert "Lies <a" in built.read("index.html")
    assert [href for href, _ in built.links("index.html")] == [
        *["guide.html"] * 3,
        "guide.html#start",
        "generated/sample.run.html",
        "https://up.example/latter.html",
    ]
    assert built.refresh("old-source.html") == "_modules/sample.html#run"
    assert built.refresh("old-modules.html") == "py-modindex.html"
    assert built.record["forwards"] == ["api"]
    assert "old-" not in built.read("sitemap.xml")
    for page in ("guide.html", "generated/sample.run.html", "_modules/sample.html"):
        assert built.canonicals(page) == [BASE + page]
    og_url = html.attribute(built.read("guide.html"), '[property="og:url"]', "content")
    assert og_url == [f"{BASE}guide.html"]

    project.delete("tools.rst").write("kit.rst", tools).moves({**MOVES, "tools": "kit"})
    moved = project.build("-j2")
    back_links = html.attribute(moved.read("_modules/sample.html"), ".viewcode-back", "href")
    assert back_links == ["../generated/sample.run.html#sample.run", "../kit.html#sample.stop"]
