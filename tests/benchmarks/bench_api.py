"""API docs: four releases of Click against its newest, and `diff` on many objects and releases."""

import os
import random
import re
import subprocess
import sys
import tarfile
import zlib
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import COMMAND, SkippedError, race, time_command, verdict
from sphinx_compiler_links.site.inventory import DOC, LABEL, entries, unpack
from sphinx_compiler_links.site.open import open_site
from sphinx_compiler_links.tasks.diff.outline import read_outlines
from sphinx_compiler_links.tasks.progress import no_progress
from support.prose import page, prose, section, write_site

OLD, NEW = ("8.2.1", "8.1.8", "8.0.4", "7.1.2"), "8.5.1"
_EXTENSIONS = ("pallets_sphinx_themes", "sphinx_issues", "sphinx_tabs", "myst_parser")
_ROLES = {
    "py:attribute": "py:attr",
    "py:property": "py:attr",
    "py:exception": "py:exc",
    "py:function": "py:func",
    "py:method": "py:meth",
    "py:module": "py:mod",
    LABEL: "std:ref",
}


def run(options):
    yield from _many_objects(options)
    yield from _many_releases(options)
    if not all(map(find_spec, _EXTENSIONS)):
        raise SkippedError("Click's docs need their extensions; see tox.ini")
    yield from _click(options.work)


def _pip(*arguments):
    command = [sys.executable, "-m", "pip", *map(str, arguments), "--quiet", "--no-deps"]
    if subprocess.run(command, capture_output=True, check=False).returncode:
        raise SkippedError("pip cannot get Click's sdists")


def _sphinx(source, out, *flags, path=""):
    """Its warnings."""
    paths = os.pathsep.join(filter(None, [str(path), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "sphinx", "-q", "--no-color", *flags, source, out]
    done = subprocess.run(
        command, env={**os.environ, "PYTHONPATH": paths}, capture_output=True, check=False
    )
    if not (out / "objects.inv").exists():
        raise SkippedError(f"{source} does not build: {done.stderr.decode()[-500:]}")
    return done.returncode, re.findall(r".*(?:WARNING|ERROR).*", done.stderr.decode())


def _release(work, version, settings=""):
    """Builds its docs with autodoc, and with no request for Python's inventory."""
    source, package = work / f"click-{version}", work / f"package-{version}"
    if not source.exists():
        _pip("download", "--no-binary=click", f"--dest={work}", f"click=={version}")
        with tarfile.open(sdist := work / f"click-{version}.tar.gz") as archive:
            archive.extractall(work, filter="data")
        _pip("install", f"--target={package}", sdist)
    with (source / "docs/conf.py").open("a", encoding="utf-8") as conf:
        conf.write(f"\nintersphinx_mapping = {{}}\n{settings}\n")
    return _sphinx(source / "docs", work / version, path=package)[1]


def _pairs(lines):
    return dict(line.lstrip("# ").split()[:2] for line in lines)


def _headings(folder):
    """A heading may have several ids, and each is as right as the others."""
    outlines = read_outlines(open_site(str(folder)), str(folder), no_progress)
    ids = {
        f"{name}#{other}": f"{name}#{part.anchor}"
        for name, outline in outlines.items()
        for part in outline.parts
        for other in part.ids
    }
    return lambda name: ids.get(name, name)


def _click(work):
    text = Path(__file__).with_name("click-moves.txt").read_text(encoding="utf-8")
    truth = _pairs(line for line in text.splitlines() if line and line[0] != "#")
    moves = work / "moves.txt"
    moves.touch()
    for version in OLD:
        _release(work, version)
    ours = f"extensions.append('sphinx_compiler_links')\ncompiler_links_moves = {str(moves)!r}"
    _release(work, NEW, ours)
    print(f"\nClick {NEW}")
    olds = [work / version for version in OLD]
    time_command([*COMMAND, "diff", *olds, work / NEW, "--write", moves])
    lines = moves.read_text().splitlines()
    time_command([*COMMAND, "diff", *reversed(olds), work / NEW, "--write", moves])
    added = len(moves.read_text().splitlines()) - len(lines)
    yield verdict("a second run adds no line", added, not added)
    written = _pairs(line for line in lines if line[0] != "#")
    left = _pairs(line for line in lines if line[0] == "#")
    for title, names in (("lines written", written), ("decisions left", left)):
        for_names = sum(name.startswith(("py:", "ref:")) for name in names)
        print(f"  {title:<28}{len(names)}, of which {for_names} for objects and labels")
    spot = _headings(work / NEW)
    wrong = [old for old, new in written.items() if spot(truth.get(old)) != spot(new)]
    print(f"  {'wrong confident moves':<28}{len(wrong)} {' '.join(wrong)}")
    wrong_names = sum(old.startswith(("py:", "ref:")) for old in wrong)
    yield verdict("no confident object or label is wrong", wrong_names, not wrong_names)

    # What has no label, such as a page's wildcard, is taken as offered.
    decided = written | {old: truth.get(old, new) for old, new in left.items()}
    moves.write_text("".join(f"{old} {new}\n" for old, new in decided.items()))
    warnings = _release(work, NEW, f"compiler_links_baseline = {list(map(str, olds))!r}")
    warnings = [line for line in warnings if "compiler_links" in line]
    print(*warnings, sep="\n", end="\n" * bool(warnings))
    yield verdict("no warning of ours with all as baseline", len(warnings), not warnings)
    yield _downstream(work, [old for old, new in decided.items() if new == "-"])


def _downstream(work, gone):
    """Each name is asked for with the role of its old type, unless it lives on as another."""
    roles, dropped = set(), set()
    live = open_site(work / NEW / "compiler-links.json").object_types
    retyped = {name for name, kind in live.items() if kind in ("py:attribute", "py:data")}
    for version in OLD:
        for entry in entries(unpack((work / version / "objects.inv").read_bytes(), "")[1]):
            place = entry.url.replace(".html", "")
            name = {DOC: "", LABEL: "ref:"}.get(entry.kind, "py:") + entry.name
            names = (name, place, place.partition("#")[0])
            is_gone = any(fnmatchcase(name, glob) for name in names for glob in gone)
            role = _ROLES.get(entry.kind, entry.kind)
            role = "py:obj" if role == "py:class" and name in retyped else role
            (dropped if is_gone else roles).add(f":external:{role}:`text <{entry.name}>`")
    by_obj = sum(":py:obj:" in role for role in roles)
    print(f"  {'classes of another type now':<28}{by_obj}, so only :py:obj: finds them")
    source = work / "downstream"
    source.mkdir()
    (source / "index.rst").write_text("Names\n=====\n\n" + "\n\n".join(sorted(roles)))
    mapping = {"click": ("https://click.example/", str(work / NEW / "objects.inv"))}
    conf = f"extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {mapping!r}\n"
    (source / "conf.py").write_text(conf)
    status, warnings = _sphinx(source, source / "out", "-nW", "--keep-going")
    print(*warnings, sep="\n", end="\n" * bool(warnings))
    measured = f"{len(roles) - len(warnings)} of {len(roles)}, and {len(dropped)} are marked -"
    return verdict("another project's references resolve under -nW", measured, status == 0)


def _write_api(folder, modules, *, is_new):
    """A module has 7 classes of 6 members. A fifth of the objects get another name, or go."""
    lines = ["index std:doc -1 index.html Home"]
    folder.mkdir(parents=True)
    (folder / "index.html").write_text("<main><h1>Home</h1></main>")
    for number in range(modules):
        chance, fate = random.Random(number), number % 20 if is_new else None
        module = f"pkg.{'moved' if fate == 0 else 'part'}{number}"
        objects = [(module, "module", f"module-{module}")]
        for index in range(7):
            owner = f"{module}.{'Renamed' if fate in (1, 2) else 'Class'}{number}x{index}"
            members = ["run", "close", *(f"step{number}x{index}x{n}" for n in range(4))]
            objects.append((owner, "class", owner))
            objects += ((f"{owner}.{name}", "method", f"{owner}.{name}") for name in members)
        body = ""
        for name, kind, anchor in objects[: 1 if fate == 3 else None]:
            text = " ".join(f"w{chance.randrange(20_000)}" for _ in range(15))
            body += f'<dl><dt id="{anchor}">{name}</dt><dd>{text}</dd></dl>\n'
            lines.append(f"{name} py:{kind} 1 m{number}.html#{anchor} -")
        (folder / f"m{number}.html").write_text(f"<main><h1>Part {number}</h1>{body}</main>")
        lines.append(f"m{number} std:doc -1 m{number}.html Part {number}")
    header = b"# Sphinx inventory version 2\n# Project: p\n# Version: 1\n# zlib\n"
    (folder / "objects.inv").write_bytes(header + zlib.compress("\n".join(lines).encode() + b"\n"))


def _many_objects(options):
    contestants = {}
    for modules in (100, 1000):
        old, new = (options.work / f"{side}{modules}" for side in ("old", "new"))
        _write_api(old, modules, is_new=False)
        _write_api(new, modules, is_new=True)
        for form, place in (("folder", old), ("objects.inv", old / "objects.inv")):
            command = [*COMMAND, "diff", place, new]
            contestants[f"{50 * modules:,}, from {form}"] = lambda c=command: time_command(c)
    timings = race("Objects, of which a fifth are lost", contestants, options.rounds)
    for form in ("folder", "objects.inv"):
        small, large = (timings[f"{count}, from {form}"] for count in ("5,000", "50,000"))
        ratio = large.seconds / small.seconds
        yield verdict(f"ten times the {form} in under 15 times as long", f"{ratio:.1f}", ratio < 15)
    found = len(re.findall("(?m)^lost: the object.*add the move", large.samples[0].output))
    yield verdict("one line for each renamed module or class", f"{found} of 750", found == 750)


def _write_release(folder, step):
    """200 pages. Each release renames ten, and replaces a quarter of their text."""
    pages = {}
    for number in range(200):
        edits = (step + number % 40) // 40 if number < 195 else step
        texts = [prose(f"{number} {part}", 200) for part in range(edits, edits + 4)]
        parts = (section(f"Part {number} {edits + n}", text) for n, text in enumerate(texts))
        pages[prose(f"{number} {edits}", 9).replace(" ", "")[:-1]] = page("Page", *parts)
    return write_site(folder, pages)


def _many_releases(options):
    folders = [_write_release(options.work / f"releases/{step}.0", step) for step in range(41)]
    commands = {f"{n}": [*COMMAND, "diff", *folders[-n - 1 :]] for n in (4, 40)}
    contestants = {name: lambda c=command: time_command(c) for name, command in commands.items()}
    timings = race("Old releases of 200 pages", contestants, options.rounds)
    ratio = timings["40"].seconds / timings["4"].seconds
    yield verdict("ten times the releases in under 20 times as long", f"{ratio:.1f}", ratio < 20)
