"""`history`: how often it finds where a page went, what it costs, and the ids that it reads."""

import posixpath
import random
import re
from collections import Counter, defaultdict
from functools import partial

from benchmarks.harness import COMMAND, race, time_command, verdict
from benchmarks.real_sites import HELD_OUT, Tally, answers_in, build, report, table
from sphinx_compiler_links.site.content import looks_automatic
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.site.page import parse_html
from sphinx_compiler_links.source.folder import SourceFolder
from sphinx_compiler_links.source.page import read_page
from support.repository import git, rst

_OURS, _PEER = "history", "git's renames, chained"


def run(options):
    if options.sites:
        yield from _real_histories(options)
        yield from _ids(options)
    else:
        print("\nhistory: real sites skipped, since --sites is not given")
    yield from _many_commits(options)


def _history(docs, *flags):
    return time_command([*COMMAND, "history", docs, *flags, "--format", "json"])


def _git_renames(docs):
    """The peer: each rename that git sees in any commit, chained by file name."""
    log = git(docs, "log", "--reverse", "-M", "--diff-filter=R", "--name-status", "--format=")
    prefix, ends = git(docs, "rev-parse", "--show-prefix"), {}
    for paths in re.findall(r"R\d+\t(.*)\t(.*)", log):
        old, new = (posixpath.splitext(path)[0].removeprefix(prefix) for path in paths)
        ends = {name: new if end == old else end for name, end in ends.items()} | {old: new}
    pages = SourceFolder(str(docs))
    return {old: (new, True) for old, new in ends.items() if new in pages}


def _real_histories(options):
    total, timings, daily = defaultdict(Tally), {}, {}
    for bundle in sorted(options.sites.glob("*/history.bundle")):
        name = bundle.parent.name
        git(options.work, "clone", bundle, name)
        folder = re.search("NEW: .*folder `(.*?)`", (bundle.parent / "SOURCE.md").read_text())[1]
        docs = options.work / name / folder
        title = f"{name}, {git(docs, 'rev-list', '--count', '--first-parent', 'HEAD')} commits"
        peer = [*("git", "-C", docs, "log", "-M", "--name-status")]
        contestants = {_OURS: partial(_history, docs), "git log -M": partial(time_command, peer)}
        timings[name] = race(title, contestants, options.rounds)[_OURS]
        truth = {old: new[0] for old, new in table(bundle.with_name("history-truth.tsv")).items()}
        found = {_OURS: answers_in(timings[name].samples[0].output), _PEER: _git_renames(docs)}
        own = defaultdict(Tally)
        for method, answers in found.items():
            own[method].add(truth, answers)
            total[method].add(truth, answers)
        report(f"{name}, held out" if name == HELD_OUT else name, own)
        daily[name] = _daily_step(docs)
    report("All real histories", total)
    yield from total[_OURS].verdicts("pages", 140 / 169, 110 / 169, 0.97)
    slowest = max(timing.cpu_seconds for timing in timings.values())
    yield verdict("under 10 CPU seconds, git's included", f"{slowest:.1f}", slowest < 10)
    peak = max(timing.peak_mib for timing in timings.values())
    yield verdict("under 500 MB", f"{peak:.0f} MiB", peak < 476)
    timings = race("One rename, one retitle and one deletion", daily, options.rounds)
    slowest = max(timing.seconds for timing in timings.values())
    yield verdict("--from in under a second", f"{slowest:.2f}", slowest < 1)


def _daily_step(docs):
    paths = (docs / file for file in SourceFolder(str(docs)).files.values())
    *_, deleted, retitled, renamed = sorted(paths, key=lambda path: path.stat().st_size)
    deleted.unlink()
    renamed.rename(renamed.with_stem("renamed"))
    *before, last = re.split(r"(?m)^(?=## |\w.*\n-{4,}$)", retitled.read_text())
    retitled.write_text("".join(before) + re.sub(r"\w", "Q", last, count=1))
    return partial(_history, docs, "--from", "HEAD")


def _ids(options):
    """Below the title: those of sections and of labels, apart from the ones that are counted."""
    print("\nIds of sections and labels, from the sources and in the built HTML")
    total = Counter()
    for folder in sorted(path.parent for path in options.sites.glob("*/truth.tsv")):
        own = Counter()
        for side, out in build(folder, options.work / "built" / folder.name).items():
            sources, site = SourceFolder(str(folder / side)), open_site(str(out))
            labels = open_site(str(out / "objects.inv")).labels.values()

            def text_of(file, root=folder / side):
                return (root / file).read_text() if (root / file).is_file() else ""

            for name in sources.keys() & site.pages.keys():
                read = read_page(sources.files[name], sources.naming, text_of).ids()
                built, tree = (
                    site.pages[name].anchors,
                    parse_html((out / f"{name}.html").read_bytes()),
                )
                real = {node.id for node in tree.css("section[id], section > span[id]")}
                real |= {
                    label.partition("#")[2] for label in labels if label.startswith(f"{name}#")
                }
                real = {a for a in real & built if not looks_automatic(a, built)}
                real = {a for a in real if not a.startswith(("module-", "index-"))}
                own.update(read=len(read), right=len(read & built))
                own.update(real=len(real), found=len(real & read))
        print(
            f"  {folder.name:<28}{own['right']} of {own['read']}; {own['found']} of {own['real']}"
        )
        total += own
    for target, part, whole in (("precision", "right", "read"), ("recall", "found", "real")):
        share = total[part] / total[whole]
        yield verdict(f"{target} of 99.7%", f"{share:.2%} of {total[whole]:,}", share >= 0.997)


def _write_history(folder, commits):
    """100 pages. Each commit edits one; every 10th retitles a section, and every 50th renames."""
    chance, stream = random.Random(1), []
    pages = [[f"page{n}", {f"Part_{n}_{k}": f"{n} {k}" for k in range(6)}] for n in range(100)]
    for number in range(commits):
        changed = chance.sample(pages, 1) if number else pages
        lines = ["commit refs/heads/main", f"committer Test <test@example.org> {number} +0000"]
        lines += ["data 0", *([] if number else ["M 644 inline docs/index.rst", "data 0"])]
        for page in changed:
            name, sections = page
            heading = chance.choice(list(sections))
            if number % 10 == 9:
                page[1] = {f"Now_{number}" if h == heading else h: s for h, s in sections.items()}
            else:
                sections[heading] = f"edit {number} {name}"
            if number % 50 == 25:
                page[0] = f"moved{number}"
                lines.append(f"D docs/{name}.rst")
            text = rst(f"About {name}", **page[1])
            lines += [f"M 644 inline docs/{page[0]}.rst", f"data {len(text)}", text]
        stream += lines
    folder.mkdir()
    git(folder, "init", "--initial-branch=main")
    git(folder, "fast-import", stdin="\n".join([*stream, ""]).encode())
    git(folder, "reset", "--hard")
    return folder / "docs"


def _many_commits(options):
    folders = {n: _write_history(options.work / f"commits-{n}", n) for n in (2_000, 20_000)}
    contestants = {f"{n:,} commits": partial(_history, docs) for n, docs in folders.items()}
    small, large = race("A made-up history of 100 pages", contestants, options.rounds).values()
    ratio = large.cpu_seconds / small.cpu_seconds
    yield verdict("ten times the commits in under 15 times as long", f"{ratio:.1f}", ratio < 15)
