"""A working folder with files in it, and the command run there without a new process."""

import contextlib
import io
import os
import textwrap

from sphinx_compiler_links.cli.main import main
from support.command import Ran

OLD = "https://pytorch.org/docs/master/dynamo/faq.html"
NEW = "https://docs.pytorch.org/docs/stable/user_guide/torch_compiler/torch.compiler_faq.html"


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_bytes = isinstance(content, bytes)
        path.write_bytes(content if is_bytes else textwrap.dedent(content).encode())
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def run(self, *arguments):
        out, error = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
        before = os.getcwd()
        os.chdir(self.path)
        try:
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(error):
                status = main(list(map(str, arguments)))
        finally:
            os.chdir(before)
        texts = (stream.detach().getvalue().decode(errors="replace") for stream in (out, error))
        return Ran(status, *texts)

    def fix(self, *arguments):
        return self.run("fix", *arguments, "--format", "json")
