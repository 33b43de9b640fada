"""`diff`: how often it finds where a page went, and how long it takes when all of them moved."""

import random
import re
from collections import defaultdict
from html import escape
from pathlib import PurePosixPath

from selectolax.lexbor import LexborHTMLParser

from benchmarks.harness import COMMAND, SkippedError, race, time_command, verdict
from benchmarks.real_sites import HELD_OUT, Tally, answers_in, build, report, table

_FOLDER, _INVENTORY, _SECTIONS = "diff", "diff, from objects.inv", "sections"


def run(options):
    if options.sites:
        yield from _real_sites(options)
    else:
        print("\ndiff: real sites skipped, since --sites is not given")
    if not options.python_docs.is_dir():
        raise SkippedError("Python's docs are missing; install python3.11-doc")
    pages = _read_pages(options.python_docs)
    yield from _shuffled(options, pages)
    yield from _all_moved(options, pages)


def _diff(old, new):
    return time_command([*COMMAND, "diff", old, new, "--format", "json"])


def _same_file_name(truth, folder):
    """The peer that needs no tool: the one new page with the old page's file name."""
    by_name = defaultdict(list)
    for path in folder.rglob("*.html"):
        by_name[path.stem].append(path.relative_to(folder).with_suffix("").as_posix())
    namesakes = {old: by_name[PurePosixPath(old).name] for old in truth}
    return {old: (pages[0], True) for old, pages in namesakes.items() if len(pages) == 1}


def _score(truth, folder, sections, tallies):
    """Adds the `old` and `new` builds in `folder` to each of the `tallies`."""
    old, new = folder / "old", folder / "new"
    answers = {_FOLDER: answers_in(_diff(old, new).output)}
    if (inventory := old / "objects.inv").exists():
        answers[_INVENTORY] = answers_in(_diff(inventory, new).output)
    answers["same file name"] = _same_file_name(truth, new)
    for by_method in tallies:
        for method, found in answers.items():
            by_method[method].add(truth, found)
        if sections:
            by_method[_SECTIONS].add_sections(sections, answers[_FOLDER])


def _real_sites(options):
    sites, total = defaultdict(lambda: defaultdict(Tally)), defaultdict(Tally)
    for path in sorted(options.sites.glob("*/truth.tsv")):
        folder = options.work / path.parent.name
        build(path.parent, folder)
        truth = {old: places[0] for old, places in table(path).items()}
        _score(truth, folder, table(path.with_name("sections.tsv")), (sites[folder.name], total))
    if not sites:
        raise SkippedError(f"no site in {options.sites} has a truth.tsv")
    for name, tallies in sites.items():
        report(f"{name}, held out" if name == HELD_OUT else name, tallies)
    report("All real reorganisations", total)
    yield from total[_FOLDER].verdicts("pages", 0.919, 0.83, 0.97)
    yield from total[_INVENTORY].verdicts("from objects.inv", precision=0.97)
    yield from total[_SECTIONS].verdicts("sections", covered=0.85, precision=0.98)


def _read_pages(root):
    """Each page as a list of sections, each a heading and its paragraphs."""
    pages = {}
    for path in sorted(root.glob("*/*.html")):
        sections = []
        for node in LexborHTMLParser(path.read_bytes()).css("[role=main] :is(h1, h2, h3, p, li>a)"):
            text = re.sub(r"^[\d.]+ |¶", "", " ".join(node.text().split()))
            if node.tag.startswith("h"):
                sections.append((text, []))
            elif sections:
                sections[-1][1].append(text)
        if sections:
            pages[path.relative_to(root).with_suffix("").as_posix()] = sections
    return pages


def _write(folder, name, sections):
    body = ""
    for number, (heading, paragraphs) in enumerate(sections):
        anchor, tag = re.sub(r"\W+", "-", heading.lower()).strip("-"), "h2" if number else "h1"
        text = "".join(f"<p>{escape(paragraph)}</p>\n" for paragraph in paragraphs)
        body += f'<section id="{anchor}"><{tag}>{escape(heading)}</{tag}>\n{text}</section>\n'
    menu = "".join(f'<li><a href="../{n}.html">Chapter {n}</a></li>' for n in range(100))
    path = folder / f"{name}.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    page = f'<meta charset="utf-8"><nav><ul>{menu}</ul></nav><div role="main">{body}</div>'
    path.write_text(page, encoding="utf-8")


def _edited(sections, share, chance, filler):
    """Replaces this share of the paragraphs with others, and retitles as many of the headings."""

    def retitled(heading):
        words = " ".join(chance.choices(filler, k=3)).split()
        return " ".join([*heading.split()[:1], *words[:3]])

    return [
        (
            retitled(heading) if chance.random() < share else heading,
            [chance.choice(filler) if chance.random() < share else text for text in paragraphs],
        )
        for heading, paragraphs in sections
    ]


def _shuffled(options, pages):
    """Other text than the real sites': most pages move, many get a new name, and all are edited."""
    chance, folder, truth = random.Random(1), options.work / "shuffled", {}
    names = sorted(pages)
    chance.shuffle(names)
    filler = [text for name in names[:40] for _, texts in pages[name] for text in texts]
    for name in names[40:70]:
        _write(folder / "new", name, pages[name])
    for number, name in enumerate(names[70:]):
        _write(folder / "old", name, pages[name])
        fate = chance.choices(["stays", "moves", "is renamed", "is deleted"], [20, 35, 40, 5])[0]
        stem = f"page{number}" if fate == "is renamed" else name
        new = name if fate == "stays" else f"part{chance.randrange(8)}/{stem}"
        if fate != "stays":
            truth[name] = None if fate == "is deleted" else new
        if fate != "is deleted":
            share = chance.choice([0, 0.1, 0.3, 0.6])
            _write(folder / "new", new, _edited(pages[name], share, chance, filler))
    tallies = defaultdict(Tally)
    _score(truth, folder, {}, [tallies])
    report("Python's docs, shuffled and edited", tallies)
    yield from tallies[_FOLDER].verdicts("pages", 0.96, 0.9, 0.98)


def _all_moved(options, pages):
    """Each paragraph stands in several pages, and one heading in ten changes."""
    chance, folder, truth = random.Random(2), options.work / "large", {}
    sections = [section for page in pages.values() for section in page]
    texts = [text for _, paragraphs in sections for text in paragraphs]
    for number in range(5000):
        page = [(heading, chance.choices(texts, k=6)) for heading, _ in chance.sample(sections, 5)]
        old, new = f"old{number % 50}/a{number}", f"new{number % 70}/b{number * 7919 % 5000}"
        _write(folder / "old", old, page)
        _write(folder / "new", new, _edited(page, 0.1, chance, texts))
        truth[old] = new
    contestants = {"diff": lambda: _diff(folder / "old", folder / "new")}
    timing = race("5,000 pages that all moved", contestants, options.rounds)["diff"]
    tally = Tally()
    tally.add(truth, answers_in(timing.samples[0].output))
    yield verdict("under 30 s", f"{timing.seconds:.1f} s", timing.seconds < 30)
    yield verdict("96% or more are found", str(tally), tally.right >= 0.96 * tally.moves)
