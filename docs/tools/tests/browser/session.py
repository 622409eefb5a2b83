"""The one browser that these tests share. `./run docs --check` names it and the built site."""

import atexit
import os
import unittest
from functools import cache
from pathlib import Path

SITE = Path(os.environ.get("LADDER_SITE", "")).resolve()
SCREENSHOTS = SITE.with_name("screenshots")
DESKTOP, PHONE = {"width": 1280, "height": 1000}, {"width": 360, "height": 740}


@cache
def browser():
    from playwright.sync_api import sync_playwright

    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(executable_path=os.environ["CHROMIUM"])


@unittest.skipUnless("LADDER_SITE" in os.environ, "needs a browser; ./run docs --check has one")
class SiteTest(unittest.TestCase):
    """Each test fails if a page logs an error, or asks for anything outside the site."""

    base = f"{SITE.as_uri()}/"
    offline = True

    @classmethod
    def setUpClass(cls):
        context = browser().new_context(
            offline=cls.offline, has_touch=True, permissions=["clipboard-read", "clipboard-write"]
        )
        cls.addClassCleanup(context.close)
        context.set_default_timeout(20_000)
        cls.page = context.new_page()
        cls.problems, cls.requests = [], []
        cls.page.on("pageerror", lambda error: cls.problems.append(error.stack))
        cls.page.on("console", lambda line: line.type == "error" and cls.problems.append(line.text))
        cls.page.on("request", lambda request: cls.requests.append(request.url))

    def setUp(self):
        self.look(DESKTOP, "light")

    def tearDown(self):
        outside = [url for url in self.requests if not url.startswith((self.base, "data:"))]
        found = self.problems + outside
        self.problems.clear()
        self.requests.clear()
        self.assertEqual(found, [])

    def open(self, name):
        self.page.goto(f"{self.base}{name}.html")

    def look(self, screen, theme):
        self.page.set_viewport_size(screen)
        self.page.emulate_media(color_scheme=theme)
        other = "dark" if theme == "light" else "light"
        self.page.wait_for_function(f"!document.querySelector('html.{other}-mode')")

    def assert_no_sideways_scroll(self):
        overhang = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
        self.assertEqual(self.page.evaluate(overhang), 0, self.page.url)
