"""The HTML report and the daemon's pages, in headless Chromium."""

import pytest
from harness import APP
from inlining_project import FILES
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

HOSTILE = "<img src=x onerror=alert(1)>|*@all*"


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "no-proxy-server", f"user-data-dir={tmp_path}/browser"):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


def test_the_page_works_offline_in_both_schemes_and_by_keyboard(project, daemon, browser, tmp_path):
    calls = "".join(f"sum = remote(sum + {i}); // {HOSTILE}\n" for i in range(9))
    project.write(FILES).edit("main.c", "  return sum == 1;", calls + "  return sum == 1;")
    project.run("--profile", "line.prof", "--label", HOSTILE)
    project.edit("line.prof", "remote:200000\n  0: 100000\n  1: 100000", "remote:2\n  0: 1\n  1: 1")
    project.run("--profile", "line.prof")
    project.pgoloop("compare", 1, 2, "--bench", f"{APP}; echo 5", "--metric", "printed", "--html", tmp_path / "r.html", "--markdown", tmp_path / "r.md")
    assert not set("<*@") & set((tmp_path / "r.md").read_text())

    def find(selector):
        return browser.find_elements(By.CSS_SELECTOR, selector)

    browser.get((tmp_path / "r.html").as_uri())
    assert find("h1")[0].text.startswith("No measurable difference") and HOSTILE in find("p")[0].text and not find("img")
    assert {"Speed against A, with its 95% interval", "Bytes of code", "Code by generation"} <= {caption.text for caption in find("figcaption")}
    colours = []
    for scheme in ("light", "dark"):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        colours.append(find("body")[0].value_of_css_property("background-color"))
    assert colours == ["rgba(255, 255, 255, 1)", "rgba(18, 22, 27, 1)"]

    def tab_to(selector):
        for _ in range(20):
            webdriver.ActionChains(browser).send_keys(Keys.TAB).perform()
            if browser.switch_to.active_element in find(selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".flame div")
    webdriver.ActionChains(browser).send_keys(Keys.DOWN, Keys.RIGHT, Keys.DOWN).perform()
    assert find(".flame + output")[0].text.startswith("local: 40.0% in A, 66.7% in B")
    tab_to("input")
    webdriver.ActionChains(browser).send_keys("REMOTE sum 7)").perform()
    [row] = [row.text for row in find("[aria-label=Inlining] tbody tr:not([hidden])")]
    assert f"remote(sum + 7); // {HOSTILE}" in row
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0 and browser.get_log("browser") == []

    daemon.start("--listen", 0)
    assert daemon.call("GET", "/compare?a=1&b=main.c")[0] == 404
    browser.get(daemon.url.replace("//", f"//me:{daemon.token}@"))
    assert HOSTILE in find("[aria-label=Generations]")[0].text and "succeeded" in find("[aria-label=Jobs]")[0].text
    find("button")[0].send_keys(Keys.ENTER)
    WebDriverWait(browser, 30).until(lambda _: find(".flame"))
    assert find("h1")[0].text.startswith("No measurable difference")
