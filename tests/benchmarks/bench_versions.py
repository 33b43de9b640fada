"""`versions` on many versions of a large site, beside `canonical`, which reads the same files."""

import random
from functools import partial

from benchmarks.harness import COMMAND, race, time_command, verdict
from sphinx_compiler_links.site.model import PageSummary, Site
from sphinx_compiler_links.site.record import RECORD_NAME, dump_record
from sphinx_compiler_links.site.redirect import GENERATOR
from support.prose import page, prose, redirect, section

_BASE = "https://docs.example.org/"


def _write_versions(root, count, size):
    """Each renames 2% of the pages, retitles a section on 1%, and replaces 1%.

    Only the newer half has a site record, and redirect pages for the moves so far.
    """
    chance, moves, text = random.Random(1), {}, prose("text", 150)
    pages = {f"part{n % 30}/page{n}": [f"Topic {n} {k}" for k in range(10)] for n in range(size)}
    for number in range(count):
        chosen = chance.sample(sorted(pages), size // 25) if number else []
        for old in chosen[: size // 50]:
            moves[old] = f"part{chance.randrange(30)}/moved{number}-{len(moves)}"
            pages[moves[old]] = pages.pop(old)
        for name in chosen[size // 50 : 3 * size // 100]:
            old, *rest = pages[name]
            pages[name] = [*rest, f"Now {number}"]
            moves[f"{name}#{_id(old)}"] = f"{name}#now-{number}"
        for old in chosen[3 * size // 100 :]:
            moves[old], pages[f"new/page{number}-{len(moves)}"] = "-", pages.pop(old)
        files = {
            f"{name}.html": f"<!DOCTYPE html><title>{name}</title>"
            + page(name, *(section(heading, text) for heading in headings))
            for name, headings in {"index": [], **pages}.items()
        }
        if 2 * number >= count:
            files |= _from_the_extension({"index": [], **pages}, moves)
        for file, content in files.items():
            path = root / f"{number + 1}.0" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
    (root / "stable").symlink_to(f"{count}.0")
    return root


def _id(heading):
    return heading.lower().replace(" ", "-")


def _from_the_extension(pages, moves):
    site, files = Site(moves=dict(moves), objects={}), {}
    for name, headings in pages.items():
        sections = {_id(heading): heading for heading in headings}
        site.pages[name] = PageSummary(f"{name}.html", name, frozenset(sections), sections)
    resolver = site.catalog().resolver(site.live())
    for old in (old for old in moves if "#" not in old and resolver.resolve(old).moved):
        site.redirects.append(old)
        files[f"{old}.html"] = GENERATOR.decode() + redirect(
            f"../{resolver.resolve(old).page}.html"
        )
    return files | {RECORD_NAME: dump_record(site).decode()}


def run(options):
    for count in (10, 30):
        root = _write_versions(options.work / f"{count}", count, 3000)
        command = [*COMMAND, "versions", root, "--base-url", _BASE, "--server-files", "netlify"]
        peer = [*COMMAND, "canonical", root, "--base-url", _BASE, "--check"]
        title = f"{count} versions of 3,000 pages"
        [first] = race(title, {"versions, first run": partial(time_command, command)}, 1).values()
        others = {"versions, with no change": command, "canonical --check": peer}
        contestants = {name: partial(time_command, line) for name, line in others.items()}
        again, _ = race(title, contestants, options.rounds).values()
        written = first.samples[0].output.count("\n")
        is_done = (first.samples[0].status, again.samples[0].output) == (0, "")
        yield verdict(
            "the second run changes nothing", f"the first wrote {written:,} files", is_done
        )
    yield verdict("30 versions in under a minute", f"{first.seconds:.1f} s", first.seconds < 60)
    yield verdict("in under 1 GB", f"{first.peak_mib:.0f} MiB", first.peak_mib < 953)
