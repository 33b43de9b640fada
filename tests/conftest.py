import os
import re
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from support import programs, servers, system
from support.project import Project
from support.repository import Repository, rst

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Sphinx colours its log under CI, hosts name a base URL or a workspace, a git hook names its own
# repository, and a proxy would take requests for loopback.
CALLERS_VARIABLES = re.compile(
    r"CI|.*COLOU?R.*|READTHEDOCS.*|GITHUB_.*|GIT_(DIR|WORK_TREE|INDEX_FILE)|(?i:.*_proxy)"
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_property = is_hypothesis_test(item.function)
        if is_property or {"project", "browser", "verify", "repo"}.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with system.skipping_without_symlinks():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with system.skipping_without_symlinks():
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def _same_environment_everywhere():
    """A test that needs one of these variables sets it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(CALLERS_VARIABLES.fullmatch, list(os.environ)):
            patch.delenv(name)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def repo(tmp_path):
    """Its first commit has `docs/index.rst`."""
    return Repository(tmp_path / "repo").commit({"index.rst": rst("Home")})


@pytest.fixture
def serve():
    """`serve(folder)` gives the base URL of a loopback server that lasts for the test."""
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(servers.serving(folder))


@pytest.fixture(scope="session")
def browser():
    programs.skip_without_servers()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = programs.find("chromium", "chromium-browser", "google-chrome")
        path = path or playwright.chromium.executable_path
        if not os.path.exists(path):
            programs.missing("no Chromium found; install it, or run `playwright install chromium`")
        # Only loopback resolves, so no test can reach the network.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        chromium = playwright.chromium.launch(
            executable_path=path, args=[offline, "--disable-quic"]
        )
        yield chromium
        chromium.close()


@pytest.fixture
def tab(browser):
    """A Playwright page."""
    context = browser.new_context()
    yield context.new_page()
    context.close()


@pytest.fixture
def arrives(tab):
    """`arrives(start, end)` fails unless a visitor to the one URL comes to rest at the other."""
    from playwright.sync_api import expect

    def check(start, end):
        tab.goto("about:blank")
        tab.goto(start, wait_until="commit")
        expect(tab).to_have_url(end, timeout=20_000)
        tab.wait_for_load_state()
        assert tab.url == end

    return check
