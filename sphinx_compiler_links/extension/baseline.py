"""The gate: what of the baseline this build loses."""

from __future__ import annotations

import os
from dataclasses import replace

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.other_builds import load_other_build
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.url import SiteUrls, is_remote

_BASELINE = "compiler_links_baseline"
_SEE_DIFF = " (`compiler-links diff` also compares the text, and can write the moves)"

logger = logging.getLogger(__name__)


def find_lost(app: Sphinx, declarations: Declarations, output: Output) -> list[Finding]:
    # Imported late, so that other builds do not load the code that matches pages.
    from sphinx_compiler_links.tasks.diff.builds import display_name
    from sphinx_compiler_links.tasks.diff.compare import compare
    from sphinx_compiler_links.tasks.diff.losses import Serving

    location, conf = declarations.settings.baseline, declarations.conf
    urls = list(filter(None, [declarations.settings.own_base]))
    try:
        baseline = _open_baseline(app, location, urls, is_flat=not output.site.layout.folders)
    except InputError as error:
        message = f"{error.message}; lost URLs were not looked for"
        return [conf.at_setting(_BASELINE, "unavailable", message)]
    if baseline.source == "inventory":
        name = display_name(location)
        logger.info("compiler-links: %s is an objects.inv, so anchors were not compared", name)
    # By the plan, not by the files: an old page that could get no file has a warning of its own.
    redirects = {*output.plan.redirects, *output.own_redirects}
    store = FolderStore(app.outdir, SiteUrls(*urls))
    serving = Serving(replace(output.site, folder=store.root), output.resolver, redirects, store)
    comparison = compare(baseline, serving, by_text=False)
    if note := comparison.note_on_nameless():
        logger.info("compiler-links: %s", note)
    findings = comparison.findings()
    return [conf.at_setting(_BASELINE, "lost", found.message + _SEE_DIFF) for found in findings]


def _open_baseline(app: Sphinx, location: str, urls: list[str], *, is_flat: bool) -> Site:
    from sphinx_compiler_links.site.versions import folder_behind
    from sphinx_compiler_links.tasks.diff.builds import require_pages

    own = os.path.realpath(app.outdir)
    if own in {os.path.realpath(location), os.path.dirname(os.path.realpath(location))}:
        raise InputError(f"the baseline {location} is this build's own output; name a copy")
    if is_remote(location):
        return require_pages(load_other_build(app, location), location)
    location = folder_behind(location) if os.path.isdir(location) else location
    return require_pages(open_site(location, urls=urls, others_are_flat=is_flat), location)
