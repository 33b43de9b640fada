"""Two builds of a site in, their losses out. The command and the baseline both start here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sphinx_compiler_links.cores import Spread
from sphinx_compiler_links.findings import Finding, counted
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.file import format_move
from sphinx_compiler_links.moves.names import GONE, Place, shown
from sphinx_compiler_links.moves.redirects import plan_redirects
from sphinx_compiler_links.moves.resolver import Outcome, Resolution, Resolver
from sphinx_compiler_links.moves.table import MoveSet, Table
from sphinx_compiler_links.site.folder import FolderStore
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.open import nameless_files
from sphinx_compiler_links.site.url import SiteUrls
from sphinx_compiler_links.tasks.diff.assets import FileOutcomes, compare_files
from sphinx_compiler_links.tasks.diff.listing import Listing
from sphinx_compiler_links.tasks.diff.losses import (
    Outcomes,
    Serving,
    add_lost_names,
    as_published,
    chain_ends,
    changed_urls,
    find_outcomes,
    with_authored_ids,
)
from sphinx_compiler_links.tasks.diff.objects import Successor
from sphinx_compiler_links.tasks.diff.outline import Outline, read_outlines
from sphinx_compiler_links.tasks.diff.references import ReferenceAdvisor
from sphinx_compiler_links.tasks.diff.suggest import Advisor, Basis, Loss, LostName, spelled
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.progress import Progress, no_progress

_LISTED = 3
# So often, at most, confident moves are fed back as evidence.
ROUNDS = 5
# Past this many sections and entries, a round takes seconds, and gains only a few moves.
_PARTS_FOR_ROUNDS = 20_000


@dataclass(frozen=True)
class Comparison:
    """What a new site keeps and loses of an old one, with a suggestion for each loss."""

    old: Site
    new: Site
    outcomes: Outcomes
    losses: list[Loss]
    # Pages whose names resolve, but whose URLs are lost to a change of builder or suffix.
    respelled: Mapping[str, str]
    by_text: bool
    files: FileOutcomes
    # The labels and objects of both sites. None if those of either are not known.
    listings: tuple[Listing, Listing] | None = None
    references: Sequence[LostName] = ()
    # The old site's names that the new build has, and its objects.inv lacks all the same.
    unlisted: Sequence[str] = ()
    # Each old name with what it leads to, by the moves in force and the confident ones.
    renamed: Mapping[str, str] = field(default_factory=dict)

    # Where each lost place, label and object went, also those that have no finding of their own.
    places: Mapping[Place, Loss] = field(default_factory=dict)
    names: Mapping[str, Successor] = field(default_factory=dict)
    # Where `old` stands for several sites: their names, the newest first, and the notes on them.
    releases: Sequence[str] = ()
    old_notes: Sequence[str] | None = None

    @property
    def has_losses(self) -> bool:
        return bool(self.outcomes.lost or self.outcomes.lost_names or self.files.lost)

    def findings(self) -> list[Finding]:
        return [*self.url_findings(), *self.name_findings()]

    def name_findings(self) -> list[Finding]:
        findings = list(map(name_finding, self.references))
        if self.unlisted:
            message = (
                "the new site's objects.inv is missing, damaged or out of date, so other projects "
                f"lose {some_of(self.unlisted)}; no move covers that, so build it again with -E"
            )
            findings.append(Finding("lost", message, link=self.unlisted[0], confident=False))
        return findings

    def url_findings(self) -> list[Finding]:
        files = map(name_finding, self.files.lost)
        return [*self.layout_findings(), *map(self.finding, self.losses), *files]

    def suggestions(self) -> list[Loss | LostName]:
        return [*self.losses, *self.files.lost, *self.references]

    def finding(self, loss: Loss) -> Finding:
        old, new = spelled(loss.old) or str(loss.old), spelled(loss.new) if loss.new else None
        noun = "more URL" if loss.line else "anchor"
        anchors = f", with {counted(loss.anchors, noun)}" if loss.anchors else ""
        message = f"the {self.kind(loss)} {shown(old)} is lost{anchors}; "
        if loss.old.anchor and loss.old in self.outcomes.astray:
            message += "a page on its way drops the fragment; "
        if loss.line:
            message += _advice_on_name(loss.line, loss.basis)
        elif new is None:
            message += "there is no move to suggest"
        else:
            message += f"{_advice(loss)}: {format_move(old, new)}"
        return Finding("lost", message, link=old, replacement=new, confident=loss.confident)

    def layout_findings(self) -> list[Finding]:
        if not self.respelled:
            return []
        page, url = next(iter(self.respelled.items()))
        former = self.new.layout.other()
        cure = "no move covers that, so use one builder and suffix for both sites"
        if url == former.url(page):
            cure = f'to keep the old ones, set compiler_links_legacy_layouts = ["{former.builder}"]'
        message = (
            f"the form of the URL changed for {counted(len(self.respelled), 'page')}, as from "
            f"{shown(url)} to {shown(self.new.layout.url(page))}; {cure}"
        )
        return [Finding("lost", message, link=page, confident=False)]

    def notes_on_old(self, name: str) -> list[str]:
        """What was not compared. `name` is the old site's."""
        if self.old_notes is not None:
            return list(self.old_notes)
        old, new = self.old, self.new
        notes = [*filter(None, [self._note_on_nameless()]), *self.files.notes]
        if old.source == "inventory":
            notes.insert(0, f"{name} is an objects.inv, so anchors were not compared")
        if old.objects is None and old.source == "record":
            cause = "the old site's record has none, and no readable objects.inv of it is beside it"
            notes.append(f"objects were not compared: {cause}")
        elif (old.objects is None) != (new.objects is None):
            which = "old" if old.objects is None else "new"
            notes.append(
                f"labels and objects were not compared: the {which} site has no objects.inv"
            )
        return [*notes, *self._notes_on_error_page()]

    def notes_on_types(self) -> list[str]:
        notes = []
        if self.listings and (names := self.listings[1].retyped(self.listings[0])):
            notes.append(
                f"a role for the old type no longer finds {some_of(sorted(names))}, "
                "and no move can mend that: the type in objects.inv changed"
            )
        if self.listings and (names := self.listings[1].retyped_by(self.renamed, self.listings[0])):
            line = format_move(min(names), self.listings[1].places[self.renamed[min(names)]])
            notes.append(
                f"a role for the old type no longer finds {some_of(sorted(names))}: an old name "
                "takes the type of its new object. A move to page#anchor is listed under every "
                f"type: {line}"
            )
        return notes

    def _notes_on_error_page(self) -> Iterator[str]:
        """A legacy layout has no redirect for it, since a host shows it at any depth."""
        old, new = self.old, self.new
        before, after = old.layout.file("404"), new.layout.file("404")
        is_kept = "404" in old.pages and "404" in new.pages and "404" not in self.respelled
        is_there = before == after or (new.folder and FolderStore(new.folder).is_file(before))
        if is_kept and not is_there:
            yield (
                f"{before} is now {after}, and gets no redirect; it counts as kept, "
                "but check where your host looks for its error page"
            )

    def _note_on_nameless(self) -> str | None:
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


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(map(shown, names[:_LISTED])) + more


def name_finding(lost: LostName) -> Finding:
    listed = some_of(lost.members)
    if lost.old.endswith(".*"):
        message = f"the members of {shown(lost.old[:-2])} are lost: {listed}; "
    else:
        message = f"the {lost.kind} {shown(lost.old)} is lost{listed and f', with {listed}'}; "
    if lost.new is None:
        message += "no move can name it, so bring it back, or "
        if lost.line:
            message += f"let its {'anchor' if '#' in lost.line[0] else 'page'} go: "
            message += format_move(*lost.line)
        else:
            message += "accept the loss: publish, and compare with that build from then on"
    elif lost.line:
        message += _advice_on_name(lost.line, lost.basis)
    return Finding("lost", message, link=lost.old, replacement=lost.new, confident=lost.confident)


def _advice_on_name(line: tuple[str, str], basis: Basis) -> str:
    if basis is Basis.NEAREST:
        advice = "no successor found, so " + ("let it go" if line[1] == GONE else "try its page")
    elif basis is Basis.GUESS:
        advice = f"write {GONE} if it is gone, or take the best guess"
    else:
        advice = "add the move"
    return f"{advice}: {format_move(*line)}"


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
    derived = {
        key: move
        for key, move in catalog.page_moves.derived.items()
        if site.derived_moves.get(move.old) != move.new
    }
    table = Table(assumed.pages.by_old | derived) if assumed else None
    return Serving(site, catalog, resolver, redirects, store, table), advice


def find_losses(
    old: Site, new: Serving, excludes: Excludes | None, files: Sequence[str]
) -> Comparison:
    """Reads no text, and lists no `losses` yet. `files` are globs of files that must survive."""
    by_text = bool(old.folder and new.site.folder)
    old = with_authored_ids(old, new.site)
    before, excludes = as_published(old, new), excludes or Excludes()
    names = before.listing()
    outcomes = find_outcomes(before, names, new, excludes)
    listings, unlisted = None, []
    if new.site.objects is not None and (old.objects is not None or old.labels):
        lacking = new.unlisted()
        listings = names, (replace(new, store=None) if lacking else new).listing()
        if lacking:
            lacking = lacking.intersection(names.compared) - before.unlisted()
        unlisted = sorted(name for name in lacking if not excludes.match(name))
        add_lost_names(outcomes, *listings, new, excludes)
    resolving = [
        place.page
        for place, end in outcomes.ends.items()
        if not place.anchor and end.outcome is not Outcome.GONE
    ]
    respelled = changed_urls(old, new.site, resolving)
    assets = compare_files(old, new, files, excludes)
    comparison = Comparison(old, new.site, outcomes, [], respelled, by_text, assets, listings)
    return replace(comparison, unlisted=unlisted)


class OutlineCache:
    """Reads the outlines of each folder once."""

    def __init__(self, progress: Progress, spread: Spread = map) -> None:
        self._progress, self._spread = progress, spread
        self._read: dict[str | None, dict[str, Outline]] = {}

    def of(self, site: Site, by_text: bool) -> dict[str, Outline]:
        if not by_text:
            return read_outlines(site, None, self._progress)
        if site.folder not in self._read:
            self._read[site.folder] = read_outlines(site, site.folder, self._progress, self._spread)
        return self._read[site.folder]

    def keep_only(self, sites: Iterable[Site]) -> None:
        self._read = {s.folder: self._read[s.folder] for s in sites if s.folder in self._read}


def with_suggestions(
    comparison: Comparison, new: Serving, advice: Resolver | None, texts: OutlineCache | None
) -> Comparison:
    """The given `places` and `names` count as traces. Without `texts`, nothing is matched."""
    old, outcomes, listings = comparison.old, comparison.outcomes, comparison.listings
    renamed = dict(new.catalog.references.old_names) if listings else {}
    if not outcomes.lost and not outcomes.lost_names:
        return replace(comparison, renamed=renamed)
    after, advice = with_authored_ids(new.site, old), advice or new.resolver
    if texts:
        outlines = texts.of(old, comparison.by_text), texts.of(after, comparison.by_text)
        advisor = _settled(outcomes, old, new, advice, outlines, comparison.places)
    else:
        outlines = {}, read_outlines(after, None, no_progress)
        advisor = Advisor(outcomes, old, new, advice, outlines, comparison.places)
    if texts and (listings is None or old.objects is None):
        # The ids still tell which entries belong together, though they make no lines.
        guessed = Listing.from_anchors(old), Listing.from_anchors(after)
        lost = guessed[1].lacks(guessed[0])
        ReferenceAdvisor(outcomes, guessed, new, advisor, outlines).advise(lost, {})
    if listings is None:
        losses, references, names = advisor.losses(), [], {}
    else:
        by_name = ReferenceAdvisor(outcomes, listings, new, advisor, outlines)
        references = by_name.advise(outcomes.lost_names, comparison.names, matches=bool(texts))
        losses, names = by_name.with_lines(advisor.losses(), references), by_name.successors()
    renamed |= {name: line.new for name, line in names.items() if line.basis is Basis.SURE}
    return replace(
        comparison,
        losses=_with_chains(losses, outcomes, new),
        references=references,
        renamed=renamed,
        places={place: advisor.find(place) for place in outcomes.lost},
        names=names,
    )


def _settled(
    outcomes: Outcomes,
    old: Site,
    new: Serving,
    advice: Resolver,
    outlines: tuple[Mapping[str, Outline], Mapping[str, Outline]],
    traced: Mapping[Place, Loss],
) -> Advisor:
    """Confident moves are evidence for the rest, so a run that is given them finds no more."""
    content = [place for place in outcomes.lost if place not in outcomes.led_to]
    sure: dict[Place, Loss] = {}
    is_large = sum(len(outline.parts) for outline in outlines[0].values()) > _PARTS_FOR_ROUNDS
    for _ in range(1 if is_large else ROUNDS):
        ends = {at: Resolution(Outcome.MOVED, *loss.new) for at, loss in sure.items() if loss.new}
        known = replace(outcomes, ends=outcomes.ends | ends)
        advisor = Advisor(known, old, new, advice, outlines, traced)
        listed = {loss.old: loss for loss in advisor.losses()}
        # An anchor that waits for its page's move gets no line, however sure it is.
        waiting = {at.page for at, loss in listed.items() if not (at.anchor or loss.confident)}
        found = {at: advisor.find(at) for at in content if at in listed or at.page not in waiting}
        before, sure = sure, {at: loss for at, loss in found.items() if loss.confident}
        traced = {**traced, **{at: f for at, f in found.items() if f.basis is not Basis.NEAREST}}
        if len(sure) in (len(before), len(found)):
            break
    return advisor


def _with_chains(losses: Sequence[Loss], outcomes: Outcomes, new: Serving) -> list[Loss]:
    """A place whose move still stands takes the line of the lost place that it leads to."""
    listed, lost = {loss.old: loss for loss in losses}, set(outcomes.lost)

    def hop(place: Place) -> Place | None:
        after = None if place in outcomes.astray else new.hop(place)
        if after is None or after in listed:
            return after
        # An anchor that was never on that page is not mended by the page's line.
        return Place(after.page) if after in lost or place in outcomes.led_to else None

    for place, end in chain_ends(listed, hop).items():
        loss, last = listed[place], listed[end]
        old, target = last.line or (spelled(end), last.new and spelled(last.new))
        if old and target and not loss.line:
            is_elsewhere = place not in outcomes.led_to and (end.anchor or not place.anchor)
            loss = replace(loss, new=last.new) if is_elsewhere else loss
            listed[place] = replace(loss, basis=last.basis, line=(old, target))
    return list(listed.values())
