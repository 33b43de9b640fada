"""The gate: what of the baseline this build loses."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from packaging.version import Version
from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_compiler_links.extension.declare import Declarations
from sphinx_compiler_links.extension.other_builds import load_other_build
from sphinx_compiler_links.extension.publish import Output
from sphinx_compiler_links.extension.settings import GIT, Settings
from sphinx_compiler_links.extension.warnings import is_suppressed
from sphinx_compiler_links.findings import Finding, InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.url import SiteUrls, is_remote

if TYPE_CHECKING:
    from sphinx_compiler_links.tasks.diff.compare import Comparison
    from sphinx_compiler_links.tasks.diff.losses import Serving

_BASELINE = "compiler_links_baseline"
_SECRET = re.compile(
    r"(?<=[?&])[^=&]*(?:token|key|sig|secret|password|credential|auth)[^&]*&?", re.IGNORECASE
)

logger = logging.getLogger(__name__)


class Compared(NamedTuple):
    """A comparison with some of the baseline. `hint` is the command that finds the same losses."""

    comparison: Comparison
    hint: list[str]


def find_lost(app: Sphinx, declarations: Declarations, output: Output) -> list[Finding]:
    # Imported late, so that other builds do not load the code that matches pages.
    from sphinx_compiler_links.tasks.diff.losses import Serving

    settings, errors = declarations.settings, list[InputError]()
    # By the plan, not by the files: an old page that could get no file has a warning of its own.
    redirects = {*output.plan.redirects, *output.own_redirects}
    store = FolderStore(app.outdir, SiteUrls(*filter(None, [settings.own_base])))
    site = replace(output.site, folder=store.root)
    serving = Serving(site, site.catalog(), output.resolver, redirects, store)
    builds = [entry for entry in settings.baseline if not entry.startswith(GIT)]
    revisions = [entry.removeprefix(GIT) for entry in settings.baseline if entry not in builds]
    compared = _compare_builds(app, settings, builds, serving, errors)
    try:
        compared += [_compare_history(app, settings, revisions, serving)] if revisions else []
    except InputError as error:
        errors.append(error)
    outcome = "lost URLs were not looked for" + (" there" if compared else "")
    findings = [Finding("unavailable", f"{error.message}; {outcome}") for error in errors]
    findings += _losses(app, compared, serving, declarations.files) if compared else []
    return [
        Finding(found.code, found.message, *found.source)
        if found.source
        else declarations.conf.at_setting(_BASELINE, found.code, found.message)
        for found in findings
    ]


def _losses(
    app: Sphinx, compared: list[Compared], serving: Serving, moves_files: list[str]
) -> list[Finding]:
    """The last has the totals and the hints, for `-q` too."""
    from sphinx_compiler_links.report.diff import summary
    from sphinx_compiler_links.source.folder import SourceFolder
    from sphinx_compiler_links.tasks.diff.origins import with_sources
    from sphinx_compiler_links.tasks.diff.releases import merge

    parts = [each.comparison for each in compared]
    comparison = merge(parts, serving) if parts[1:] else parts[0]
    notes = (note for part in parts for note in part.notes_on_old("the baseline"))
    for note in (*notes, *comparison.notes_on_types()):
        logger.info("compiler-links: %s", note)
    if is_suppressed(app.config, "lost"):
        return []
    findings = comparison.url_findings()
    if not is_suppressed(app.config, "lost_reference"):
        findings += (replace(found, code="lost_reference") for found in comparison.name_findings())
    if findings:
        file = os.path.normpath(moves_files[0]) if moves_files else None
        findings = with_sources(findings, comparison, SourceFolder(os.fspath(app.srcdir)), file)
        write = ["--write", file] if file else []
        hints = [each.hint for each in compared if each.comparison.findings()]
        commands = " and ".join(f"`{shlex.join([*hint, *write])}`" for hint in hints)
        job = "can write the moves" if write else "can write the moves, with --write FILE"
        message = f"{findings[-1].message} ({commands} {job}. {summary(comparison)})"
        findings[-1] = replace(findings[-1], message=message)
    return findings


def _compare_builds(
    app: Sphinx, settings: Settings, entries: Iterable[str], new: Serving, errors: list[InputError]
) -> list[Compared]:
    """One for all the entries, or none. Adds an error for each build that cannot be had."""
    from sphinx_compiler_links.tasks.diff.builds import display_name, distinct, releases_at
    from sphinx_compiler_links.tasks.diff.releases import compare_releases

    urls, out = list(filter(None, [settings.own_base])), os.fspath(app.outdir)
    releases, sites = {}, {}
    for entry in sorted(entries):
        try:
            releases[entry] = releases_at(entry, out)
        except InputError as error:
            errors.append(error)
    for location in distinct(location for found in releases.values() for location in found):
        try:
            sites[location] = _open_build(app, location, urls, is_flat=not new.site.layout.folders)
        except InputError as error:
            errors.append(error)
    if not sites:
        return []
    # `diff` on the folders reads the text, and could overrule a match by names.
    comparison = compare_releases(sites, new, files=settings.baseline_files, trusts_names=False)
    hint = ["compiler-links", "diff"]
    for old in sites if errors else releases:
        hint.append(_SECRET.sub("", display_name(old)) if is_remote(old) else os.path.realpath(old))
    hint.append(out)
    hint += (part for glob in settings.baseline_files for part in ("--files", glob))
    hint += (part for url in urls for part in ("--base-url", display_name(url)))
    return [Compared(comparison, hint)]


def _compare_history(
    app: Sphinx, settings: Settings, revisions: list[str], new: Serving
) -> Compared:
    """Raises `InputError`."""
    from sphinx_compiler_links.source.folder import SourceFolder
    from sphinx_compiler_links.tasks.diff.builds import display_name
    from sphinx_compiler_links.tasks.history.repository import Repository
    from sphinx_compiler_links.tasks.history.run import History
    from sphinx_compiler_links.tasks.history.tree import BuildSettings

    config, folder = app.config, os.fspath(app.srcdir)
    patterns = (*config.exclude_patterns, *config.templates_path, *app.builder.get_asset_paths())
    built = BuildSettings(
        patterns, tuple(config.include_patterns), config.source_suffix, _slug_depth(app)
    )
    with closing(Repository(folder)) as repository:
        history = History(repository, SourceFolder(folder), revisions, built)
        comparison = history.compare(Catalog(), replace(new.site, redirects=sorted(new.redirects)))
    hint = ["compiler-links", "history", folder, "--site", os.fspath(app.outdir)]
    hint += (part for revision in revisions for part in ("--from", revision))
    hint += ("--base-url", display_name(settings.own_base)) if settings.own_base else ()
    return Compared(comparison, hint)


def _slug_depth(app: Sphinx) -> int:
    """Headings down to this level have MyST's default slug as an id."""
    myst = app.extensions.get("myst_parser") or app.extensions.get("myst_nb")
    if not myst or app.config.myst_heading_slug_func:
        return 0
    has_ids = Version(version("myst-parser")) >= Version("5.2")
    return int(app.config.myst_heading_anchors or 0) if has_ids else 0


def _open_build(app: Sphinx, location: str, urls: list[str], *, is_flat: bool) -> Site:
    from sphinx_compiler_links.tasks.diff.builds import require_pages, with_objects

    own = os.path.realpath(app.outdir)
    if own in {os.path.realpath(location), os.path.dirname(os.path.realpath(location))}:
        raise InputError(f"the baseline {location} is this build's own output; name a copy")
    if is_remote(location):
        site = load_other_build(app, location)
    else:
        site = open_site(location, urls=urls, others_are_flat=is_flat)
    return require_pages(with_objects(site, location, partial(load_other_build, app)), location)
