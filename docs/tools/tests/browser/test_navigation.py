"""The side bar, the listings and the search work from a folder, and under a server's sub-path."""

import re
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from bench.results import ROOT
from docs.tools.tests.browser.session import PHONE, SCREENSHOTS, SITE, SiteTest

# Each query's first hit is in this chapter, and is this section.
TAUGHT = {
    "bank conflicts": ("03", "What an access to shared memory costs"),
    "coalescing": ("02", "The idea"),
    "wave quantisation": ("07", "The idea"),
    "tail effect": ("07", "The idea"),
    "split-K": ("14", "Step 3: split-K"),
    "splitk": ("14", "Step 3: split-K"),
    "CTA": ("00", "Threads, blocks and warps"),
    "rasterization": ("13", "Step 2: the order of the tiles"),
    "mbarrier": ("11", "The mbarrier"),
    "setmaxnreg": ("12", "The code"),
    "WGMMA": ("11", "Step 2: wgmma"),
    "m16n8k16": ("09", "Two instructions in PTX"),
}
# This returns the glossary's names whose first hit is not a section of their lesson.
MISSED = """() => searchIndex.terms.flatMap(({names, lesson}) => names.filter((name) => {
  const {href, text} = hitsFor(searchIndex, name)[0].entry;
  return !href.startsWith(lesson) || !text;
}))"""


class FromAFolder(SiteTest):
    def search(self, query):
        self.page.locator("#query").fill(query)
        self.page.locator("#found").wait_for()
        return self.page.locator("#found a")

    def test_a_term_finds_the_section_that_teaches_it_and_names_its_chapter(self):
        self.open("index")
        for query, (chapter, section) in TAUGHT.items():
            first = self.search(query).first
            self.assertEqual(first.locator("b").text_content(), section, query)
            self.assertRegex(first.locator("small").text_content(), f"^Chapter {chapter}: .")
        self.assertEqual(self.page.evaluate(MISSED), [])
        rows = (ROOT / "docs/glossary.md").read_text(encoding="utf-8").count("\n| **")
        self.assertEqual(self.page.evaluate("searchIndex.terms.length"), rows)
        self.assertIn("common/tile/tile_order.hpp", self.search("tile_corner").first.text_content())
        self.assertRegex(self.search("gemv_kernel").first.text_content(), "Chapter 14: .*gemv.cu")
        for query in ("<img src=zzz>", "(", "\\", "z" * 5000):
            self.assertEqual(self.search(query).count(), 0)
            self.assertEqual(self.page.locator("#found").text_content(), "Nothing was found.")
        self.look(PHONE, "dark")
        self.search("bank conflict")
        self.assert_no_sideways_scroll()
        self.page.screenshot(path=SCREENSHOTS / "search-360-dark.png")

    def test_a_listing_is_copied_exactly_and_its_names_lead_to_their_definitions(self):
        self.open("chapter-02-coalescing")
        lesson = (ROOT / "chapters/02_coalescing/README.md").read_text(encoding="utf-8")
        listing = self.page.locator(".code:has(.origin)").first
        listing.get_by_role("button", name="Copy").press("Enter")
        listing.get_by_text("Copied").wait_for()
        copied = self.page.evaluate("navigator.clipboard.readText()")
        self.assertEqual(copied, re.search(r"(?s)listing .*?```cpp\n(.*?)```", lesson)[1])
        self.page.screenshot(path=SCREENSHOTS / "listing-1280-light.png")
        listing.get_by_role("link", name="tile_corner").press("Enter")
        line = self.page.locator(".line:has(> :target)").text_content()
        self.assertIn("Position tile_corner(", line)

    def test_on_a_phone_the_menu_opens_and_the_theme_switches_by_keyboard(self):
        self.look(PHONE, "light")
        self.open("docs-getting-started")
        self.assert_no_sideways_scroll()
        self.assertFalse(self.page.locator("#pages").is_visible())
        for key in ("Tab", "Tab", "Enter", "Tab", "Tab", "Tab", "Enter"):
            self.page.keyboard.press(key)
        self.assertEqual(self.page.locator("html.dark-mode").count(), 1)
        self.page.screenshot(path=SCREENSHOTS / "menu-360-dark.png")
        for key in ("Space", "Tab"):
            self.page.keyboard.press(key)
        self.assertEqual(self.page.locator("html.light-mode").count(), 1)
        self.assertEqual(self.page.locator("#pages :focus").text_content(), "Getting started")
        self.assertIn("03 Reuse a tile", self.page.locator("#pages a").all_text_contents())


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        """The requests are checked, and need no log."""


class UnderASubPath(SiteTest):
    offline = False

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE.parent))
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        cls.addClassCleanup(server.server_close)
        cls.addClassCleanup(server.shutdown)
        cls.base = f"http://127.0.0.1:{server.server_port}/{SITE.name}/"

    def test_a_search_by_keyboard_leads_to_a_working_figure(self):
        self.page.goto(self.base)
        self.page.keyboard.type("/bank conflict")
        self.page.locator("#found").wait_for()
        for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
            self.page.keyboard.press(key)
        self.page.wait_for_url("**/chapter-03-shared-memory.html#what-an-access-*")
        self.assertEqual(self.page.locator(".interactive dd").first.text_content(), "32")
        self.assertEqual(self.page.locator("[aria-current]").text_content(), "03 Reuse a tile")
        field = self.page.locator(".interactive [type=text]")
        field.press_sequentially("/")
        self.assertIn("/", field.input_value())
