"""`fix` beside `sed -E`, on ten copies of Python's docs with a few legacy links planted."""

import re
import shutil

from benchmarks.harness import COMMAND, SkippedError, race, time_command, verdict

COPIES = 10
MOVES = 10
PLANTED_IN_EACH_COPY = 20
BASE = "https://docs.example.org/"
MEMORY_LIMIT_MIB = 200e6 / 2**20


def run(options):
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
