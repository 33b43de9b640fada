"""One Sphinx project, set up for us, for each peer, and for no extension at all."""

import json
import os
import posixpath
import shutil
import sys
import time
from pathlib import Path

from benchmarks.harness import EARLIER, Sample, time_command

OURS, REDIRAFFE, REREDIRECTS, BARE = "compiler-links", "rediraffe", "reredirects", "no extension"
PAGES = 100
SAMPLED_BUILD = [sys.executable, Path(__file__).with_name("sampled_build.py"), "-q"]
_SETTINGS = {
    OURS: "extensions = ['sphinx_compiler_links']\ncompiler_links_moves = 'moves.txt'",
    REDIRAFFE: "extensions = ['sphinxext.rediraffe']\nrediraffe_redirects = 'moves.txt'",
    REREDIRECTS: (
        "import json\nextensions = ['sphinx_reredirects']\n"
        "with open('moves.json') as file:\n    redirects = json.load(file)"
    ),
    BARE: "",
}
_SETTINGS[EARLIER] = _SETTINGS[OURS]


def scattered(count):
    """Folders of 100 old pages, each of which leads to another of the live pages."""
    return {f"old/{n // PAGES}/page{n}": f"new/page{n % PAGES}" for n in range(count)}


class Project:
    def __init__(self, root, tool, moves, pages=PAGES, environment=None):
        self.environment = environment
        self.source, self.out = root / tool / "source", root / tool / "out"
        shutil.rmtree(root / tool, ignore_errors=True)
        (self.source / "new").mkdir(parents=True)
        (self.source / "conf.py").write_text(f"html_theme = 'basic'\n{_SETTINGS[tool]}\n")
        (self.source / "index.rst").write_text("Home\n====\n")
        for number in range(pages):
            (self.source / f"new/page{number}.rst").write_text(":orphan:\n\nPage\n====\n")
        if tool == REREDIRECTS:
            urls = {
                old: posixpath.relpath(f"{new}.html", posixpath.dirname(old))
                for old, new in moves.items()
            }
            (self.source / "moves.json").write_text(json.dumps(urls))
        elif tool != BARE:
            lines = (f"{old} {new}\n" for old, new in moves.items())
            (self.source / "moves.txt").write_text("".join(lines))

    def clean_build(self):
        empty(self.out)
        return self.rebuild()

    def rebuild(self, status=0):
        command = [sys.executable, "-m", "sphinx", "-q", self.source, self.out]
        sample = time_command(command, env=self.environment)
        if sample.status != status:
            raise RuntimeError(f"the build of {self.source} ended with status {sample.status}")
        return sample


def empty(folder):
    """Move it aside, since ext4 is slow to make files where many were just deleted."""
    if folder.exists():
        folder.rename(folder.with_name(f"used-{time.time_ns()}"))
    os.sync()


def sampled(out, *arguments, env=None):
    """The seconds inside the extension; `output` has those of the whole build."""
    empty(out)
    sample = time_command([*SAMPLED_BUILD, *arguments, out], env=env)
    if sample.status:
        raise RuntimeError(f"the build into {out} ended with status {sample.status}")
    whole, inside = sample.output.split()[-2:]
    return Sample(float(inside), output=whole)


def floor(folder, names):
    """A bare loop that writes as many files of 600 bytes."""
    empty(folder)
    start = time.perf_counter()
    for parent in {posixpath.dirname(name) for name in names}:
        os.makedirs(f"{folder}/{parent}")
    for name in names:
        with open(f"{folder}/{name}.html", "wb") as file:
            file.write(b"x" * 600)
    return Sample(time.perf_counter() - start)


def added(timings):
    """What each tool adds to the build with no extension, in seconds."""
    bare = timings[BARE].seconds
    tools = [tool for tool in (OURS, EARLIER, REDIRAFFE, REREDIRECTS) if tool in timings]
    seconds = {tool: max(timings[tool].seconds - bare, 0.001) for tool in tools}
    print("  added: " + ", ".join(f"{tool} {value:.2f} s" for tool, value in seconds.items()))
    return seconds
