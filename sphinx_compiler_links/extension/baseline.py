"""The gate: what of the baseline this build loses."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial

from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.other_builds import load_other_build
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.warnings import is_suppressed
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

    settings, conf = declarations.settings, declarations.conf
    location, urls = settings.baseline, list(filter(None, [settings.own_base]))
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
    site = replace(output.site, folder=store.root)
    serving = Serving(site, site.catalog(), output.resolver, redirects, store)
    comparison = compare(baseline, serving, by_text=False, files=settings.baseline_files)
    for note in filter(None, [comparison.note_on_nameless(), *comparison.notes_on_names()]):
        logger.info("compiler-links: %s", note)
    names = [] if is_suppressed(app.config, "lost") else comparison.name_findings()
    return [
        conf.at_setting(_BASELINE, code, found.message + _SEE_DIFF)
        for code, findings in (("lost", comparison.url_findings()), ("lost_reference", names))
        for found in findings
    ]


def _open_baseline(app: Sphinx, location: str, urls: list[str], *, is_flat: bool) -> Site:
    from sphinx_compiler_links.site.versions import folder_behind
    from sphinx_compiler_links.tasks.diff.builds import require_pages, with_objects

    own = os.path.realpath(app.outdir)
    if own in {os.path.realpath(location), os.path.dirname(os.path.realpath(location))}:
        raise InputError(f"the baseline {location} is this build's own output; name a copy")
    if is_remote(location):
        site = load_other_build(app, location)
    else:
        location = folder_behind(location) if os.path.isdir(location) else location
        site = open_site(location, urls=urls, others_are_flat=is_flat)
    return require_pages(with_objects(site, location, partial(load_other_build, app)), location)
