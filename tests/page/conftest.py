"""A page in Chromium, as its reader meets it. Any error or request in it fails the test."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

# The canvas keeps no text, so each call that writes on one is recorded since it was last cleared.
RECORDER = """
const context = CanvasRenderingContext2D.prototype;
const { fillText, setTransform } = context;
context.setTransform = function (...values) {
  this.canvas.written = [];
  setTransform.apply(this, values);
};
context.fillText = function (text, x, y, ...rest) {
  const spot = this.getTransform().transformPoint({ x, y });
  const shift = { left: 0.5, center: 0, right: 0 }[this.textAlign] * this.measureText(text).width;
  this.canvas.written?.push([text, spot.x + shift, spot.y]);
  fillText.call(this, text, x, y, ...rest);
};
"""
SETTLED = """async () => {
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
}"""
# Timers fire in order, so this waits out the page's pauses for typing and for its link.
AFTER_PAUSES = """async () => {
  for (const pause of [160, 210]) await new Promise((done) => setTimeout(done, pause));
}"""


class Reader:
    def __init__(self, tab):
        self.tab, self.frame = tab, tab

    @property
    def canvas(self):
        return self.frame.get_by_role("application")

    @property
    def panel(self):
        return self.frame.get_by_role("complementary")

    @property
    def heading(self):
        return self.panel.get_by_role("heading", level=2).text_content()

    @property
    def notes(self):
        return self.frame.locator("footer").text_content()

    def settle(self):
        self.canvas.evaluate(SETTLED)

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def click(self, name):
        self.button(name).click()

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def tab_to(self, control, key="Tab"):
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return
            self.press(key)
        raise AssertionError(f"the keyboard does not reach {control}")

    def field(self, label):
        return self.frame.get_by_role("spinbutton", name=label)

    def items(self, name):
        return self.frame.get_by_role("list", name=name, exact=True).get_by_role("listitem")

    def listed(self, name, part):
        """One part of each item of a list, as "name", "text" or "size"."""
        return self.items(name).locator(f".{part}").all_text_contents()

    @property
    def sizes(self):
        return [int(size.replace(",", "")) for size in self.listed("Clusters", "size")]

    @property
    def readout(self):
        return self.frame.get_by_role("status", name="Selection").locator("bdi").all_text_contents()

    @property
    def tip(self):
        return self.frame.locator(".tip:visible div").all_text_contents()

    @property
    def written(self):
        """Each text on the canvas, with the place of its middle."""
        return {text: (x, y) for text, x, y in self.canvas.evaluate("canvas => canvas.written")}

    def colour_at(self, x, y):
        read = """(canvas, [x, y]) => {
          const copy = new OffscreenCanvas(1, 1).getContext("2d");
          copy.drawImage(canvas, -Math.floor(x), -Math.floor(y));
          return [...copy.getImageData(0, 0, 1, 1).data];
        }"""
        return np.array(self.canvas.evaluate(read, [x, y])[:3]) / 255

    def point_at(self, x, y):
        self.canvas.scroll_into_view_if_needed()
        box = self.canvas.bounding_box()
        self.tab.mouse.move(box["x"] + x, box["y"] + y, steps=3)

    def click_at(self, x, y):
        self.canvas.click(position={"x": x, "y": y})

    def drag(self, start, end):
        self.point_at(*start)
        self.tab.mouse.down()
        self.point_at(*end)
        self.tab.mouse.up()

    def scroll_at(self, x, y, turns):
        self.point_at(x, y)
        for _ in range(abs(turns)):
            self.tab.mouse.wheel(0, np.sign(turns) * 400.0)
            self.settle()

    def search(self, query):
        """Returns what it says of the hits."""
        self.frame.get_by_role("searchbox").fill(query)
        self.tab.evaluate(AFTER_PAUSES)
        return self.frame.get_by_label("Search results").get_by_role("status").text_content()

    def download(self, name):
        """By that button, or by Enter on the one that has the focus."""
        with self.tab.expect_download() as started:
            self.click(name) if name else self.press("Enter")
        self.file_name = started.value.suggested_filename
        return Path(started.value.path()).read_bytes()

    def table(self, name="Download labels"):
        return pd.read_csv(io.BytesIO(self.download(name)))

    def cells(self, name):
        return list(csv.reader(io.StringIO(self.download(name).decode("utf-8-sig"), newline="")))

    def link(self):
        self.tab.evaluate(AFTER_PAUSES)
        return self.tab.evaluate("location.hash")


@pytest.fixture(scope="module")  # as its event loop would be in the way of Dask's
def browser():
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def read(browser, tmp_path):
    """Opens a `Page`, or the text of a file that has pages in frames."""
    faults, tabs = [], []

    def opened(page, link="", width=1200, height=800, **options):
        path = tmp_path / f"page {len(tabs)}.html"
        path.write_text(page, "utf-8") if isinstance(page, str) else page.save(path)
        tabs.append(tab := browser.new_page(viewport={"width": width, "height": height}, **options))
        tab.set_default_timeout(30_000)
        tab.add_init_script(RECORDER)
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("dialog", lambda dialog: faults.append(dialog.message))
        tab.on("request", lambda asked: asked.url == path.as_uri() or faults.append(asked.url))
        tab.goto(path.as_uri() + link)
        reader = Reader(tab)
        if not isinstance(page, str):
            reader.settle()
        return reader

    yield opened
    for tab in tabs:
        tab.close()
    assert faults == []
