"""The example and the recipes of the manual, run as they stand there."""

import re
import shutil
from pathlib import Path
from urllib.parse import urljoin

import pytest

from sphinx_compiler_links.extension.settings import DEFAULTS, PREFIX

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def example(project):
    shutil.copytree(DOCS / "example", project.source, dirs_exist_ok=True)
    return project.build()


def test_the_example_does_all_three_jobs(example):
    links = [href for href, _ in example.links("index.html")]
    assert "torch.compiler_faq.html" in links
    assert (
        "https://pytorch.org/docs/stable/torch.compiler_faq.html#why-is-my-code-crashing" in links
    )
    assert example.refresh("dynamo/faq.html") == "../torch.compiler_faq.html"
    for page in ("dynamo/faq.html", "torch.compiler_faq.html"):
        assert example.canonicals(page) == [
            "https://docs.example.org/stable/torch.compiler_faq.html"
        ]


def test_the_old_urls_of_the_example_arrive(example, arrives):
    base = f"{example.out.as_uri()}/"
    to_open = re.search(r"Open this old URL: (\S+)", example.log)[1]
    arrives(to_open, f"{base}torch.compiler_faq.html#why-is-my-code-crashing")
    old_urls = re.findall(r"`<(.+?)>`__", (DOCS / "example/index.rst").read_text())
    ends = [
        "torch.compiler_faq.html#why-is-my-code-crashing",
        "guides/logging.html",
        "guides/tuning.html#the-first-call",
        "torch.compiler_faq.html#why-does-it-compile-again",
        "torch.compiler.html",
        "guides/tuning.html#choosing-a-mode",
        "guides/logging.html#turning-logs-on",
        "generated/torch.compile.html#torch.compile",
    ]
    for old, new in zip(old_urls, ends, strict=True):
        arrives(urljoin(base, old), base + new)


def test_the_reference_lists_every_setting_with_its_default():
    listed = re.findall(rf"^``{PREFIX}(\w+) = (.+)``$", (DOCS / "settings.rst").read_text(), re.M)
    assert dict(listed) == {name: repr(value).replace("'", '"') for name, value in DEFAULTS.items()}


def test_the_recipe_for_read_the_docs(project, serve):
    host = project.root / "host"
    host.mkdir()
    site = serve(host)
    recipe = (DOCS / "recipes/read_the_docs.py").read_text()
    project.configure(recipe.replace("https://docs.example.org/", site))
    project.write("moves.txt", "").pages("setup")

    def build(path, kind, **options):
        own = "https://preview.example/" if kind == "external" else site
        environment = {"READTHEDOCS_CANONICAL_URL": own + path, "READTHEDOCS_VERSION_TYPE": kind}
        language = f"-Dlanguage={path[:2]}"
        return project.build(language, out=f"host/{path.rstrip('/')}", env=environment, **options)

    assert project.build().canonicals("setup.html") == []
    for language in ("en", "de"):
        with_no_stable = build(f"{language}/latest/", "branch")
        assert with_no_stable.canonicals("setup.html") == [f"{site}{language}/latest/setup.html"]
        for version, kind in (("stable", "tag"), ("latest", "branch")):
            built = build(f"{language}/{version}/", kind)
            assert built.canonicals("setup.html") == [f"{site}{language}/stable/setup.html"]

    project.delete("setup.rst").pages("guide/setup")
    assert build("en/7/", "external", strict=False).codes == ["lost"]
    project.write("moves.txt", "setup guide/setup")
    assert build("en/7/", "external").canonicals("guide/setup.html") == [
        f"{site}en/stable/setup.html"
    ]
