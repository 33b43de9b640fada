import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.folder import NEW, OLD, Folder

OLD_FOLDER = "https://pytorch.org/docs/master/dynamo"
NEW_FOLDER = "https://docs.pytorch.org/docs/stable/user_guide/torch_compiler/torch.compiler.html"
BASE = "https://docs.example.org/"
OWN_SITE = ("--moves", "moves.txt", "--base-url", BASE)


def fixed(folder, text, *arguments, name="post.md"):
    """The file after a run that must mend all, and after which another has nothing to do."""
    folder.write(name, text.encode())
    assert folder.fix(name, *arguments).status == 0
    assert folder.fix(name, *arguments).findings == []
    return folder.read(name)


@pytest.mark.parametrize(
    "text",
    [
        "[URL#x](URL#x).",
        "`FAQ <URL>`__",
        "[FAQ]: URL",
        "<a href='URL'>",
        "<a href=URL>",
        '<link rel="canonical" href="URL" />',
        '<meta http-equiv="refresh" content="0;url=URL">',
        "# see URL",
        "//URL",
        "/*URL*/",
        '"URL";',
        '"URL" + fragment',
        '"URL#" + name',
        'f"URL#{name}"',
        "DOCS=URL",
        "URL。",
        "URL；",
        "URL, and",
        "(URL)",
        "(see URL#x)",
        "URL에서",
        "URL#x를",
        "URL에서/또는",
        "参见URL了解",
        "URL?a=1&b=2#x!",
        "**URL**",
        "_URL_",
        "_URL#x_",
        "|URL|URL|",
        "1,URL,URL,2",
        "URL;URL",
        "https://example.org/a,URL",
        "[https://example.org](URL)",
        "&quot;URL&quot;,&lt;URL?a=1&gt;",
        r"https://example.org\nURL\n",
        "Is it URL?",
        "URL: yes",
        r"\url{URL}",
    ],
)
def test_the_url_changes_and_what_surrounds_it_stays(folder, text):
    assert fixed(folder, text.replace("URL", OLD)) == text.replace("URL", NEW)


@pytest.mark.parametrize(
    "text",
    ["URL", "URL.", "[a](URL)", '"URL",', "'URL';", '"""URL"""', "URL。", '<a href="URL" id="a">'],
)
@pytest.mark.parametrize("old", [OLD_FOLDER, f"{OLD_FOLDER}/"])
def test_a_folder_stands_for_its_index(folder, old, text):
    assert fixed(folder, text.replace("URL", old)) == text.replace("URL", NEW_FOLDER)


@pytest.mark.parametrize("particle", ["", "에서"])
def test_a_page_without_its_suffix_changes(folder, particle):
    assert fixed(folder, OLD.removesuffix(".html") + particle) == NEW + particle


def test_scheme_and_host_may_have_any_case(folder):
    assert fixed(folder, OLD.replace("https://pytorch.org", "HTTP://PyTorch.org")) == NEW


@pytest.mark.parametrize("after", ["", ".", "에서", ")", "'s"])
def test_a_moved_section_is_followed_whatever_comes_next(folder, after):
    new = fixed(folder, f"{OLD}#dynamo-compilation{after}")
    assert new == f"{NEW}#why-is-compilation-slow{after}"


def test_a_notebook_keeps_its_layout(folder):
    def notebook(url):
        source = [f"See {url}\n", f'<a href="{url}">é</a>\n', url]
        return json.dumps({"cells": [{"source": source}]}, indent=1)

    assert fixed(folder, notebook(OLD), name="a.ipynb") == notebook(NEW)


def test_json_that_escapes_slashes_goes_on_doing_so(folder):
    old, new = (json.dumps([url]).replace("/", "\\/") for url in (OLD, NEW))
    assert fixed(folder, old, name="a.json") == new


@pytest.mark.parametrize(
    "text",
    [
        OLD.replace("master", "2.0"),
        OLD.replace("pytorch.org", "notpytorch.org"),
        OLD.replace("pytorch.org", "pytorch.org.example.com"),
        OLD.replace("pytorch.org", "pytorch.org@example.com"),
        OLD.replace("pytorch.org", "pytorch.org:8000"),
        OLD.replace("pytorch.org", "example.com/pytorch.org"),
        f"https://web.archive.org/web/2023/{OLD}",
        f"web.archive.org/web/2023*/{OLD}",
        f"https://example.org/?next={OLD}",
        f"https://example.org/?a=1&amp;next={OLD}",
        f"https://example.org/?pages=a,{OLD}",
        f"https://example.org/#{OLD}",
        f"/login?next={OLD}",
        f"{OLD}.bak",
        f"{OLD}5",
        f"{OLD_FOLDER}-next/faq.html",
        f"{OLD_FOLDER}/日本.html",
        f"{OLD_FOLDER}/faqé",
        "https://pytorch.org/docs/master/nn.html",
    ],
)
def test_other_urls_stay(folder, text):
    assert fixed(folder, text) == text


@pytest.mark.parametrize(
    "text",
    [
        '"URL/%s" % page',
        '"URL/%(page)s.html"',
        'f"URL/{page}.html"',
        'f"URL/faq.{suffix}"',
        "URL/$page",
        "`URL/${page}`",
        '"URL/" + page',
        '"URL/"\n  + page',
        "'URL/' 'faq.html'",
        '("URL/"\n f"{page}.html")',
        '("URL/"  # the base\n "faq.html")',
        '"URL/" \\\n "faq.html"',
        "URL/\\\nfaq.html",
        "URL/<page>.html",
        "URL/*",
        r'"a = \"URL/\" + page\n",',
        '"(\\"URL/\\"\\n",\n "\\"faq.html\\")"',
    ],
)
def test_what_may_be_part_of_a_longer_url_is_reported_and_left(folder, text):
    path = folder.write("code.py", b"\n" + text.replace("URL", OLD_FOLDER).encode())
    before = path.read_bytes()
    ran = folder.fix("code.py")
    assert (ran.status, path.read_bytes()) == (1, before)
    assert [(found["code"], found["line"]) for found in ran.findings] == [("uncertain", 2)]


_BORDER = "=" * 50


@pytest.mark.parametrize(
    "text",
    [
        f"+{'-' * 50}+\n| URL  |\n+{'-' * 50}+\n",
        f"{_BORDER} ==\nHead\n{_BORDER} ==\nURL    é\n{_BORDER} ==\n",
        f"URL\n{_BORDER}\n",
    ],
)
def test_a_link_that_would_break_the_columns_of_rst_is_reported_and_left(folder, text):
    folder.write("a.rst", f"{text}\nURL".replace("URL", OLD))
    assert [found["code"] for found in folder.fix("a.rst").findings] == ["uncertain", "fixed"]
    assert folder.read("a.rst") == f"{text.replace('URL', OLD)}\n{NEW}"


@pytest.mark.parametrize(
    "text", ["== ==\né  URL\n== ==\n\nURL", "| URL |\n", f"URL\n{_BORDER}{_BORDER}\n"]
)
def test_a_link_changes_where_rst_has_room_for_it(folder, text):
    assert fixed(folder, text.replace("URL", OLD), name="a.rst") == text.replace("URL", NEW)


@pytest.mark.parametrize("name", ["de.po", "messages.pot"])
def test_message_catalogs_are_reported_and_left(folder, name):
    folder.write(name, f'msgid "See {OLD} now"\n')
    ran = folder.fix(".")
    assert (ran.status, ran.findings[0]["replacement"]) == (1, NEW)
    assert OLD in folder.read(name)


def test_a_wildcard_alone_is_reported_and_left(folder):
    folder.write("moves.txt", "howto/* guides/*\nold new\n")
    folder.write("post.md", f"{BASE}howto/a.html {BASE}old.html")
    ran = folder.fix("post.md", *OWN_SITE)
    assert [found["code"] for found in ran.findings] == ["fixed", "uncertain"]
    assert ran.status == 1
    assert folder.read("post.md") == f"{BASE}howto/a.html {BASE}new.html"


def test_a_site_record_says_what_a_wildcard_may_take(folder, project):
    project.pages("guides/a", "howto/fresh").moves({"howto/*": "guides/*"})
    record = project.configure(html_baseurl=BASE).build().out / "compiler-links.json"
    text = f"{BASE}howto/a.html {BASE}howto/fresh.html"
    assert fixed(folder, text, "--moves", record) == text.replace("howto/a", "guides/a")


@pytest.mark.parametrize(
    ("move", "old", "new"),
    [("guide/* guide/v1/*", "guide/a", "guide/v1/a"), ("* user_guide/*", "a", "user_guide/a")],
)
def test_a_wildcard_that_matches_its_own_target_applies_once(folder, move, old, new):
    folder.write("moves.txt", move)
    folder.write("docs/index.rst", "")
    folder.write(f"docs/{new}.rst", "")
    text = f":doc:`/{old}` {BASE}{old}.html {BASE}index.html"
    after = fixed(folder, text, *OWN_SITE, "--root", "docs", name="docs/page.rst")
    assert after == f":doc:`/{new}` {BASE}{new}.html {BASE}index.html"


def test_names_beyond_ascii_are_followed_in_either_spelling(folder):
    folder.write("moves.txt", "größe size\n日本/a japan\n")
    text = f"{BASE}größe.html。{BASE}gr%C3%B6%C3%9Fe.html {BASE}日本/a.html에서 {BASE}größe/"
    new = f"{BASE}size.html。{BASE}size.html {BASE}japan.html에서 {BASE}size/"
    assert fixed(folder, text, *OWN_SITE) == new


def test_a_legacy_base_becomes_the_current_one(folder):
    folder.write("moves.txt", "old new")
    legacy = "https://example.readthedocs.io/en/latest/"
    new = fixed(folder, f"{legacy}old.html {legacy}b.html", *OWN_SITE, "--legacy-base-url", legacy)
    assert new == f"{BASE}new.html {legacy}b.html"


def test_a_target_cannot_break_out_of_the_text_around_it(folder):
    folder.write("moves.txt", 'https://a.example/x "https://b.example/it\'s)?a=$1&b=2"')
    new = fixed(folder, "<a href='https://a.example/x'>", *OWN_SITE, name="a.html")
    assert new == "<a href='https://b.example/it%27s%29?a=%241&amp;b=2'>"


def test_page_moves_without_a_base_url_get_a_hint(folder):
    folder.write("moves.txt", "old new")
    assert "--base-url" in folder.fix(".", "--moves", "moves.txt").stderr


_BETWEEN = st.binary(max_size=30).map(lambda data: data.replace(b"\0", b""))
_WRAPPED = st.sampled_from([b" %s ", b"\n%s.\r\n", b"(%s)", b'"%s"', b"<%s#x>", b"\t%s\xe9"])


@given(st.lists(st.tuples(_BETWEEN, _WRAPPED), max_size=5), _BETWEEN)
def test_bytes_outside_links_never_change(tmp_path_factory, parts, last):
    def content(url):
        return b"#" + b"".join(before + wrapped % url.encode() for before, wrapped in parts) + last

    folder = Folder(tmp_path_factory.mktemp("bytes"))
    path = folder.write("file", content(OLD))
    assert len(folder.fix("file").findings) == len(parts)
    assert path.read_bytes() == content(NEW)


_PIECES = [OLD, OLD_FOLDER, *"/#?.,;:()[]<>'\"`\\ \n\r%${+&_*=é。에x", "&amp;", "/faq", ".html"]


@given(st.lists(st.sampled_from(_PIECES) | st.just(OLD), max_size=12).map("".join))
def test_any_text_changes_only_as_reported_and_only_once(tmp_path_factory, text):
    folder = Folder(tmp_path_factory.mktemp("text"))
    folder.write("file", text.encode())
    findings = [found for found in folder.fix("file").findings if found["code"] == "fixed"]
    after = restored = folder.read("file")
    for found in findings:
        restored = restored.replace(found["replacement"], found["link"], 1)
    assert restored == text
    folder.fix("file")
    assert folder.read("file") == after


def test_a_default_port_is_another_spelling_of_the_host(folder):
    other = OLD.replace(".org", ".org:8443")
    assert fixed(folder, f"{OLD.replace('.org', '.org:443')} {other}") == f"{NEW} {other}"


def test_a_particle_after_a_folder_is_no_page_name(folder):
    assert fixed(folder, f"{OLD_FOLDER}/를 보세요") == f"{NEW_FOLDER}를 보세요"
