"""Each host's file, judged by what the host answers."""

from urllib.parse import quote, unquote

import pytest

from support import command
from support.project import Project
from support.web_servers import HOSTS, ask, deployed

pytestmark = pytest.mark.slow

ODD_NAMES = [
    "a b",
    "it's",
    'say"hi',
    "100%",
    "a%20b",
    "a&b",
    "$uri",
    "$1",
    "x;y{z}",
    "ns::name",
    "a+b(c)[d]",
    "what?",
    "<b>",
    "größe日本",
]
LONG_NAME = f"{'l' * 200}/{'m' * 100}"
MOVES = {
    "first": "second",
    "second": "new/page",
    "old/*": "new/*",
    "old/index": "index",
    "API": "api",
    "v1.0": "api",
    "folder": "folder/index",
    "single/index": "single",
    "big": "api",
    "big#part": "guide/setup#proxy",
    "notes": "guide/setup#proxy",
    "guide/setup#firewall": "api",
    "plain": "new/page",
    "forum": "https://other.example/a%2Fb",
    "chat": "https://other.example/room#top",
    "dropped": "-",
    LONG_NAME: "api",
    "${PATH}": "api",
    "variable": "is/${PATH}",
    **{f"was/{name}": f"is/{name}" for name in ODD_NAMES},
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """`built(host, builder)`. One build serves all the hosts that can share it."""
    project = Project(tmp_path_factory.mktemp("hosts"))
    project.pages("new/page", "new/fresh", "old/fresh", "api", "v1x0", "folder/index", "single")
    project.pages("is/${PATH}", *(f"is/{name}" for name in ODD_NAMES))
    project.page("guide/setup", sections=["Proxy"])
    project.moves(MOVES).configure(html_baseurl="https://docs.example.org/en/v1/")
    builds = {}

    def build(host, builder):
        hosts = ["cloudflare"] if host == "cloudflare" else ["nginx", "apache", "netlify"]
        out = f"{builder}-{hosts[0]}"
        if out not in builds:
            project.configure(compiler_links_server_files=hosts)
            builds[out] = project.build(builder=builder, out=out)
        return builds[out].out

    return build


class Site:
    def __init__(self, host, builder, url):
        self.host, self.folders, self.url = host, builder == "dirhtml", url

    def old(self, page):
        return self.url + quote(page) + ("/" if self.folders else ".html")

    def path(self, page):
        """Where the host serves a page with no further hop."""
        if page.endswith("index") and (self.folders or self.host == "cloudflare"):
            return f"/en/v1/{page.removesuffix('index')}"
        suffix = "/" if self.folders else "" if self.host == "cloudflare" else ".html"
        return f"/en/v1/{quote(page)}{suffix}"

    def serves(self, page):
        return ask(self.url + self.path(page).removeprefix("/en/v1/")) == (200, "")


@pytest.fixture(
    scope="module",
    params=[(host, builder) for host in HOSTS for builder in ("html", "dirhtml")],
    ids="-".join,
)
def site(request, built):
    host, builder = request.param
    with deployed(host, built(host, builder), "en/v1/") as url:
        yield Site(host, builder, url)


def test_a_chain_is_one_301_that_keeps_the_query(site):
    assert ask(site.old("first")) == (301, site.path("new/page"))
    assert ask(site.old("first") + "?q=a%20b&r") == (301, site.path("new/page") + "?q=a%20b&r")
    assert site.serves("new/page")


def test_each_spelling_of_an_old_url_is_redirected(site):
    spellings = ["old/", "old/index.html", "old"]
    assert {ask(site.url + path) for path in spellings} == {(301, site.path("index"))}
    if site.folders or site.host in {"netlify", "cloudflare"}:
        assert ask(site.url + "plain") == (301, site.path("new/page"))


def test_a_live_page_under_a_wildcard_is_served(site):
    assert ask(site.old("old/page")) == (301, site.path("new/page"))
    assert site.serves("old/fresh")


def test_a_rule_catches_no_page_with_a_like_name(site):
    assert ask(site.old("v1.0")) == (301, site.path("api"))
    assert all(map(site.serves, ["v1x0", "folder/index", "single", "guide/setup", "index"]))
    assert ask(site.url + "folder/") == (200, "")


def test_a_rename_in_case_only_does_not_loop(site):
    assert ask(site.old("API")) == (301, site.path("api"))
    assert site.serves("api")


def test_names_stay_text(site):
    for name in ODD_NAMES:
        status, location = ask(site.old(f"was/{name}"))
        assert (status, unquote(location)) == (301, unquote(site.path(f"is/{name}")))
        assert ask(site.url + location.removeprefix("/en/v1/")) == (200, ""), name


def test_no_name_is_read_as_a_variable(site):
    assert ask(site.old("${PATH}")) == (301, site.path("api"))
    assert unquote(ask(site.old("variable"))[1]) == unquote(site.path("is/${PATH}"))


def test_a_long_name_is_matched_whole(site):
    assert ask(site.old(LONG_NAME)) == (301, site.path("api"))
    cut = site.old(LONG_NAME)[:-256]
    assert ask(cut)[0] != 301


def test_a_move_that_depends_on_the_fragment_is_left_to_its_page(site):
    assert site.serves("big")
    assert site.serves("notes")


def test_an_external_target_is_exactly_that_url(site):
    assert ask(site.old("forum")) == (301, "https://other.example/a%2Fb")
    assert ask(site.old("chat")) == (301, "https://other.example/room#top")
    assert ask(site.old("chat") + "?q=%26") == (301, "https://other.example/room?q=%26#top")


def test_verify_finds_nothing_wrong(site):
    ran = command.run("verify", site.url)
    assert ran.status == 0, ran.stdout
    assert "(0 redirected" not in ran.stderr


@pytest.mark.parametrize("host", ["nginx", "apache"])
def test_a_browser_keeps_its_fragment(host, built, arrives):
    with deployed(host, built(host, "html"), "en/v1/") as url:
        arrives(f"{url}first.html?q=1#any", f"{url}new/page.html?q=1#any")
        arrives(f"{url}big.html#part", f"{url}guide/setup.html#proxy")
        arrives(f"{url}big.html", f"{url}api.html")
        arrives(f"{url}was/a%20b.html", f"{url}is/a%20b.html")


@pytest.mark.parametrize("host", ["nginx", "apache"])
def test_a_query_joins_that_of_the_target(host, project):
    project.moves({"old": "https://other.example/p?a=1#x"})
    with deployed(host, project.configure(compiler_links_server_files=[host]).build().out) as url:
        assert ask(f"{url}old.html") == (301, "https://other.example/p?a=1#x")
        assert ask(f"{url}old.html?b=2") == (301, "https://other.example/p?a=1&b=2#x")


def test_both_the_file_and_the_link_are_redirected_where_they_differ(project):
    project.pages("new").moves({"old": "new"})
    project.configure(html_link_suffix="", compiler_links_server_files=["nginx"])
    with deployed("nginx", project.build().out) as url:
        assert ask(f"{url}old") == ask(f"{url}old.html") == (301, "/new")


@pytest.mark.parametrize(
    ("host", "fallback"),
    [("nginx", "error_page 404 =200 /index.html;"), ("apache", "FallbackResource /index.html")],
)
def test_verify_sees_through_a_host_that_answers_everything(host, fallback, project):
    project.pages("new", "lost").moves({"right": "new", "home": "index", "to-lost": "lost"})
    out = project.configure(compiler_links_server_files=[host]).build().out
    (out / "lost.html").unlink()
    project.write("more.txt", "right new\nhome index\nto-lost lost\nnever new\nalso index\n")
    with deployed(host, out, extra=fallback) as url:
        assert ask(f"{url}never.html") == (200, "")
        ran = command.run("verify", url, "--moves", project.source / "more.txt", "--format", "json")
    assert ran.status == 1
    assert [(found["code"], found["link"].removeprefix(url)) for found in ran.findings] == [
        ("soft_404", "also.html"),
        ("soft_404", "never.html"),
        ("soft_404", "to-lost.html"),
    ]


@pytest.mark.parametrize(
    ("host", "file", "own"),
    [
        ("apache", ".htaccess", "Redirect 302 /mine.html /theirs"),
        ("netlify", "_redirects", "/mine.html /theirs 302!\n/* /index.html 404\n"),
        ("cloudflare", "_redirects", "\ufeff/mine.html /theirs 302\r\n/blog/* /news/:splat\r\n"),
    ],
)
def test_the_users_own_rules_still_work_and_win(host, file, own, project):
    project.pages("new").moves({"old": "new", "mine": "new"}).write(file, own.encode())
    project.configure(html_extra_path=[file], compiler_links_server_files=[host])
    with deployed(host, project.build().out) as url:
        assert ask(f"{url}mine.html") == (302, "/theirs")
        assert ask(f"{url}old.html")[0] == 301


def test_cloudflare_gets_no_more_rules_than_it_takes(project):
    project.pages("new").moves({f"old{number:04}": "new" for number in range(1020)})
    project.write("_redirects", "/mine /theirs\n/blog/* /news/:splat\n/later /theirs\n")
    project.configure(html_extra_path=["_redirects"], compiler_links_server_files=["cloudflare"])
    built = project.build(strict=False)
    assert built.codes == ["server_limit"]
    assert "'old0999' and 20 other pages get redirect pages" in built.warnings[0]
    with deployed("cloudflare", built.out) as url:
        assert ask(f"{url}old0998") == (301, "/new")
        assert ask(f"{url}old0999") == (200, "")
        assert ask(f"{url}mine") == ask(f"{url}later") == (302, "/theirs")


@pytest.mark.parametrize(
    ("host", "target"),
    [
        ("nginx", f"https://other.example/{'x' * 4100}"),
        ("apache", f"https://other.example/{'x' * 8200}"),
        ("apache", "https://other.example/a%2Fb#x"),
        ("netlify", "OLD"),
        ("cloudflare", f"https://other.example/{'x' * 1000}"),
        ("cloudflare", "http://other.example/"),
        ("cloudflare", "https://other.example/?a=1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_move_that_a_host_cannot_take_keeps_its_page(host, target, project):
    project.pages("new", *([] if "://" in target else [target]))
    project.moves(f"fine new\nold {target}\n")
    built = project.configure(compiler_links_server_files=[host]).build(strict=False)
    assert built.codes == ["server_limit"]
    assert "moves.txt:2" in built.warnings[0]
    assert built.refresh("old.html").startswith(target)
    with deployed(host, built.out) as url:
        assert ask(f"{url}fine.html")[0] == 301
        assert ask(f"{url}old.html")[0] != 301
