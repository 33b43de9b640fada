"""One rules file for all versions, under the real servers and the hosts' own parsers."""

import shutil

import pytest

from support import faults, web_servers
from support.command import run
from support.versions import BASE

OWN_BLOCK = "# BEGIN sphinx-compiler-links: each build writes this block anew\n/x /y 301\n"
OWN_BLOCK += "# END sphinx-compiler-links\n"


@pytest.fixture
def two(site):
    return site.version("1.0", "setup").version("2.0", "install", setup="install.html")


def rules(site):
    return [line for line in site.read("_redirects").splitlines() if line[:1] == "/"]


@pytest.mark.parametrize("builder", ["html", "dirhtml"])
@pytest.mark.parametrize("host", web_servers.HOSTS)
def test_every_version_and_alias_answers_with_a_301(project, site, host, builder):
    project.pages("setup").build(builder=builder, out="../site/1.0")
    project.delete("setup.rst").pages("install").moves("setup install")
    project.configure(compiler_links_server_files=[host], html_baseurl=f"{BASE}stable/")
    project.build(builder=builder, out="../site/2.0")
    (site.path / "stable").symlink_to("2.0")
    for cache in site.path.glob("*.doctrees"):
        shutil.rmtree(cache)
    site.finish(None, "--server-files", host)
    ending = "/" if builder == "dirhtml" else ".html"
    served = "" if (host, builder) == ("cloudflare", "html") else ending
    with web_servers.deployed(host, site.path, "docs/") as url:
        for old, new in [
            ("1.0/install", "1.0/setup"),
            ("2.0/setup", "2.0/install"),
            ("stable/setup", "stable/install"),
        ]:
            assert web_servers.ask(f"{url}{old}{ending}?a=1") == (301, f"/docs/{new}{served}?a=1")
        ran = run("verify", url)
    assert ran.status == 0, ran.stdout
    assert "3 old URLs checked in 3 versions (3 redirected by the server)" in ran.stderr


@pytest.mark.parametrize("host", ["netlify", "cloudflare"])
def test_users_rules_from_the_top_and_from_each_version_all_work(two, host):
    own = "# Mine\n/docs/start /docs/2.0/ 302\n\n# The rest\n/docs/* /docs/2.0/home 302\n"
    two.write("_redirects", own)
    for name in ("1.0", "2.0"):
        wide = "/docs/:version/blog https://example.org/blog 302\n"
        exact = f"/docs/{name}/faq /docs/{name}/home 302\n/docs/chat https://example.org/ 302\n"
        two.write(
            f"{name}/_redirects", f"{OWN_BLOCK}{wide}/docs/{name}/api/* /api/{name} 302\n{exact}"
        )
    two.finish(None, "--server-files", host)
    assert len(rules(two)) == len(set(rules(two))) == 10
    with web_servers.deployed(host, two.path, "docs/") as url:
        for path, end in {
            "start": "/docs/2.0/",
            "1.0/faq": "/docs/1.0/home",
            "2.0/faq": "/docs/2.0/home",
            "1.0/api/x": "/api/1.0",
            "2.0/api/x": "/api/2.0",
            "1.0/blog": "https://example.org/blog",
            "other": "/docs/2.0/home",
        }.items():
            assert web_servers.ask(url + path) == (302, end)
        assert web_servers.ask(f"{url}1.0/install")[0] == 301
    two.finish()
    assert two.read("_redirects") == own


def test_blocks_that_were_joined_by_hand_give_way(two):
    two.write("_redirects", f"{OWN_BLOCK}/mine /yours\n{OWN_BLOCK}")
    two.finish()
    assert "/x /y 301" in rules(two)
    two.finish(None, "--server-files", "netlify")
    assert rules(two)[2:] == ["/mine /yours"]


def test_nginx_gets_each_location_once(two):
    own = 'location = /docs/chat { return 302 "/a;{"; } # }\n'
    own += "location = /docs/1.0/install.html {\n  return 410;\n}\n"
    for name in ("1.0", "2.0"):
        two.write(
            f"{name}/redirects.nginx.conf",
            f"# Mine\n{own}rewrite ^/{name}$ / redirect;\nexpires {name[0]}d;",
        )
    two.finish(None, "--server-files", "nginx")
    with web_servers.deployed("nginx", two.path, "docs/") as url:
        assert web_servers.ask(f"{url}chat") == (302, "/a;{")
        assert web_servers.ask(f"{url}1.0/install.html")[0] == 410
    assert two.read("redirects.nginx.conf").count("rewrite") == 2


def test_the_host_s_limit_counts_over_the_whole_and_stable_comes_first(site):
    for name, prefix in (("1.0", "a"), ("stable", "b")):
        site.version(name, *(f"{prefix}/{number}" for number in range(600)))
    site.write("_redirects", "/mine /yours 302\n" + "".join(f"/{n}/* / 302\n" for n in range(101)))
    flags = ["--moves", site.write("moves.txt", "a/* b/*"), "--server-files", "cloudflare"]
    ran = site.versions(*flags, "--format", "json")
    limits = [row["message"] for row in ran.findings if row["code"] == "server_limit"]
    assert (ran.status, len(limits), len(rules(site))) == (1, 2, 1999 + 101)
    assert "and 200 other pages get no server rule" in limits[0]
    assert "you have 101 of your own" in limits[1]
    assert sum(rule.startswith("/docs/stable/") for rule in rules(site)) == 1200


def test_an_excluded_version_keeps_its_rules(two):
    two.write("1.0/_redirects", "/docs/1.0/mine /yours 302\n")
    two.finish(None, "--server-files", "netlify")
    assert two.versions("--server-files", "netlify", "--exclude", "1.0", "--check").status == 0


def test_an_old_version_s_rule_does_not_hide_a_page_of_another(two):
    two.write("1.0/_redirects", "/docs/2.0/home /x 302\n/docs/1.0/home /y 302\n")
    two.finish(None, "--server-files", "cloudflare")
    assert rules(two)[2:] == ["/docs/1.0/home /y 302"]


@pytest.mark.parametrize("host", ["netlify", "cloudflare"])
def test_no_path_has_two_rules(two, host):
    two.write("3.0/_static/documentation_options.js", "BUILDER: 'dirhtml',")
    two.write("3.0/install/index.html", "<title>Install</title>")
    two.finish(None, "--server-files", host)
    sources = [rule.split()[0] for rule in rules(two)]
    assert sources.count("/docs/1.0/install") == 1


def test_on_netlify_no_page_hides_a_folder(site):
    site.version("1.0").write("2.0/_static/documentation_options.js", "BUILDER: 'dirhtml',")
    site.write("2.0/home/index.html", "<title>Home</title>")
    assert "2.0/home.html" not in site.finish(None, "--server-files", "netlify")
    assert "/docs/2.0/home.html /docs/2.0/home/ 301!" in rules(site)


@pytest.mark.parametrize("file", ["_redirects", "1.0/_redirects"])
def test_half_a_block_leaves_the_file_alone(two, file):
    two.write(file, OWN_BLOCK.rpartition("# END")[0])
    ran = two.versions("--server-files", "netlify")
    assert (ran.status, f"{file}:1: the BEGIN comment has lost" in ran.stdout) == (2, True)
    assert (two.path / "_redirects").exists() == (file == "_redirects")


@pytest.mark.parametrize("file", ["_redirects", "1.0/_redirects"])
def test_rules_that_cannot_be_read_are_not_dropped(two, monkeypatch, file):
    two.write(file, "/mine /own 302\n")
    with monkeypatch.context() as patches:
        faults.unreadable(file, patch=patches.setattr)
        ran = two.versions("--server-files", "netlify")
    assert (ran.status, two.read(file)) == (2, "/mine /own 302\n")
    assert f"{file}: permission denied" in ran.stdout.replace("\\", "/")
    two.finish(None, "--server-files", "netlify")
    assert "/mine /own 302" in rules(two)
