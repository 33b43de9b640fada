"""A working folder with files in it, and the command run there without a new process."""

import textwrap

from support import system
from support.command import run

OLD = "https://pytorch.org/docs/master/dynamo/faq.html"
NEW = "https://docs.pytorch.org/docs/stable/user_guide/torch_compiler/torch.compiler_faq.html"


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, name, content):
        path = system.storable(self.path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        is_bytes = isinstance(content, bytes)
        path.write_bytes(content if is_bytes else textwrap.dedent(content).encode())
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def run(self, *arguments):
        return run(*arguments, cwd=self.path)

    def fix(self, *arguments):
        return self.run("fix", *arguments, "--format", "json")
