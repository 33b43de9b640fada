"""The edit loop: what one small change to a site of 2,000 pages costs."""

from functools import partial
from itertools import count

from benchmarks.harness import EARLIER, race, verdict
from benchmarks.projects import BARE, OURS, REDIRAFFE, Project, scattered

PAGES, FOLDERS, REFERRING = 2000, 20, 10
# Sphinx writes these in any build.
ALWAYS = {"genindex.html", "search.html"}


class EditedSite:
    """Pages in toctrees, with references to each other, to old names and to names with no move."""

    def __init__(self, options, tool):
        environment = options.earlier_environment if tool == EARLIER else None
        self.project = Project(options.work, tool, scattered(200), environment=environment)
        self.tool, self.source = tool, self.project.source
        self.edits, self.waiting = count(), count()
        self.written, self.changed = set(), set()
        toctree = "Part\n====\n\n.. toctree::\n   :glob:\n   :maxdepth: 1\n\n   {}\n"
        (self.source / "index.rst").write_text(toctree.format("part*/index"))
        for folder in range(FOLDERS):
            (self.source / f"part{folder}").mkdir()
            (self.source / f"part{folder}/index.rst").write_text(toctree.format("page*"))
        for number in range(PAGES):
            others = [(number + step) % PAGES for step in (1, 7, 99)]
            links = [f":doc:`/{self.page(n)}` :ref:`label{n}` :py:func:`f{n}`" for n in others]
            links += [f":doc:`/old/0/page{number % 100}` https://example.org/{number}"]
            if number < REFERRING * options.rounds:
                links += [f":doc:`/waiting{number // REFERRING}`"]
            (self.source / f"{self.page(number)}.rst").write_text(
                f".. _label{number}:\n\nPage {number}\n=========\n\n{' '.join(links)}\n\n"
                f".. py:function:: f{number}()\n\n   Text.\n"
            )
        self.project.clean_build()

    def page(self, number):
        return f"part{number % FOLDERS}/page{number}"

    def after(self, edit):
        before = self.pages()
        edit(self)
        sample = self.project.rebuild()
        after = self.pages()
        self.written = {file for file in after if before.get(file) != after[file]} - ALWAYS
        self.changed = {f for f in self.written if f not in before or before[f][1] != after[f][1]}
        return sample

    def pages(self):
        out = self.project.out
        return {
            path.relative_to(out).as_posix(): (path.stat().st_mtime_ns, hash(path.read_bytes()))
            for path in out.rglob("*.html")
        }

    def add_move(self, old):
        with open(self.source / "moves.txt", "a") as file:
            file.write(f"{old} new/page0\n")

    def add_unused_move(self):
        self.add_move(f"unused{next(self.edits)}")

    def add_awaited_move(self):
        self.add_move(f"waiting{next(self.waiting)}")

    def add_document(self):
        (self.source / f"added{next(self.edits)}.rst").write_text(":orphan:\n\nAdded\n=====\n")

    def add_listed_document(self):
        (self.source / f"part0/page5-{next(self.edits)}.rst").write_text("Added\n=====\n")

    def add_text(self):
        with open(self.source / f"{self.page(PAGES - 1)}.rst", "a") as file:
            file.write("\nMore text.\n")


EDITS = {
    "Add a move that no page refers to": EditedSite.add_unused_move,
    "Add a document that no move names": EditedSite.add_document,
    "Add one to a toctree": EditedSite.add_listed_document,
    "Edit a page's text": EditedSite.add_text,
    f"Add a move that {REFERRING} pages refer to": EditedSite.add_awaited_move,
}
# These take the earlier release a whole build each.
BESIDE_EARLIER = {EditedSite.add_unused_move, EditedSite.add_document}


def run(options):
    tools = [BARE, OURS, REDIRAFFE, *([EARLIER] if options.earlier else [])]
    sites = {tool: EditedSite(options, tool) for tool in tools}
    for title, edit in EDITS.items():
        contestants = {
            tool: partial(site.after, edit)
            for tool, site in sites.items()
            if tool != EARLIER or edit in BESIDE_EARLIER
        }
        timings = race(f"{PAGES:,} pages. {title}", contestants, options.rounds)
        counts = (f"{tool} {len(sites[tool].written):,}" for tool in contestants)
        print(f"  pages written: {', '.join(counts)}")
        ours, ratio = sites[OURS], timings[OURS].seconds / timings[BARE].seconds
        # Sphinx adds the page whose toctree lists a written one.
        needless = ours.written - ours.changed - sites[BARE].written
        parents = {f"{file.rpartition('/')[0]}/index.html" for file in ours.changed}
        measured = f"{len(ours.changed)} changed, {len(needless & parents)} that list them"
        measured += f", {len(needless - parents)} more"
        yield verdict("only the pages that change", measured, needless <= parents)
        if edit is not EditedSite.add_awaited_move:
            yield verdict(
                "at most 1.2 times the edit with no extension", f"{ratio:.2f}", ratio <= 1.2
            )
