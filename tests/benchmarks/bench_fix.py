"""`fix` on one page with thousands of links, and beside `sed -E` on ten copies of Python's docs."""

import re
import shutil
from functools import partial

from benchmarks.harness import COMMAND, EARLIER, SkippedError, race, time_command, verdict

COPIES = 10
MOVES = 10
PLANTED_IN_EACH_COPY = 20
BASE = "https://docs.example.org/"
MEMORY_LIMIT_MIB = 200e6 / 2**20

FEW_LINKS, MANY_LINKS = 1_000, 10_000
# The suffix of a page, and its text for each link.
PAGES = {
    "MyST links to sections": (".md", "## Part {n}\n\n[text](gone.md#part-{n})\n\n"),
    "MyST links to labels": (".md", "(new-{n})=\n## Part {n}\n\n[text](#old-{n})\n\n"),
    "MyST links in one paragraph": (".md", "[text](old/{n}.md)\n"),
    "MyST roles in one paragraph": (".md", "{{doc}}`old/{n}`\n"),
    "MyST links in a list": (".md", "- [text](old/{n}.md)\n"),
    "MyST link definitions": (".md", "[text][{n}]\n\n[{n}]: old/{n}.md\n\n"),
    "rST roles, a paragraph each": (".rst", ":doc:`old/{n}`\n\n"),
}


def run(options):
    for number, (title, (suffix, text)) in enumerate(PAGES.items()):
        yield in_one_page(options, options.work / f"page-{number}", title, suffix, text)
    yield from beside_sed(options)


def in_one_page(options, folder, title, suffix, text):
    contestants = {}
    for links in (FEW_LINKS, MANY_LINKS):
        docs, moves = folder / str(links), folder / f"{links}.txt"
        docs.mkdir(parents=True)
        (docs / "conf.py").write_text("myst_heading_anchors = 2\n")
        (docs / "new.md").write_text("# New\n")
        (docs / f"index{suffix}").write_text("".join(text.format(n=n) for n in range(links)))
        moves.write_text("old/* new\ngone index\nref:old-* ref:new-*\n")
        fix = partial(_mend_all, docs, moves, links)
        contestants[f"{links:,}"] = fix
        if options.earlier:
            contestants[f"{links:,}, {EARLIER}"] = partial(fix, env=options.earlier_environment)
    timings = race(f"fix: {title}", contestants, options.rounds)
    growth = timings[f"{MANY_LINKS:,}"].seconds / timings[f"{FEW_LINKS:,}"].seconds
    return verdict("linear growth, at most 12 times the time", f"{growth:.1f} times", growth <= 12)


def _mend_all(docs, moves, links, env=None):
    command = [*COMMAND, "fix", docs, "--root", docs, "--moves", moves, "--check"]
    sample = time_command(command, env=env)
    assert sample.output.count(": legacy: ") == links
    return sample


def beside_sed(options):
    if not options.python_docs.is_dir():
        raise SkippedError("it needs python3.11-doc, or --python-docs")
    if "GNU" not in time_command(["sed", "--version"]).output:
        raise SkippedError("it needs GNU sed")
    site = options.work / "site"
    for copy in range(COPIES):
        shutil.copytree(options.python_docs, site / str(copy), ignore_dangling_symlinks=True)
    texts = [path for path in sorted(site.rglob("*")) if path.suffix in {".html", ".txt"}]
    chosen = texts[:: len(texts) // (COPIES * PLANTED_IN_EACH_COPY)]
    originals = {path: path.read_bytes() for path in chosen}
    moves = {f"old/page-{number}": f"guide/page-{number}" for number in range(MOVES)}
    moves_file, script, listing = (options.work / name for name in ("moves", "script", "listing"))
    moves_file.write_text("".join(f"{old} {new}\n" for old, new in moves.items()))
    script.write_text("".join(_expression(old, new) for old, new in moves.items()))
    listing.write_text("\0".join(map(str, texts)))

    def contestant(command):
        def sample():
            for path, content in _planted(originals, list(moves)):
                path.write_bytes(content)
            taken = time_command(command)
            expected = _planted(originals, list(moves.values()))
            assert taken.status == 0
            assert all(path.read_bytes() == content for path, content in expected)
            return taken

        return sample

    fix = [*COMMAND, "fix", site, "--moves", moves_file, "--base-url", BASE]
    # sed gets a list of the text files and the C locale, in which it is quickest.
    sed = ["env", "LC_ALL=C", "xargs", "-0", "-a", listing, "sed", "-E", "-i", "-f", script]
    megabytes = sum(path.stat().st_size for path in texts) / 1e6
    timings = race(
        f"fix: {len(chosen)} links and {MOVES} moves in {len(texts):,} files ({megabytes:.0f} MB)",
        {"compiler-links fix": contestant(fix), "sed -E": contestant(sed)},
        options.rounds,
    )
    ours, theirs = timings["compiler-links fix"], timings["sed -E"]
    ratio = theirs.seconds / ours.seconds
    yield verdict("4 times as fast as sed -E", f"{ratio:.1f} times", ratio >= 4)
    yield verdict("under 200 MB", f"{ours.peak_mib:.0f} MiB", ours.peak_mib < MEMORY_LIMIT_MIB)


def _expression(old, new):
    pattern = re.sub(r"\.", r"\\.", f"{BASE}{old}.html").replace("https", "https?")
    return f"s|{pattern}|{BASE}{new}.html|g\n"


def _planted(originals, pages):
    for number, (path, content) in enumerate(originals.items()):
        yield path, content + f'<a href="{BASE}{pages[number % len(pages)]}.html">\n'.encode()
