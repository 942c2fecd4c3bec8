"""Print the size and the speed of some pages in Chromium, as a Markdown table.

    python bench/browser.py              every row
    python bench/browser.py page-tree    only these

A page is usable once its view is on the screen. A zoom or a moved cut is timed from the mouse's
event until the canvas has its pixels and the lists are laid out.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import datasets
import numpy as np
from playwright.sync_api import sync_playwright

import covey

STEPS = 40
STOPWATCH = """() => {
  window.times = [];
  let start;
  for (const type of ["wheel", "pointermove"]) {
    addEventListener(type, () => { start = performance.now(); }, true);
    addEventListener(type, ({ target, buttons }) => {
      if (type !== "wheel" && !buttons) return;
      target.getContext("2d").getImageData(0, 0, 1, 1);
      document.body.getBoundingClientRect();
      times.push(performance.now() - start);
    });
  }
}"""


def tree_page(rows, names=None, **options):
    tree = covey.agglomerate(X := np.ascontiguousarray(rows[:, :20]), "ward", **options)
    tree.names = names
    return lambda: covey.explore(tree, X)


def named_tree():
    names = [text.partition(":")[0] for text in datasets.gloss_texts()[:100_000]]
    return tree_page(datasets.glosses()[:100_000], names)


def chain():
    X = np.cumsum(np.linspace(1, 2, 100_000))[:, None]
    tree = covey.agglomerate(X, "single")
    return lambda: covey.explore(tree, X)


def topics():
    found, texts = covey.taxonomy(datasets.sentences(), metric="cosine"), datasets.sentence_texts()
    return lambda: covey.explore(found, text=texts)


PAGES = {
    "page-tree": named_tree,
    "page-million": lambda: tree_page(datasets.sentences(), recall=0.9),
    "page-chain": chain,
    "page-topics": topics,
}


def timed(tab):
    times = tab.evaluate("times.splice(0)")
    assert len(times) >= STEPS
    return f"{np.median(times):.0f} / {max(times):.0f}"


def zooms_and_cuts(tab):
    """All the way in and out again; and from the root to the leaves."""
    tab.evaluate(STOPWATCH)
    box = tab.get_by_role("application").bounding_box()
    tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for turn in [-100] * STEPS + [100] * STEPS:
        tab.mouse.wheel(0, turn)
        tab.wait_for_timeout(40)
    zooms = timed(tab)
    tab.get_by_role("button", name="Show all").click()
    tab.mouse.move(box["x"] + 5, box["y"] + 8)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 0.24 * box["width"], box["y"] + 8, steps=STEPS)
    tab.mouse.up()
    return zooms, timed(tab)


def measure(name, browser, path):
    make = PAGES[name]()
    start = time.perf_counter()
    make().save(path)
    made, openings = time.perf_counter() - start, []
    for _ in range(3):
        tab = browser.new_page(viewport={"width": 1440, "height": 900})
        start = time.perf_counter()
        tab.goto(path.as_uri())
        tab.get_by_role("application").click(trial=True)
        openings.append(time.perf_counter() - start)
        steps = zooms_and_cuts(tab) if tab.get_by_label("Zoom in").count() else ("", "")
        tab.close()
    return name, f"{made:.2g}", f"{path.stat().st_size / 1e6:.1f}", f"{min(openings):.2f}", *steps


def main():
    print("| row | to make, s | MB | usable, s | zoom, ms | cut, ms |\n" + "| --- " * 6 + "|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or PAGES:
            cells = measure(name, browser, Path(folder) / "page.html")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
