"""pydata-sphinx-theme's own switcher, in Chromium against nginx."""

import json
import shutil
from itertools import permutations

import pytest
from playwright.sync_api import expect

from support.not_found import help_at, hosting, offers
from support.versions import BASE

NAMES = {"1.0": "setup", "2.0": "install", "stable": "guide/start"}
MOVES = {"2.0": "setup install\nold -", "stable": "install guide/start\nold -"}


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
def test_it_lands_on_the_same_page_in_every_version(project, site, tab, builder):
    for name, page in NAMES.items():
        switcher = {"json_url": "/docs/switcher.json", "version_match": name}
        options = {
            "switcher": switcher,
            "check_switcher": False,
            "navbar_end": ["version-switcher"],
        }
        project.configure(html_theme="pydata_sphinx_theme", html_theme_options=options)
        if name in MOVES:
            project.configure(extensions=["sphinx_compiler_links"]).moves(MOVES[name])
            project.configure(compiler_links_not_found=True, html_baseurl=f"{BASE}{name}/")
        else:
            project.configure(extensions=[]).pages("old")
        project.page(page, title="Getting it").build(builder=builder, out=f"../site/{name}")
        shutil.rmtree(site.path / f"{name}.doctrees")
        for path in project.source.rglob("*.rst"):
            if path.name != "index.rst":
                path.unlink()
    site.write("switcher.json", json.dumps([{"version": n, "url": f"/docs/{n}/"} for n in NAMES]))
    site.finish()
    ending = "/" if builder == "dirhtml" else ".html"
    tab.set_viewport_size({"width": 1400, "height": 800})
    with hosting(site.path, "docs/") as url:
        for start, end in permutations(NAMES, 2):
            tab.goto(f"{url}{start}/{NAMES[start]}{ending}")
            tab.locator(".version-switcher__button:visible").click()
            tab.locator(f'.version-switcher__menu a[data-version="{end}"]:visible').click()
            expect(tab).to_have_url(f"{url}{end}/{NAMES[end]}{ending}", timeout=20_000)
            expect(tab.locator("h1")).to_contain_text("Getting it")
        assert "removed" in help_at(tab, f"{url}stable/old{ending}").inner_text()
        assert f"/docs/1.0/old{ending}" in offers(tab)
        assert tab.locator(".bd-header").is_visible()
