import os

import pytest

from sphinx_compiler_links.cli.html_report import write_html_report
from sphinx_compiler_links.findings import InputError
from sphinx_compiler_links.report.html import Report, Row, Side, Totals
from support.checking import links, refresh, write_site
from support.command import run

ROWS = [
    Row("lost", Side("setup", "Getting started"), Side("guide/setup", "Setting up"), True),
    Row("lost", Side("faq", "Questions"), Side("index", "Home"), False),
    Row("lost", Side("guide#proxy")),
    Row("redirected", Side("v4"), Side("upgrade#to-4", "Upgrading")),
]
REPORT = Report("Lost URLs", "old and new", Totals(6000, 3000, 1000), ROWS)


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report, and fails if it requests anything else or logs an error."""
    path, events = tmp_path / "report.html", []
    tab.on("request", lambda request: events.append(request.url))
    tab.on("console", lambda message: events.append(message.text))
    tab.on("pageerror", lambda error: events.append(str(error)))

    def open_report(report):
        write_html_report(str(path), report)
        tab.goto(path.as_uri())

    yield open_report
    assert events == [path.as_uri()]


def old_names(tab):
    return tab.locator("tbody tr:not([hidden]) td:nth-child(2) code").all_inner_texts()


def test_totals_and_chart_show_the_shares(tab, show):
    show(REPORT)
    assert tab.locator("#totals dd").all_inner_texts() == ["6,000 60%", "3,000 30%", "1,000 10%"]
    widths = [bar.bounding_box()["width"] for bar in tab.locator("#chart span").all()]
    assert [round(10 * width / sum(widths)) for width in widths] == [6, 3, 1]


def test_one_loss_among_many_is_not_rounded_away(tab, show):
    show(Report("Lost URLs", "site", Totals(1_000_000, 0, 1), ROWS[:1]))
    assert tab.locator("#totals dd").all_inner_texts() == ["1,000,000 >99.9%", "0 0%", "1 <0.1%"]
    assert tab.locator("#chart .lost").bounding_box()["width"] >= 4


def test_old_and_new_stand_side_by_side(tab, show):
    show(REPORT)
    cells = tab.locator("tbody tr").first.locator("td")
    assert cells.all_inner_texts() == [
        "lost, confident",
        "setup\nGetting started",
        "guide/setup\nSetting up",
    ]
    old, new = cells.nth(1).bounding_box(), cells.nth(2).bounding_box()
    assert old["y"] == new["y"]
    assert old["x"] < new["x"]


def test_rows_are_filtered_by_words_and_by_status(tab, show):
    show(REPORT)
    tab.fill("#words", "GUIDE")
    assert old_names(tab) == ["setup", "guide#proxy"]
    tab.fill("#words", "started guide")
    assert old_names(tab) == ["setup"]
    tab.select_option("#kind", "lost, unsure")
    assert (old_names(tab), tab.inner_text("#shown")) == ([], "0 of 4")
    tab.fill("#words", "")
    assert old_names(tab) == ["faq"]


def test_a_long_table_comes_in_parts_and_is_searched_whole(tab, show):
    rows = [Row("lost", Side(f"page-{number}")) for number in range(700)]
    show(Report("Lost URLs", "site", Totals(0, 0, 700), rows))
    assert len(old_names(tab)) == 500
    tab.fill("#words", "page-699")
    assert old_names(tab) == ["page-699"]
    tab.fill("#words", "")
    tab.click("#more")
    assert len(old_names(tab)) == 700
    assert tab.is_hidden("#more")


def test_every_row_shows_without_scripts(browser, tmp_path):
    rows = [Row("lost", Side(f"page-{number}")) for number in range(501)]
    write_html_report(str(tmp_path / "r.html"), Report("Lost", "site", Totals(0, 0, 501), rows))
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto((tmp_path / "r.html").as_uri())
        assert tab.locator("tbody tr").last.is_visible()


def test_an_empty_report_says_so(tab, show):
    show(Report("Lost URLs", "site", Totals(0, 0, 0), []))
    assert tab.inner_text("#nothing") == "Nothing to report."


def test_words_from_the_site_stay_text(tab, show):
    text = "</title></script>\"'><img src=x><a href=x>{{ 1 + 1 }} &amp; größe日本"
    side = Side(text, text)
    show(Report(text, text, Totals(1, 1, 1), [Row(text, side, side, None, [text])], [text]))
    assert tab.locator("img, a").count() == 0
    assert tab.title() == f"{text}: {text}"
    assert tab.locator("td code, td .title, .details, .note").all_inner_texts() == [text] * 6


def test_check_writes_its_findings(tab, tmp_path):
    index = "<title>A &lt;b&gt; home</title>" + links("index.html", "old.html", "gone.html")
    files = {"index.html": index, "a.html": links("gone.html#x"), "old.html": refresh("./")}
    write_site(tmp_path / "site", files)
    ran = run("check", "site", "--html", "out/report.html", "--format", "json", cwd=tmp_path)
    assert (ran.status, len(ran.findings)) == (1, 3)
    tab.goto((tmp_path / "out/report.html").as_uri())
    assert tab.locator("#totals b").all_inner_texts() == ["1", "1", "1"]
    assert old_names(tab) == ["gone.html", "old.html"]
    assert tab.locator(".title").all_inner_texts() == ["A <b> home"]
    assert f"site{os.sep}index.html:3" in tab.inner_text(".details")


def test_a_report_replaces_an_earlier_one_and_nothing_else(tmp_path):
    report, page = tmp_path / "report.html", tmp_path / "index.html"
    write_html_report(str(report), REPORT)
    write_html_report(str(report), Report("Second", "site", Totals(1, 0, 0), []))
    assert "Second" in report.read_text(encoding="utf-8")
    page.write_text("<p>Mine")
    with pytest.raises(InputError, match="is no earlier report"):
        write_html_report(str(page), REPORT)
    assert page.read_text() == "<p>Mine"


@pytest.mark.parametrize("name", ["site", "new/", "site/index.html/report.html"])
def test_a_file_that_cannot_be_written_is_one_clear_error(tmp_path, name):
    write_site(tmp_path, {"site/index.html": ""})
    ran = run("check", "site", "--html", name, "--format", "json", cwd=tmp_path)
    assert ran.status == 2
    assert [finding["code"] for finding in ran.findings] == ["invalid"]
    assert f"cannot write {name}" in ran.stderr
