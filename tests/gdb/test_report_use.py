"""The web report, as someone goes about in it."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.cases import DATA, find_case
from support.product import cycleprof


def write(folder, run, *options):
    path = folder / "it.html"
    done = cycleprof("report", run.elf, run.trace, "-o", path, "-d", DATA / "programs", *options)
    assert done.returncode == 0, done.stderr
    return path


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return write(tmp_path_factory.mktemp("report"), find_case("foo"))


def leave_and_come_back(browser, selector):
    before = browser.texts(selector)
    browser.follow("Run", "nav a")
    browser.driver.back()
    browser.wait_for(selector, before[0])
    assert browser.texts(selector) == before


def test_back_keeps_an_order_a_zoom_and_an_opened_line(browser, page):
    browser.open(page, "code")
    unsorted = browser.texts("tbody tr")
    browser.all("thead th button")[-1].click()
    assert browser.texts("tbody tr") != unsorted
    leave_and_come_back(browser, "tbody tr")

    browser.open(page, "flame")
    browser.find(".flame > *", "sum_by_column").send_keys(Keys.ENTER)
    assert browser.driver.switch_to.active_element.text == "sum_by_column"
    assert "sum_by_row" not in browser.texts(".flame > *")
    leave_and_come_back(browser, ".flame > *")

    browser.open(page, "source")
    line = next(it for it in browser.all(".listing tr") if "sum += data[row][column]" in it.text)
    was_open = browser.texts("tr.open")
    browser.driver.execute_script("arguments[0].click()", line)
    assert browser.texts("tr.open") != was_open
    leave_and_come_back(browser, "tr.open")


def test_a_reload_keeps_the_theme(browser, page):
    browser.open(page)
    before = browser.styles("body", "color")
    browser.all("header button")[0].click()
    chosen = browser.styles("body", "color")
    browser.driver.refresh()
    reloaded = browser.styles("body", "color")
    browser.driver.execute_script("localStorage.clear()")
    assert reloaded == chosen != before


@pytest.mark.parametrize("address", ["nowhere", "function?id=999", "object?id=x", "source?file=9"])
def test_an_unknown_page_says_so(browser, page, address):
    browser.open(page, address)
    assert browser.texts("main h1") == ["This report has no such page"]


@pytest.mark.multiarch
def test_filters(browser, page):
    def filtered(text):
        browser.open(page, "code?by=insns")
        browser.all("input[type=search]")[0].send_keys(text)
        return browser.texts("tbody tr")

    assert filtered("0x10240") == filtered("10240") != []
    assert filtered("zzz") == [] and 'No row has "zzz"' in browser.texts("main")[0]


def test_enter_on_a_tab_keeps_the_focus(browser, page):
    browser.open(page)
    browser.find("nav a", "Objects").send_keys(Keys.ENTER)
    browser.wait_for("nav a[aria-current]", "Objects")
    assert browser.driver.switch_to.active_element.text == "Objects"


@pytest.mark.parametrize("width", [420, 700])
def test_a_narrow_screen_shows_all(browser, page, width):
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.open(page, "source")
    beyond = browser.driver.execute_script(
        """return [...document.querySelectorAll('nav a, h1, h2, td.source')]
            .filter(it => it.getBoundingClientRect().right > innerWidth
                || it.scrollWidth > it.clientWidth + 1)
            .map(it => it.innerText)"""
    )
    shown = browser.texts("td.source")
    browser.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert beyond == [] and len(shown) > 50


def test_threads_and_what_they_share(browser, case, tmp_path):
    sharing = case("sharing-aarch64")
    browser.open(write(tmp_path, sharing))
    browser.follow("counters")
    assert browser.texts("main h1")[0].startswith("counters")
    browser.follow("Run", "nav a")
    assert all(it in browser.texts("main")[0] for it in ("90.5%", "9.5%"))
    browser.open(write(tmp_path, sharing, "--thread", "1"))
    assert "only thread 1" in browser.texts("main")[0]
