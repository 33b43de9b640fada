import pytest

from support import command


@pytest.fixture
def verify(tmp_path):
    """`verify(url, moves, *flags)` runs the command. `moves` is the text of a file, or None."""

    def run(url, moves=None, *flags):
        if moves is not None:
            (tmp_path / "moves.txt").write_text(moves, encoding="utf-8")
            flags = (*flags, "--moves", tmp_path / "moves.txt")
        ran = command.run("verify", url, "--format", "json", *flags)
        ran.found = [(row["code"], (row["link"] or "").removeprefix(url)) for row in ran.findings]
        assert ran.status == 2 or ran.status == bool(ran.findings)
        return ran

    return run
