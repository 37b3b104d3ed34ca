"""Headless Chromium. scripts/bench uses it too."""

from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

DESKTOP, PHONE = (1280, 800), (360, 740)


class Browser:
    def __init__(self, driver):
        self.driver = driver
        self.resize(DESKTOP)

    def resize(self, size):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def open(self, url):
        self.driver.get(url)
        return self

    def find(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="main"):
        return self.driver.execute_script("return [...document.querySelectorAll(arguments[0])].map(each => each.innerText).join('\\n')", selector)

    def wait_for(self, words, selector="main"):
        """The page may be replaced meanwhile."""
        WebDriverWait(self.driver, 60, 0.05, [WebDriverException]).until(lambda _: words in self.text(selector), f"no '{words}' in {selector}")

    def follow(self, link, then):
        self.driver.execute_script("[...document.links].find(link => link.innerText.trim() === arguments[0]).click()", link)
        self.wait_for(then)

    def type(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(80):
            self.type(Keys.TAB)
            if self.driver.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab never reaches {selector}")

    def sign_in(self, token, then):
        self.find("[type=password]")[0].send_keys(token, Keys.ENTER)
        self.wait_for(then)

    def table(self, caption):
        return self.driver.find_element(By.XPATH, f"//table[caption/text()='{caption}']")

    def rows(self, caption):
        return self.driver.execute_script("return [...arguments[0].tBodies[0].rows].map(row => [...row.cells].map(cell => cell.textContent))", self.table(caption))

    def assert_sound(self):
        """At both widths nothing is wider than the window, and no script has failed or asked another site for anything."""
        for size in (PHONE, DESKTOP):
            self.resize(size)
            assert self.driver.execute_script("return document.documentElement.scrollWidth") <= size[0], self.driver.current_url
        assert self.driver.execute_script("return performance.getEntriesByType('resource').every(each => each.name.startsWith(location.origin))")
        assert [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"] == [] and not self.find("img")


@contextmanager
def chromium(folder):
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "no-proxy-server", f"user-data-dir={folder}"):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield Browser(driver)
