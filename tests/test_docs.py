"""The manual's example, and its reference."""

import re
import runpy
import shutil
from pathlib import Path
from urllib.parse import urljoin

import pytest

from support.not_found import help_at, hosting, offers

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
        "generated/torch.compile.html#torch.compile",
        "guides/logging.html",
    ]
    for old, new in zip(old_urls, ends, strict=True):
        arrives(urljoin(base, old), base + new)


def test_the_example_has_a_404_page(example, tab):
    with hosting(example.out, "2.1/") as url:
        help_at(tab, f"{url}guides/tunning.html")
        assert offers(tab)[0] == "/2.1/guides/tuning.html"
        assert "removed" in help_at(tab, f"{url}python2-notes.html").inner_text()


def test_the_reference_is_what_the_code_generates():
    for path, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "run `python docs/generate.py`"


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.rst)\)", (DOCS.parent / "README.md").read_text()))
    assert linked == {path.name for path in DOCS.glob("*.rst")}
