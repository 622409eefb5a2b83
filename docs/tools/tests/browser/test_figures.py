"""Each interactive figure, worked by keyboard as its lesson suggests, gives the lesson's counts."""

from docs.tools.tests.browser.session import DESKTOP, PHONE, SCREENSHOTS, SITE, SiteTest, browser
from docs.tools.theme import DARK, PAPER

BAD_NUMBERS = ("", "-1", "1.5", "1e99", "9" * 400, "many", "<img src=x>")
# This gives the focused control's label. A field's comes after its type, such as "range".
FOCUSED = """() => {
  const one = document.activeElement;
  const label = one.ariaLabel ?? (one.labels?.[0] ?? one).textContent;
  return one instanceof HTMLInputElement ? `${one.type} ${label}` : label;
}"""


class Figures(SiteTest):
    def start(self, page, name):
        self.open(page)
        self.name = name
        self.figure = self.page.locator(f'.interactive[data-interactive="{name}"]')

    def tab_to(self, label):
        """Reaches a control from the figure's first, with the Tab key alone."""
        self.figure.locator("input, select").first.focus()
        for _ in range(16):
            if self.page.evaluate(FOCUSED).startswith(label):
                return
            self.page.keyboard.press("Tab")
        self.fail(f"the Tab key does not reach {label}")

    def press(self, label, *keys):
        self.tab_to(label)
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, label, text):
        self.press(f"text {label}", "Control+a", "Delete")
        self.page.keyboard.insert_text(text)

    def shows(self, *counts):
        self.assertEqual(
            self.figure.locator("dd").all_text_contents()[: len(counts)], [*map(str, counts)]
        )

    def says(self, words):
        self.assertIn(words, self.figure.get_by_role("status").text_content())

    def refuses(self, label, texts, message):
        self.tab_to(f"text {label}")
        for text in texts:
            self.page.locator(":focus").fill(text)
            self.says(message)
            self.assertEqual(self.figure.locator("dd, .picture *, .result img").count(), 0, text)

    def check_looks(self):
        """The figure has each theme's colours and fits each screen. The screenshots are kept."""
        for screen, theme in (
            (DESKTOP, "light"),
            (DESKTOP, "dark"),
            (PHONE, "dark"),
            (PHONE, "light"),
        ):
            self.look(screen, theme)
            paper = tuple(bytes.fromhex((PAPER if theme == "light" else DARK[PAPER])[1:]))
            colour = self.figure.evaluate("figure => getComputedStyle(figure).backgroundColor")
            self.assertEqual(colour, f"rgb{paper}")
            self.assert_no_sideways_scroll()
            self.assertEqual(self.figure.evaluate("one => one.scrollWidth - one.clientWidth"), 0)
            path = SCREENSHOTS / f"{self.name}-{screen['width']}-{theme}.png"
            self.figure.screenshot(path=path, style="#bar { visibility: hidden; }")

    def test_sectors(self):
        self.start("chapter-02-coalescing", "02-sectors")
        self.shows(4, 1, "100%")
        self.press("Chapter 01's A", "Enter")
        self.shows(32, 32, "13%")
        self.press("Chapter 02's A", "Space")
        self.shows(1, 1)
        self.refuses("Stride", BAD_NUMBERS, "Stride must be a whole number from 0 to 65536.")
        self.enter("Stride", "1")
        self.press("range Offset", "ArrowRight")
        self.shows(5, 2, "80%")
        self.press("range Stride", "ArrowRight", "ArrowRight")
        self.shows(12, 3, "33%")
        self.assertEqual(self.figure.locator(".outlined").count(), 12)
        self.check_looks()

    def test_banks(self):
        self.start("chapter-03-shared-memory", "03-banks")
        self.shows(32, 31, "4,096")
        self.press("range Padding", "ArrowRight")
        self.shows(1, 0, "4,224")
        self.press("Each lane reads", "End")
        self.says("the padding must be a multiple of 4 floats")
        self.press("A broadcast", "Enter")
        self.shows(1, 0)
        self.press("Each lane reads", "End")
        self.shows(2, 0)
        self.says("2 groups of 16")
        self.press("A column", "Enter")
        self.press("Swizzle", "ArrowDown")
        self.shows(1, 0, "4,096")
        self.press("Swizzle", "ArrowUp")
        self.enter("Padding", "4")
        self.shows(4, 3)
        self.assertEqual(self.figure.locator(".red").count(), 24)
        self.check_looks()

    def test_swizzle(self):
        self.start("chapter-09-swizzling", "09-swizzle")
        self.shows(8, 7, "1,024")
        self.press("The tile is", "ArrowDown")
        self.shows(1, 0, "1,152")
        self.press("The tile is", "ArrowDown")
        self.press("range Column", "End")
        self.shows(1, 0, "1,024")
        wanted = self.figure.locator(".tall .green").all_text_contents()
        self.assertEqual(wanted, [f"{row},7" for row in range(8)])
        self.check_looks()

    def test_fragments(self):
        self.start("chapter-09-swizzling", "09-fragments")
        self.press("range Lane", "End")
        self.press("Follow", "End")
        self.shows(15, 7, 15)
        self.says("A's row 15, which lanes 28 to 31 hold")
        own = [self.figure.locator(colour).count() for colour in (".blue", ".orange", ".green")]
        self.assertEqual(own, [8, 4, 4])
        self.figure.locator(".acc .cells > div").nth(8 * 9 + 4).tap()
        self.says("Lane 6's acc[2]")
        self.check_looks()

    def test_pipeline(self):
        self.start("chapter-12-warp-specialization", "12-ring")
        self.press("Mistake", "End")
        for actor in ("Producer", "TMA", "Consumer 0", "Consumer 1"):
            self.press(actor, *["Enter"] * 4)
        self.shows(4, 4, "hangs")
        self.press("Undo", "Enter")
        self.shows(4, 3, "running")
        self.press("Mistake", "Home")
        self.press("Producer", *["Enter"] * 5)
        self.says("Producer cannot go on: it waits on empty[0], parity 0.")
        for actor in ("TMA", "Consumer 0", "Consumer 1"):
            self.press(actor, "Enter", "Enter")
        self.press("Producer", "Enter")
        self.says("starts to load tile 4")
        self.check_looks()

    def test_waves(self):
        self.start("chapter-07-autotuning", "07-waves")
        self.shows(64, 1, "48%")
        for cube in ("4096×4096×4096", "4096x4096X4096", " 4096 * 4096  4096 ", "4096³"):
            self.enter("Shape", cube)
            self.shows("1,024", 8, "97%")
        sizes = ("0", "-1", "1e99", "2147483648", "<b>")
        self.refuses("Shape", [f"1x{size}x1" for size in sizes], "N must be a whole number from 1")
        self.refuses("Shape", ("", "text", "1x2", "1,024x64", "1x2x3x4"), "Type the shape as M×N×K")
        self.enter("Shape", "1536×1408×1024")
        self.shows(132, 1, "100%")
        self.refuses("SMs", ("0", *BAD_NUMBERS), "SMs must be a whole number from 1")
        self.enter("SMs", "132")
        self.enter("Shape", "1537×1408×1024")
        self.shows(143, 2, "50%")
        self.check_looks()

    def test_quantization(self):
        self.start("chapter-23-tile-scheduling", "23-quantization")
        self.enter("Shape", "2147483647")
        self.shows(f"{2**47:,}")
        self.page.set_viewport_size(PHONE)
        self.assert_no_sideways_scroll()
        self.press("256×1024×16384", "Enter")
        self.shows(8, 1, "6%", "150 µs")
        self.press("5632×384×4096", "Enter")
        self.shows(88, 1, "50%", "37.4 µs")
        self.check_looks()

    def test_occupancy(self):
        self.start("docs-bottleneck", "bottleneck-occupancy")
        self.shows(2, 64, "100%")
        self.press("range Registers", "ArrowRight")
        self.shows(1, 32, "50%")
        self.press("range Registers", "End")
        self.says("the launch fails")
        self.refuses("Threads", ("0", "1025"), "Threads must be a whole number from 1 to 1024.")
        self.press("Chapter 04", "Enter")
        self.shows(2, 16, "25%")
        self.says("The limit is set by registers.")
        self.check_looks()

    def test_without_javascript_the_still_picture_stays(self):
        with browser().new_context(java_script_enabled=False, offline=True) as context:
            page = context.new_page()
            page.goto((SITE / "chapter-02-coalescing.html").as_uri())
            self.assertGreater(page.locator("figure img").bounding_box()["height"], 300)
            self.assertEqual(page.locator("figure input").count(), 0)
