"""For scripts/bench: opens each page that is named, prints how long that took, and saves screenshots.

    page_times.py FOLDER NAME=URL...        The daemon's token is in $PGOLOOP_TOKEN.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from browser_harness import DESKTOP, PHONE, chromium


def main(folder, *pages):
    seconds = {}
    with tempfile.TemporaryDirectory() as own, chromium(own) as browser:
        browser.driver.execute_cdp_cmd("Network.enable", {})
        browser.driver.execute_cdp_cmd("Network.setExtraHTTPHeaders", {"headers": {"Authorization": f"Bearer {os.environ['PGOLOOP_TOKEN']}"}})
        for name, url in (page.split("=", 1) for page in pages):
            start = time.monotonic()
            browser.open(url).resize(DESKTOP)
            seconds[name] = time.monotonic() - start
            while browser.find("[data-load]") and time.monotonic() - start < 120:
                time.sleep(0.1)
            browser.assert_sound()
            for width, _ in (DESKTOP, PHONE):
                height = 0
                for _ in range(2):
                    browser.resize((width, height or 800))
                    height = min(browser.driver.execute_script("return document.documentElement.scrollHeight"), 5000)
                browser.driver.save_screenshot(str(Path(folder, f"{name}-{width}.png")))
            browser.resize(DESKTOP)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
