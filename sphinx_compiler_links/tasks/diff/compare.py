"""Two builds of a site in, their losses out. The command and the baseline both start here."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.file import format_move
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.moves.redirects import plan_redirects
from sphinx_compiler_links.moves.resolver import Outcome, Resolver
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import nameless_files
from sphinx_compiler_links.site.url import SiteUrls
from sphinx_compiler_links.tasks.diff.losses import (
    Outcomes,
    Serving,
    changed_urls,
    find_outcomes,
    with_authored_ids,
)
from sphinx_compiler_links.tasks.diff.outline import read_outlines
from sphinx_compiler_links.tasks.diff.suggest import Advisor, Basis, Loss, spelled
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress, no_progress


@dataclass(frozen=True)
class Comparison:
    old: Site
    new: Site
    outcomes: Outcomes
    losses: list[Loss]
    # Pages whose names resolve, but whose URLs are lost to a change of builder or suffix.
    respelled: list[str]
    by_text: bool

    def findings(self) -> list[Finding]:
        return [*self.layout_findings(), *map(self.finding, self.losses)]

    def finding(self, loss: Loss) -> Finding:
        old, new = spelled(loss.old) or str(loss.old), spelled(loss.new) if loss.new else None
        anchors = f", with {counted(loss.anchors, 'anchor')}" if loss.anchors else ""
        message = f"the {self.kind(loss)} {shown(old)} is lost{anchors}; "
        if loss.old.anchor and loss.old in self.outcomes.astray:
            message += "a page on its way drops the fragment; "
        if new is None:
            message += "there is no move to suggest"
        else:
            message += f"{_advice(loss)}: {format_move(old, new)}"
        return Finding("lost", message, link=old, replacement=new, confident=loss.confident)

    def layout_findings(self) -> list[Finding]:
        if not self.respelled:
            return []
        page = self.respelled[0]
        message = (
            f"the form of the URL changed for {counted(len(self.respelled), 'page')}, as from "
            f"{shown(self.old.layout.url(page))} to {shown(self.new.layout.url(page))}; "
            "no move covers that, so use one builder and suffix for both sites"
        )
        return [Finding("lost", message, link=page, confident=False)]

    def note_on_nameless(self) -> str | None:
        """A site record does not list such files, so to compare them would make two verdicts."""
        store = FolderStore(self.new.folder) if self.new.folder else None
        files = self.old.nameless
        if store and not self.old.folder:
            files = nameless_files(store, self.new)
        if not files:
            return None
        gone = [file for file in files if store and not store.is_file(file)]
        lacks = f"; the new site lacks {len(gone):,} of them, such as {gone[0]}" if gone else ""
        return f"not compared: {counted(len(files), 'HTML file')} with no docname{lacks}"

    def kind(self, loss: Loss) -> str:
        if loss.old.anchor:
            return "anchor"
        return "redirect" if loss.old in self.outcomes.led_to else "page"


def _advice(loss: Loss) -> str:
    if loss.basis is Basis.NEAREST:
        return (
            f"no successor found, so try {'its page' if loss.old.anchor else 'the nearest index'}"
        )
    return "add the move" if loss.confident else "the best guess"


def serve(
    site: Site, added: Catalog, more: MoveSet, urls: SiteUrls | None = None
) -> tuple[Serving, Resolver]:
    """The site as it would be if built with the added moves too, and a resolver with presets."""
    own, assumed = site.catalog(), added.moves.over(more)
    catalog = replace(own, moves=assumed.over(own.moves))
    resolver = catalog.resolver(site.live())
    redirects = {*site.redirects, *(plan_redirects(resolver).redirects if assumed else ())}
    store = FolderStore(site.folder, urls) if site.folder else None
    # A preset does not count as served unless the site was built with it, but it can advise.
    advice = replace(catalog, presets=added.presets, bases=added.bases).resolver(site.live())
    return Serving(site, resolver, redirects, store, assumed.pages), advice


def compare(
    old: Site,
    new: Serving,
    *,
    advice: Resolver | None = None,
    by_text: bool = True,
    excludes: Excludes | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Without `by_text`, or without both sites' HTML, only names and titles are matched."""
    by_text = by_text and bool(old.folder and new.site.folder)
    old = with_authored_ids(old, new.site)
    outcomes = find_outcomes(old, new, excludes or Excludes())
    resolving = [
        place.page
        for place, end in outcomes.ends.items()
        if not place.anchor and end.outcome is not Outcome.GONE
    ]
    respelled = changed_urls(old, new.site, resolving)
    comparison = Comparison(old, new.site, outcomes, [], respelled, by_text)
    if not outcomes.lost:
        return comparison
    after = with_authored_ids(new.site, old)
    outlines = (
        read_outlines(old, old.folder if by_text else None, progress),
        read_outlines(after, after.folder if by_text else None, progress),
    )
    return replace(
        comparison, losses=Advisor(outcomes, new, advice or new.resolver, outlines).losses()
    )
