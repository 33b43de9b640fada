import json

import pytest

from sphinx_compiler_links.cli.main import main
from support.command import Ran


@pytest.fixture
def verify(tmp_path, capsys):
    """`verify(url, moves, *flags)` runs the command. `moves` is the text of a file, or None."""

    def run(url, moves=None, *flags):
        if moves is not None:
            (tmp_path / "moves.txt").write_text(moves, encoding="utf-8")
            flags = (*flags, "--moves", tmp_path / "moves.txt")
        status = main(["verify", url, "--format", "json", *map(str, flags)])
        ran = Ran(status, *capsys.readouterr())
        findings = json.loads(ran.stdout)["findings"]
        ran.found = [(row["code"], (row["link"] or "").removeprefix(url)) for row in findings]
        assert status == 2 or status == bool(findings)
        return ran

    return run
