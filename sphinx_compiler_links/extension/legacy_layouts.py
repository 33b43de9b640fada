"""`compiler_links_legacy_layouts`: redirect pages at the URLs that the other builder gave."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sphinx_compiler_links.extension.conf_file import ConfFile
from sphinx_compiler_links.findings import Finding
from sphinx_compiler_links.moves.derived import is_way_out
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.moves.redirects import Plan, Route
from sphinx_compiler_links.publish.file_names import unusable_files
from sphinx_compiler_links.site.model import Site

LEGACY_SETTING = "compiler_links_legacy_layouts"


class LegacyPlan(NamedTuple):
    """The redirect pages of a legacy layout, by file."""

    # For `Site.legacy_pages`.
    pages: dict[str, str]
    # The routes of those that need a file of their own.
    routes: dict[str, Route]
    # Why the file system cannot take a file.
    refused: dict[str, str]


def plan_legacy_pages(
    site: Site, plan: Plan, more: Mapping[str, Route], taken: set[str], root: str
) -> LegacyPlan:
    """`more` are old pages beside the plan's, and `taken` the files in the output folder `root`."""
    layout, former, old_pages = site.layout, site.layout.other(), {**plan.redirects, **more}
    copied = set(site.assets or ())
    pages: dict[str, str] = {}
    routes = {}
    for page in (*site.pages, *old_pages):
        file = former.file(page)
        # A copied file, or a pasted address, is the same under both builders.
        has_one_url = layout.file(page) in copied or page.endswith(layout.file_suffix or ".html")
        # A host shows `404.html` at any depth, where a relative redirect would never end.
        if file in taken or has_one_url or page == "404" or is_way_out(page):
            continue
        # A pasted `a.html` has a folder of that name, which answers already.
        if layout.index_file(file) in taken:
            pages |= {file: page} if file in old_pages else {}
        else:
            pages[file] = page
            routes[file] = old_pages.get(page) or plan.route_into(
                page, site.pages[page].anchors or ()
            )
    refused = unusable_files(root, routes, taken)
    for file in refused:
        del routes[file], pages[file]
    return LegacyPlan(pages, routes, refused)


def no_legacy_page(conf: ConfFile, file: str, cause: str) -> Finding:
    return conf.invalid(LEGACY_SETTING, f"{shown(file)} gets no redirect page: {cause}")
