"""`compiler_links_baseline`: a warning for each URL of a published build that this one loses."""

from __future__ import annotations

import os

from sphinx.util import logging

from sphinx_compiler_links.extension.build import Build
from sphinx_compiler_links.extension.outputs import Output
from sphinx_compiler_links.extension.remote import load_other_build
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.site.folder import read_folder, read_record
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.versions import folder_behind
from sphinx_compiler_links.tasks.diff.builds import display_name, require_pages
from sphinx_compiler_links.tasks.diff.compare import compare
from sphinx_compiler_links.tasks.diff.losses import Serving

_SETTING = "compiler_links_baseline"
_SEE_DIFF = " (`compiler-links diff` also compares the text, and can write the moves)"

logger = logging.getLogger(__name__)


def find_lost(build: Build, output: Output) -> list[Finding]:
    location = build.settings.baseline
    try:
        baseline = _load(build, location)
    except InputError as error:
        message = f"{error.message}; lost URLs were not looked for"
        return [build.lines.at_setting(_SETTING, "unavailable", message)]
    if baseline.source == "inventory":
        name = display_name(location)
        logger.info("compiler-links: %s is an objects.inv, so anchors were not compared", name)
    # By the plan, not by the files: an old page that could get no file has a warning of its own.
    serving = Serving(output.site, output.resolver, output.plan.redirects)
    return [
        build.lines.at_setting(_SETTING, "lost", finding.message + _SEE_DIFF)
        for finding in compare(baseline, serving).findings()
    ]


def _load(build: Build, location: str) -> Site:
    own = os.path.realpath(build.app.outdir)
    if own in {os.path.realpath(location), os.path.dirname(os.path.realpath(location))}:
        raise InputError(f"the baseline {location} is this build's own output; name a copy")
    if not os.path.isdir(location):
        return require_pages(load_other_build(build.app, location), location)
    folder = folder_behind(location)
    # The record spares each build the reading of every published page.
    site = read_record(folder) or read_folder(folder, is_flat=not build.layout.folders)
    return require_pages(site, folder)
