"""The manual's recipes, run from the text that it shows."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from support import html, programs
from support.repository import ENVIRONMENT, Repository, git, rst

ROOT = Path(__file__).parents[1]
PROJECT = {
    "index.rst": rst("Home") + ".. toctree::\n   :glob:\n\n   **\n",
    "setup.rst": rst("Setup", Proxy="proxy"),
    "requirements.txt": "",
    "moves.txt": "",
    "conf.py": 'extensions = ["sphinx_compiler_links"]\ncompiler_links_moves = "moves.txt"\n',
    "../.gitignore": "_build\n",
}
# It builds a wheel of one module, with nothing to download.
BACKEND = """
import zipfile

def build_wheel(folder, *arguments, **options):
    with zipfile.ZipFile(f"{folder}/pkg-1-py3-none-any.whl", "w") as wheel:
        wheel.write("pkg.py")
        metadata = "Metadata-Version: 2.1\\nName: pkg\\nVersion: 1\\n"
        wheel.writestr("pkg-1.dist-info/METADATA", metadata)
        wheel.writestr("pkg-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("pkg-1.dist-info/RECORD", "")
    return "pkg-1-py3-none-any.whl"
"""
PACKAGE = {
    "../backend.py": BACKEND,
    "../pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\n"
    "backend-path = ['.']",
    "../pkg.py": "def parse_header():\n    'Splits a header into its name and its value.'\n",
    "api.rst": rst("API") + ".. automodule:: pkg\n   :members:\n",
    "conf.py": PROJECT["conf.py"] + "extensions.append('sphinx.ext.autodoc')\n",
}

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="they are for a shell")]


def blocks(page, language):
    text = (ROOT / "docs" / f"{page}.rst").read_text(encoding="utf-8")
    found = re.findall(rf"\.\. code-block:: {language}\n\n((?:   .*\n|\n)+)", text)
    return [textwrap.dedent(block).strip() + "\n" for block in found]


def shell(command, folder, **variables):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return subprocess.run(
        [programs.require("bash"), "-e", "-c", command],
        cwd=folder,
        env=os.environ | ENVIRONMENT | {"PATH": path} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def type_in(block, folder, statuses=(0,)):
    """Each command must print the lines that the manual shows, where `...` stands for any."""
    for command, shown in re.findall(r"\$ (.*)\n((?:[^$].*\n)*)", block):
        done = shell(command, folder, PYTHONUNBUFFERED="1")
        pattern = re.escape(shown).replace(re.escape("...\n"), r"(?:.*\n)*")
        assert done.returncode in statuses, done.stdout
        assert not shown or re.fullmatch(pattern, done.stdout), done.stdout


@pytest.fixture
def origin(tmp_path):
    return Repository(tmp_path / "origin").commit(PROJECT)


@pytest.fixture
def clone(origin, tmp_path):
    git(tmp_path, "clone", origin.root, "clone")
    return Repository(tmp_path / "clone")


def test_rename_a_page(clone):
    [conf], [console] = blocks("quickstart", "python"), blocks("quickstart", "console")
    type_in(console, clone.write({"conf.py": conf}).root)
    assert html.refresh((clone.root / "docs/_build/html/setup.html").read_text()) == "install.html"


def test_adopt_it_on_an_old_project(clone):
    pages = {"python2.rst": rst("Python 2"), "v4-notes.rst": rst("To version 4", "v4")}
    clone.commit(
        {**pages, "upgrade.rst": rst("Upgrade", To_version_3="v3"), "usage.rst": rst("Usage")}
    )
    clone.git("tag", "v1")
    assert (
        shell(
            "sphinx-build docs gh-pages/1.0 && echo gh-pages >> .gitignore", clone.root
        ).returncode
        == 0
    )
    clone.move("setup.rst", "install.rst").commit({"python2.rst": None}).git("tag", "v2")
    upgrade = rst("Upgrade", To_version_3="v3", To_version_4="v4")
    clone.move("install.rst", "guide/install.rst").commit(
        {"v4-notes.rst": None, "upgrade.rst": upgrade}
    )
    for block in blocks("adopting", "console"):
        type_in(block, clone.root, statuses=(0, 1))
    clone.write({"conf.py": blocks("adopting", "python")[0]})
    done = shell(
        "sphinx-build -W -D 'compiler_links_baseline=git:v*' docs docs/_build/html", clone.root
    )
    assert done.returncode == 0, done.stdout


def test_publish_several_versions(clone):
    for version in ("1.0", "stable"):
        assert shell(f"sphinx-build docs site/{version}", clone.root).returncode == 0
        if version == "1.0":
            clone.move("setup.rst", "install.rst").write({"moves.txt": "setup install"})
    for block in blocks("versions", "console"):
        type_in(block, clone.root)
    assert html.refresh((clone.root / "site/1.0/install.html").read_text()) == "setup.html"
    named = html.canonicals((clone.root / "site/1.0/setup.html").read_text())
    assert named == ["https://docs.example.org/stable/install.html"]


def run_workflow(workflow, origin, folder):
    """For a pull request from the branch `topic`. Returns whether it passed, and its log."""
    shutil.rmtree(folder, ignore_errors=True)
    (temporary := folder / "temp").mkdir(parents=True)
    paths = [str(folder / "packages"), *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"CI": "true", "GITHUB_BASE_REF": "main", "RUNNER_TEMP": str(temporary)}
    variables |= {"PIP_TARGET": paths[0], "PIP_UPGRADE": "1", "PIP_NO_INDEX": "1"}
    variables |= {"PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": "1"}
    passed, log = True, ""
    for step in yaml.safe_load(workflow)["jobs"]["urls"]["steps"]:
        if step.get("uses", "").startswith("actions/checkout@"):
            assert step["with"] == {"fetch-depth": 0}
            git(folder, "clone", "--branch=main", origin.root, "work")
            git(folder / "work", "checkout", "--detach")
            git(folder / "work", "merge", "--no-ff", "-m", "Merge", "origin/topic")
        elif "run" in step and passed == (step.get("if") != "failure()"):
            done = shell(step["run"], folder / "work", **variables)
            passed, log = passed and not done.returncode, log + done.stdout
    return passed, log


def test_one_build_gates_a_pull_request(origin, tmp_path):
    workflow = blocks("ci", "yaml")[0]
    origin.git("branch", "topic")
    origin.commit({"later.rst": rst("Later")}).git("switch", "topic")
    origin.move("setup.rst", "install.rst").commit()
    passed, log = run_workflow(workflow, origin, tmp_path / "runner")
    [annotation] = re.findall("(?m)^::error.*", log)
    assert (passed, annotation.endswith("add the move: setup install")) == (False, True)
    origin.commit({"moves.txt": "setup install"})
    passed, log = run_workflow(workflow, origin, tmp_path / "runner")
    assert passed, log


def test_two_builds_catch_a_renamed_function(origin, tmp_path):
    workflow = blocks("ci", "yaml")[1]
    origin.commit(PACKAGE).git("switch", "-c", "topic")
    origin.commit({"../pkg.py": PACKAGE["../pkg.py"].replace("parse_", "split_")})
    passed, log = run_workflow(workflow, origin, tmp_path / "runner")
    assert not passed
    assert re.search("(?m)^::error.*py:pkg.parse_header py:pkg.split_header", log), log
    assert (tmp_path / "runner/work/diff.html").exists()
    origin.commit({"moves.txt": "py:pkg.parse_header py:pkg.split_header"})
    passed, log = run_workflow(workflow, origin, tmp_path / "runner")
    assert passed, log


def test_the_recipes_use_the_actions_that_we_do():
    def actions(text):
        return dict(re.findall(r"uses: (\S+)@(\S+)", text))

    ours = actions("".join(path.read_text() for path in ROOT.glob(".github/workflows/*")))
    shown = actions("".join(blocks("ci", "yaml")))
    assert len(ours.items() & shown.items()) == len(ours.keys() & shown.keys()) >= 2


def test_read_the_docs(origin, serve, tmp_path):
    (host := tmp_path / "host").mkdir()
    site = serve(host)
    settings = yaml.safe_load(blocks("read-the-docs", "yaml")[0])
    conf = blocks("read-the-docs", "python")[0].replace("https://docs.example.org/", site)
    origin.commit({"conf.py": conf}).git("branch", "topic")

    def build(branch, path, kind):
        """From the host's shallow clone of that one branch."""
        work = tmp_path / "work"
        shutil.rmtree(work, ignore_errors=True)
        git(tmp_path, "clone", "--depth=1", "--branch=main", origin.root.as_uri(), work)
        git(work, "fetch", "--depth=1", "origin", f"{branch}:checked-out")
        git(work, "checkout", "checked-out")
        own = "https://preview.example/" if kind == "external" else site
        variables = {"READTHEDOCS_CANONICAL_URL": own + path, "READTHEDOCS_VERSION_TYPE": kind}
        flags = "-W --keep-going" * settings["sphinx"]["fail_on_warning"]
        sphinx = f"sphinx-build {flags} -D language={path[:2]} docs out"
        commands = [*settings["build"]["jobs"]["post_checkout"], sphinx]
        done = shell("\n".join(commands), work, **variables)
        shutil.copytree(work / "out", host / path, dirs_exist_ok=True)
        return re.findall(r"\[compiler_links\.(\w+)\]", done.stdout), done.returncode

    def named_by(file):
        return [url.removeprefix(site) for url in html.canonicals((host / file).read_text())]

    assert build("main", "de/latest/", "branch") == ([], 0)
    assert named_by("de/latest/setup.html") == ["de/latest/setup.html"]
    assert build("main", "de/stable/", "tag") == ([], 0)
    assert build("main", "de/2.0/", "tag") == ([], 0)
    assert named_by("de/2.0/setup.html") == ["de/stable/setup.html"]

    origin.commit({"later.rst": rst("Later")})
    assert build("main", "de/latest/", "branch") == ([], 0)
    origin.git("switch", "topic")
    origin.move("setup.rst", "install.rst").commit().commit()
    assert build("topic", "de/7/", "external") == (["lost"], 1)
    origin.commit({"moves.txt": "setup install"})
    assert build("topic", "de/8/", "external") == ([], 0)

    origin.git("switch", "main")
    origin.commit({"later.rst": None})
    assert build("main", "de/latest/", "branch") == (["lost"], 1)
