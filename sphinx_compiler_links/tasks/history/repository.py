"""What a git repository holds: its line of commits, what each changed, and their files."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from sphinx_compiler_links.files import MAX_BYTES, TOO_LARGE, read_bytes
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.moves.names import shown
from sphinx_compiler_links.tasks.git import Git

_UNSHALLOW = "run `git fetch --unshallow --tags`, or set `fetch-depth: 0` in a CI checkout"
_COMMITS_AT_ONCE = 250
_FEW = 3
_NEWEST_TAG = ("--count=1", "--sort=-creatordate", "--format=%(refname:strip=2)", "refs/tags")
_RAW = ("-r", "-z", "--raw", "--no-abbrev")
_CHANGE = re.compile(rb":(\d+) \d+ (\w+) \w+ \w+\0([^\0]*)\0|\w+\0")
_RENAME = re.compile(rb"R\d+\0([^\0]*)\0([^\0]*)\0")
_LINK, _SUBMODULE, _ABSENT = b"120000", b"160000", b"000000"


class Blob(NamedTuple):
    """A file's content. An empty `id` stands for the file in the working tree."""

    id: str
    is_link: bool = False


# By path from the top of the repository. None for a file that is not there.
Changes = dict[str, Blob | None]


class Revision(NamedTuple):
    """A commit whose names count. `age` commits of the line came after the one that it left."""

    age: int
    commit: str


class Repository:
    """The git repository that `folder` is in. Close it after use.

    It raises `InputError`, as its methods do.
    """

    def __init__(self, folder: str) -> None:
        try:
            found = Git(folder).run("rev-parse", "--is-shallow-repository", "--show-toplevel")
        except InputError as error:
            if re.search("not a git repository|in a work tree", error.message):
                raise InputError(f"{folder} is not in a git repository", folder) from None
            raise
        shallow, _, top = os.fsdecode(found).removesuffix("\n").partition("\n")
        self.top, self._is_shallow, self._git = top, shallow == "true", Git(top)
        self.head = self._commit("HEAD") or ""
        if not self.head:
            raise InputError(f"the repository of {folder} has no commit yet", folder)
        self._blobs = self._git.start("cat-file", "--batch")

    def close(self) -> None:
        self._blobs.kill()
        self._blobs.communicate()

    def revisions(self, names: Sequence[str]) -> list[Revision]:
        """The commits that these names stand for, the newest first."""
        commits = {commit: name for name in names for commit in self._commits_for(name)}
        if len(commits) > _FEW and not self._is_shallow:
            ages = self._ages(commits)
            return sorted(Revision(ages[commit], commit) for commit in commits)
        found = []
        for commit, name in commits.items():
            base = self._merge_base(name, commit, self.head)
            found.append(Revision(len(self._first_parents(base)) - (base is None), commit))
        return sorted(found)

    def line(self, age: int | None) -> list[str]:
        """HEAD and this many of its first parents, or all of them."""
        if age is not None:
            return self._first_parents(None, f"--max-count={age + 1}")
        line = self._first_parents(None)
        # Git shows a commit where a clone was cut off as if it had no parent.
        commit = self._git.run("cat-file", "commit", line[-1]).partition(b"\n\n")[0]
        if self._is_shallow and b"\nparent " in commit:
            raise InputError(f"this is a shallow clone, which lacks older commits; {_UNSHALLOW}")
        return line

    def head_files(self) -> Changes:
        entries = re.findall(rb"(\d+) \w+ (\w+)\t([^\0]*)\0", self._run_on("ls-tree", "-r", "-z"))
        return {os.fsdecode(path): _blob(mode, name) for mode, name, path in entries}

    def uncommitted(self) -> Changes:
        """The working tree's files that may differ from HEAD's."""
        changed = self._run_on("diff-index", "--name-only", "-z", "--ignore-submodules")
        new = self._git.run("ls-files", "-z", "--others", "--exclude-standard")
        paths = map(os.fsdecode, filter(None, (changed + new).split(b"\0")))
        return {path: self.on_disk(path) for path in paths}

    def on_disk(self, path: str) -> Blob | None:
        file = os.path.join(self.top, path)
        is_link = os.path.islink(file)
        return Blob("", is_link) if is_link or os.path.isfile(file) else None

    def changes(self, commits: Sequence[str]) -> Iterator[Changes]:
        """What takes the files of each commit to those of the next."""
        for start in range(0, len(commits) - 1, _COMMITS_AT_ONCE):
            pairs = pairwise(commits[start : start + _COMMITS_AT_ONCE + 1])
            lines = "".join(f"{here} {there}\n" for here, there in pairs).encode()
            output = self._git.run("diff-tree", "--stdin", "--always", *_RAW, stdin=lines)
            batch: list[Changes] = []
            for mode, name, path in _CHANGE.findall(output):
                if mode:
                    batch[-1][os.fsdecode(path)] = _blob(mode, name)
                else:
                    batch.append({})
            yield from batch

    def renames(self, old: str, new: str, folders: Sequence[str]) -> list[tuple[str, str]]:
        """Those that git sees between two commits, in order, with a merged branch's own."""
        commits = self._git.run(
            "rev-list", "--reverse", "--topo-order", "--no-merges", new, f"^{old}"
        )
        how = ("--no-commit-id", "-r", "-z", "-M", "-l5000", "--name-status", "--diff-filter=R")
        paths = [folder or "." for folder in folders]
        output = self._git.run("diff-tree", "--stdin", *how, "--", *paths, stdin=commits)
        return [(os.fsdecode(one), os.fsdecode(other)) for one, other in _RENAME.findall(output)]

    def read(self, path: str, blob: Blob) -> bytes:
        """A file's content, or for a symlink the path that it leads to."""
        if not blob.id:
            file = os.path.join(self.top, path)
            return os.fsencode(os.readlink(file)) if blob.is_link else read_bytes(file)
        asked, answers = self._blobs.stdin, self._blobs.stdout
        assert asked
        assert answers
        os.write(asked.fileno(), f"{blob.id}\n".encode())
        size = answers.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise InputError(
                f"the repository lacks an earlier version of {path}; "
                "if it is a partial clone, clone it again without --filter"
            )
        if int(size) > MAX_BYTES:
            raise InputError(f"cannot read an earlier version of {path}: {TOO_LARGE}")
        return answers.read(int(size) + 1)[:-1]

    def _run_on(self, *arguments: str) -> bytes:
        return self._git.run(*arguments, self.head, "--")

    def _first_parents(self, without: str | None, *options: str) -> list[str]:
        limits = [self.head, f"^{without}"] if without else [self.head]
        return self._git.run("rev-list", "--first-parent", *options, *limits, "--").decode().split()

    def _commit(self, name: str) -> str | None:
        with suppress(InputError, ValueError):
            found = self._git.run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
            return found.decode().strip() if found.strip().isalnum() else None
        return None

    def _ages(self, commits: Collection[str]) -> dict[str, int]:
        """In one pass over the whole history, where a search for each tag would be quadratic."""
        ages = {commit: age for age, commit in enumerate(self._first_parents(None))}
        oldest, tips = len(ages) - 1, "\n".join(commits).encode()
        graph = self._git.run(
            "rev-list", "--parents", "--topo-order", "--reverse", "--stdin", stdin=tips
        )
        for commit, *parents in map(str.split, graph.decode().splitlines()):
            ages.setdefault(commit, min(map(ages.__getitem__, parents), default=oldest))
        return ages

    def _tagged(self, glob: str) -> list[str]:
        if self._is_shallow:
            lacks = f"which may lack tags that match {shown(glob)}"
            raise InputError(f"this is a shallow clone, {lacks}; {_UNSHALLOW}")
        tags = self._git.run(
            "tag", "--list", "--no-column", "--format=%(refname)^{commit}", "--", glob
        )
        found = self._git.run("cat-file", "--batch-check", stdin=tags).decode(errors="replace")
        if commits := re.findall(r"(?m)^(\w+) commit ", found):
            return commits
        newest = self._git.run("for-each-ref", *_NEWEST_TAG).decode(errors="replace").strip()
        cure = f"the newest is {shown(newest)}" if newest else "try `git fetch --tags`"
        raise InputError(f"no tag matches {shown(glob)}; {cure}")

    def _commits_for(self, name: str) -> list[str]:
        """A tag stands for itself, a glob for its tags, and the rest for their merge base."""
        cure = f"this is a shallow clone, so {_UNSHALLOW}" if self._is_shallow else ""
        tag = re.sub("^(refs/)?tags/", "", name)
        if re.search(r"[*?\[]", name):
            return self._tagged(tag)
        if not re.search("[~^@]", tag) and (commit := self._commit(f"refs/tags/{tag}")):
            return [commit]
        if commit := self._commit(name):
            # During a merge, the working tree already has the other side's changes.
            if base := self._merge_base(name, commit, self.head, self._commit("MERGE_HEAD")):
                return [base]
            raise InputError(f"{shown(name)} and HEAD have no commit in common")
        cure = cure or "check its spelling, or fetch it"
        if self._is_shallow and name.startswith("origin/"):
            refspec = f"{name.removeprefix('origin/')}:refs/remotes/{name}"
            cure += f"; a clone of one branch also needs `git fetch origin {refspec}`"
        raise InputError(f"the repository has no revision {shown(name)}; {cure}")

    def _merge_base(self, name: str, *commits: str | None) -> str | None:
        with suppress(InputError):
            return self._git.run("merge-base", *filter(None, commits)).decode().strip()
        if self._is_shallow:
            lacks = f"which lacks the commits between {shown(name)} and HEAD"
            raise InputError(f"this is a shallow clone, {lacks}; {_UNSHALLOW}")
        return None


def _blob(mode: bytes, name: bytes) -> Blob | None:
    return None if mode in {_ABSENT, _SUBMODULE} else Blob(name.decode(), mode == _LINK)
