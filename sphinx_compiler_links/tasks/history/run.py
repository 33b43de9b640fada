"""Sources in, the losses of their history out. The command and the baseline start here."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.catalog import Catalog
from sphinx_compiler_links.moves.derived import needs_places
from sphinx_compiler_links.moves.names import Place
from sphinx_compiler_links.moves.resolver import Live, Outcome, Resolution
from sphinx_compiler_links.moves.table import MoveSet
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.versions import is_built_site
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.page import SourcePage
from sphinx_compiler_links.tasks.diff.assets import FileOutcomes
from sphinx_compiler_links.tasks.diff.compare import Comparison, serve, some_of, with_suggestions
from sphinx_compiler_links.tasks.diff.losses import (
    Serving,
    as_published,
    find_outcomes,
    with_authored_ids,
)
from sphinx_compiler_links.tasks.diff.pages import HOME_PAGES
from sphinx_compiler_links.tasks.diff.suggest import Basis, Loss, spelled
from sphinx_compiler_links.tasks.exclude import Excludes
from sphinx_compiler_links.tasks.history.outlines import listed, listers
from sphinx_compiler_links.tasks.history.repository import Changes, Repository
from sphinx_compiler_links.tasks.history.trace import Change, Tracer
from sphinx_compiler_links.tasks.history.tree import BuildSettings, Pages, Tree
from sphinx_compiler_links.tasks.progress import Progress, no_progress


def open_sources(folder: str) -> SourceFolder:
    """Raises `InputError`, since names from a wrong root would make wrong moves."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is not a folder; name the one with the docs' sources", folder)
    if is_built_site(folder):
        raise InputError(f"{folder} is a built site; name the folder of its sources", folder)
    sources = SourceFolder(folder)
    if not sources:
        raise InputError(f"{folder} has no .rst or .md files; name the docs' sources", folder)
    if "conf.py" not in sources.other_files and not any(map(sources.__contains__, HOME_PAGES)):
        roots = (name for name in sources if name.rpartition("/")[2] in HOME_PAGES)
        if root := min(roots, key=lambda name: name.count("/"), default=None):
            below = os.path.join(folder, os.path.dirname(root))
            raise InputError(f"{folder} has no conf.py and no index; did you mean {below}?", folder)
    return sources


class History:
    """What the sources had at `revisions`, or ever, and where that is today.

    Raises `InputError`. The repository must stay open for as long as this is in use.
    """

    def __init__(
        self,
        repository: Repository,
        sources: SourceFolder,
        revisions: Sequence[str],
        built: BuildSettings | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self._repository, self._sources = repository, sources
        folder = os.path.relpath(sources.real_folder, repository.top).replace(os.sep, "/") + "/"
        folder = folder.removeprefix("./")
        head, uncommitted = repository.head_files(), repository.uncommitted()
        tracked = head | uncommitted
        # A file that git ignores keeps its page alive, but is nobody's successor.
        on_disk = (folder + file for file in (*sources.files.values(), *sources.other_files))
        ignored = {path: repository.on_disk(path) for path in on_disk if not tracked.get(path)}
        if sources and all(folder + file in ignored for file in sources.files.values()):
            cure = "name the folder that they are copied from"
            raise InputError(
                f"git ignores the sources in {sources.real_folder}, so they have no history; {cure}"
            )
        tree_of = partial(Tree, repository, folder, sources=sources, built=built)
        suffixes: Collection[str] = sources.settings.unread_suffixes
        if not built:
            suffixes = _listed_suffixes(
                tree_of(tracked | ignored, listed_suffixes=suffixes), suffixes
            )
        self._today = tree_of(tracked | ignored, listed_suffixes=suffixes)
        self._tree = tree_of(tracked, listed_suffixes=suffixes)
        # For each old name, the age of the newest revision that has it.
        self._ages: dict[Place, int] = {}
        self._notes: list[str] = []
        self._tracer = Tracer(self._today)
        self._old = Site()
        self._touched: set[str] = set()
        self._walk({path: head.get(path) for path in uncommitted}, revisions, progress)
        self._traced = self._tracer.finish(self._ages, is_whole=not revisions)

    def compare(
        self, declared: Catalog, built: Site | None, excludes: Excludes | None = None
    ) -> Comparison:
        """`built` is a build of today's sources. What either has is live."""
        site = self._site(declared, built)
        unchanged = {name: PageSummary("") for name in self._today.paths.keys() - self._touched}
        old = replace(self._old, pages=unchanged | self._old.pages, layout=site.layout)
        old = with_authored_ids(old, site)
        new, advice = serve(site, declared, MoveSet())
        before = as_published(old, new)
        outcomes = find_outcomes(before, before.listing(), new, excludes or Excludes())
        for place in () if built else outcomes.lost:
            if self._only_a_build_shows(end := new.resolve(place), place):
                outcome = Outcome.LIVE if end.place == place else Outcome.MOVED
                outcomes.ends[place] = end._replace(outcome=outcome)
        outcomes.lost = [place for place in outcomes.lost if place not in outcomes.ends]
        found = Comparison(old, site, outcomes, [], {}, True, FileOutcomes(), old_notes=self._notes)
        unbuilt = set(self.not_built(built) if built else ())
        leads = {
            place: replace(loss, basis=Basis.GUESS)
            if loss.confident and loss.new and loss.new.page in unbuilt
            else loss
            for place, loss in self._leads()
        }
        found = with_suggestions(replace(found, places=leads), new, advice, None)
        losses = (self._with_line(loss, new) for loss in found.losses)
        return replace(found, losses=[self._without_slug(loss) for loss in losses])

    def not_built(self, built: Site) -> list[str]:
        """Today's pages that a build lacks."""
        return sorted(self._today.paths.keys() - {*built.pages, *built.redirects})

    def _walk(self, uncommitted: Changes, names: Sequence[str], progress: Progress) -> None:
        repository, tree = self._repository, self._tree
        revisions = repository.revisions(names)
        line = repository.line(revisions[-1].age if revisions else None)
        by_position = defaultdict(list)
        for revision in revisions:
            by_position[min(revision.age, len(line) - 1)].append(revision.commit)
        steps = chain([uncommitted], repository.changes(line))
        unnoted: set[str] = set()
        age, had_pages = 0, False
        for position, changes in enumerate(progress(steps, "Reading commits", len(line))):
            later = tree.root
            after, before = tree.apply(changes)
            if before or after:
                age += 1
                commits = line[position], line[position - 1] if position else None
                renames = partial(tree.renames, *commits, later)
                self._tracer.add(Change(age, before, after), tree, renames)
                self._touched.update(before, after)
                unnoted.update(before)
            if not revisions:
                self._note(before, 0)
            for commit in by_position.get(position, ()):
                there, back = repository.changes([line[position], commit, line[position]])
                after, before = tree.apply(there)
                self._tracer.add_aside(Change(age, before, after))
                self._touched.update(before, after)
                self._note(tree.pages(unnoted.union(before)), age)
                had_pages |= bool(tree.paths)
                unnoted = set(tree.apply(back)[1])
        if revisions and not had_pages:
            self._notes.append(f"found no pages of this folder in {some_of(names)}")

    def _note(self, pages: Pages, age: int) -> None:
        """Adds the pages' names to the old site. The newest title and heading of each stay."""
        shown = {file for page in pages.values() if page.own_headings for file in page.included}
        # Sphinx builds an included file as a page too, unless `conf.py` excludes it.
        included = {name for name, page in pages.items() if page.file in shown}
        has_fragments = included and not self._tree.root.has_conf
        fragments = included.difference(listers(pages, included)) if has_fragments else ()
        for name, page in pages.items():
            if name in fragments:
                continue
            self._old.pages[name] = _summary(page, self._old.pages.get(name))
            for anchor in ("", *page.anchors()) if age else ():
                self._ages.setdefault(Place(name, anchor), age)
            for label, anchor in page.labels.items():
                self._old.labels.setdefault(label, str(Place(name, anchor)))

    def _site(self, declared: Catalog, built: Site | None) -> Site:
        """Today's sources as a site. An unchanged page is read only if an old name leads to it."""
        today, site = self._today, built or Site()
        if not built and self._traced and needs_places(declared.moves):
            labels = {name: str(place) for name, place in self._sources.label_places(()).items()}
            site = Site(labels=labels, objects=self._sources.objects.places)
        pages, labels = dict.fromkeys(today.paths, PageSummary("")) | site.pages, dict(site.labels)
        # Its files are not visited, since they may be older than the moves.
        site = replace(site, pages=pages, labels=labels, folder=None)
        catalog = replace(site.catalog(), moves=declared.moves.over(site.catalog().moves))
        resolver = catalog.resolver(Live(dict.fromkeys(pages), folders=site.layout.folders))
        wanted = {*self._touched, *(loss.new.page for loss in self._traced.values() if loss.new)}
        for name, old in self._old.pages.items():
            wanted.update(resolver.resolve(name, anchor).page for anchor in ("", *old.sections))
        for name, page in today.pages(wanted).items():
            if not page.file.endswith(".ipynb"):
                pages[name] = _summary(page, built.pages.get(name) if built else None)
                for label, anchor in page.labels.items():
                    labels.setdefault(label, str(Place(name, anchor)))
        return site

    def _leads(self) -> Iterator[tuple[Place, Loss]]:
        """An anchor with no successor goes with its page, unless it was last on another one."""
        for place, loss in self._traced.items():
            page = self._traced.get(Place(place.page))
            if loss.new and not (place.anchor and loss.basis is Basis.NEAREST):
                yield place, loss
            elif loss.new and loss.new.page not in {
                place.page,
                page and page.new and page.new.page,
            }:
                yield place, replace(loss, basis=Basis.GUESS)

    def _only_a_build_shows(self, end: Resolution, place: Place) -> bool:
        """Such as a page from autosummary, or the id of an object that a move leads to."""
        if end.page not in self._today.paths:
            is_missing = end.outcome in {Outcome.UNKNOWN, Outcome.DANGLING}
            return end.outcome is Outcome.UNPLACED or (
                is_missing and self._sources.may_generate(end.page)
            )
        is_named = end.anchor not in {"", place.anchor} and end.place not in self._traced
        return is_named and end.page in self._sources and bool(self._sources.id_makers(end.page))

    def _with_line(self, loss: Loss, new: Serving) -> Loss:
        """If its move leads to a place that has left since, the line is for that place."""
        end = new.resolve(loss.old)
        is_broken = end.outcome is Outcome.DANGLING or (end.moved and end.anchor_found)
        place = end.place if end.moved else Place(end.page)
        onward = self._traced.get(place) if is_broken and place != loss.old else None
        if onward is None or onward.new is None or (loss.old.anchor and not end.moved):
            return loss
        old, target = spelled(place), spelled(onward.new)
        line = (old, target) if old and target else None
        return replace(loss, new=onward.new, basis=onward.basis, line=line)

    def _without_slug(self, loss: Loss) -> Loss:
        """Only newer releases of myst-parser make an id of a slug, so it is no safe target."""
        if loss.new and loss.new.anchor and loss.new.page in self._today.paths:
            anchor = self._today.page(loss.new.page).slugs.get(loss.new.anchor, loss.new.anchor)
            return replace(loss, new=loss.new._replace(anchor=anchor))
        return loss


def _listed_suffixes(tree: Tree, suffixes: Collection[str]) -> set[str]:
    """Those of them that the root page has, or a page that a toctree names."""
    found = {
        name: suffix
        for name, path in tree.paths.items()
        for suffix in suffixes
        if path.endswith(suffix)
    }
    pages = tree.pages(tree.paths if found else ())
    names = {*HOME_PAGES}.union(*(listed(name, page, ()) for name, page in pages.items()))
    return {suffix for name, suffix in found.items() if name in names}


def _summary(page: SourcePage, other: PageSummary | None) -> PageSummary:
    """With all that `other` has, whose title and headings stay."""
    other = other or PageSummary("", page.sections[0].heading)
    anchors = page.ids().union(other.anchors or ())
    return replace(other, anchors=frozenset(anchors), sections=page.anchors() | {**other.sections})
