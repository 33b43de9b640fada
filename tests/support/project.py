"""A tiny Sphinx project on disk, built by the real `sphinx-build` in a process of its own."""

import json
import multiprocessing
import os
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from sphinx.application import builtin_extensions

from sphinx_compiler_links.extension.public import SUBTYPES
from support import html, system

# A fork server keeps builds apart as a new process would, without importing Sphinx each time.
if "forkserver" in multiprocessing.get_all_start_methods():
    PROCESSES = multiprocessing.get_context("forkserver")
    PROCESSES.set_forkserver_preload(
        [
            "pytest",
            "sphinx.cmd.build",
            *builtin_extensions,
            "sphinx_compiler_links.extension.hooks",
            "sphinxext.rediraffe",
            "ada_url",
            "myst_parser.parsers.sphinx_",
            "selectolax.lexbor",
        ]
    )
else:
    PROCESSES = multiprocessing.get_context("spawn")


def _sphinx_build(arguments, log, environment, prepare):
    from sphinx.cmd.build import main

    os.environ.update(environment)
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if prepare:
        prepare()
    sys.exit(main(arguments))


@dataclass
class Result:
    status: int
    log: str
    out: Path

    @property
    def warnings(self):
        """Every warning and error, ours or not."""
        return [line for line in self.log.splitlines() if re.search("WARNING|ERROR", line)]

    @property
    def codes(self):
        """The subtypes of our warnings, sorted."""
        return sorted(re.findall(r"\[compiler_links\.(\w+)\]", "\n".join(self.warnings)))

    @property
    def record(self):
        return json.loads(self.read("compiler-links.json"))

    def read(self, file):
        return (self.out / file).read_text(encoding="utf-8")

    def has(self, file):
        return (self.out / file).exists()

    def links(self, file):
        return html.body_links(self.read(file))

    def refresh(self, file):
        return html.refresh(self.read(file))

    def canonicals(self, file):
        return html.canonicals(self.read(file))

    def files(self):
        """The content of every output file."""
        paths = (path for path in sorted(self.out.rglob("*")) if path.is_file())
        return {path.relative_to(self.out).as_posix(): path.read_bytes() for path in paths}


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.source = self.root / "source"
        self.settings = {"extensions": ["sphinx_compiler_links"], "html_theme": "basic"}
        self.code = ""
        self.write("index.rst", "Home\n====\n")
        self.configure()

    def configure(self, code=None, **settings):
        """Add to `conf.py`. `code` is Python to put at its end."""
        self.settings.update(settings)
        self.code = self.code if code is None else textwrap.dedent(code)
        lines = [f"{name} = {value!r}\n" for name, value in self.settings.items()]
        self.write("conf.py", "".join(lines) + self.code)
        return self

    def use(self, *extensions):
        return self.configure(extensions=[*self.settings["extensions"], *extensions])

    def extension(self, code):
        """List an extension of the project's own, after ours."""
        self.write("local_extension.py", code).use("local_extension")
        return self.configure(f"{self.code}import sys\nsys.path.insert(0, {str(self.source)!r})\n")

    def moves(self, moves):
        """A dict, or the text of a moves file."""
        if isinstance(moves, dict):
            return self.configure(compiler_links_moves=moves)
        return self.write("moves.txt", moves).configure(compiler_links_moves="moves.txt")

    def write(self, name, content):
        path = system.storable(self.source, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return self

    def page(self, name, body="", sections=(), title=None):
        """An rST page that needs no toctree."""
        title = title or f"Title of {re.sub('[^A-Za-z0-9]+', ' ', name).strip()}"
        text = f":orphan:\n\n{title}\n{'=' * 2 * len(title)}\n\n{textwrap.dedent(body)}\n"
        text += "".join(f"\n{heading}\n{'-' * 2 * len(heading)}\n\nText.\n" for heading in sections)
        return self.write(f"{name}.rst", text)

    def pages(self, *names):
        for name in names:
            self.page(name)
        return self

    def delete(self, name):
        (self.source / name).unlink()
        return self

    def build(self, *flags, builder="html", out=None, strict=True, env=None, prepare=None):
        """With `strict`, the build must pass `-nW`. It must never end in a traceback."""
        folder = self.root / (out or builder)
        log = self.root / "build.log"
        arguments = ["-b", builder, "-d", f"{folder}.doctrees", "--no-color", *flags]
        arguments += ["-nW", "--keep-going"] if strict else []
        process = PROCESSES.Process(
            target=_sphinx_build,
            args=([*arguments, str(self.source), str(folder)], log, env or {}, prepare),
        )
        process.start()
        process.join()
        result = Result(process.exitcode, log.read_text(encoding="utf-8", errors="replace"), folder)
        assert not re.search("Traceback|Extension error|Exception occurred", result.log), result.log
        assert SUBTYPES.keys() >= set(result.codes), "the reference lacks a warning"
        assert result.status == 0 or not strict, result.log
        return result
