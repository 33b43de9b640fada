"""A folder of tiny versions, and the two commands that finish it."""

import zlib

from support import html
from support.folder import Folder

BASE = "https://example.org/docs/"


class Versions(Folder):
    def version(self, name, *pages, **redirects):
        for page in ("home", *pages):
            self.write(f"{name}/{page}.html", f"<head>\n<title>{name}</title>\n</head>\n<p>Text\n")
        return self.redirects(name, **redirects)

    def redirects(self, name, **targets):
        for page, target in targets.items():
            self.write(f"{name}/{page}.html", f'<meta http-equiv=refresh content="0;url={target}">')
        return self

    def states(self, name, number):
        header = f"# Sphinx inventory version 2\n# Project: P\n# Version: {number}\n# zlib\n"
        self.write(f"{name}/objects.inv", header.encode() + zlib.compress(b""))

    def canonical(self, *arguments):
        return self.run("canonical", ".", "--base-url", BASE, *arguments)

    def mend(self, *arguments):
        ran = self.canonical(*arguments)
        assert ran.status == 0, ran.stderr
        assert self.canonical(*arguments, "--check").status == 0
        return ran

    def named_by(self, page):
        (url,) = html.canonicals(self.read(f"{page}.html"))
        return url.removeprefix(BASE).removesuffix(".html")

    def versions(self, *arguments):
        return self.run("versions", ".", "--base-url", BASE, *arguments)

    def finish(self, moves=None, *arguments):
        """Each redirect page of `versions`, with its link. A second run must find no work."""
        if moves is not None:
            arguments = (*arguments, "--moves", self.write("moves.txt", moves))
        ran = self.versions(*arguments)
        assert ran.status == 0, ran.stdout + ran.stderr
        again = self.versions(*arguments, "--check")
        assert (again.status, again.stdout) == (0, "")
        return {
            path.relative_to(self.path).as_posix(): html.refresh(content.decode())
            for path, content in sorted(self.snapshot().items())
            if b'content="versions"' in content[:256]
        }
