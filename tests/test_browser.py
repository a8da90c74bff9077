"""The explorers in real Chromium against a real JupyterLab."""

import sys

import pytest
from playwright.sync_api import expect

from swarmlab.reports import catalogue
from tests.browser import explorer_cells, jupyterlab

EXPLORER = ".swarmlab-explorer"

SLOW_EXPLORER = """
import sys, time
from swarmlab.explorer import Explorer, Player, slider

calls = []
def compute(n):
    if n == 0:
        raise ValueError("<n> cannot be zero")
    calls.append(n)
    time.sleep(0.4)
    return n

def draw(figure, n, t):
    figure.subplots().plot([0, n, t])

slow = Explorer(compute, draw, {"n": slider("Size", 1, 0, 40)}, {"t": Player("Step", lambda n: 5)})
slow
"""


@pytest.fixture(scope="module")
def lab(needs_browser, tmp_path_factory, foreign_kernel):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", foreign_kernel)
        with jupyterlab(tmp_path_factory.mktemp("lab")) as lab:
            yield lab


@pytest.mark.parametrize("path", catalogue.stories(), ids=lambda path: path.stem)
def test_each_explorer_follows_its_control_and_fits_the_window(lab, path):
    count = len(catalogue.tagged(catalogue.read(path), "explorer"))
    assert count >= 1
    with lab.running(f"try{path.stem[:2]}", explorer_cells(path)):
        for explorer in lab.widgets(EXPLORER, count):
            picture = explorer.locator("img")
            before = picture.screenshot()
            lab.nudge(explorer)
            assert picture.screenshot() != before
            panel = lab.page.locator(".jp-WindowedPanel-outer").bounding_box()
            assert explorer.bounding_box()["height"] <= panel["height"]


def test_busy_sign_fast_drag_error_reset_and_play(lab):
    with lab.running("slow", [SLOW_EXPLORER]):
        (explorer,) = lab.widgets(EXPLORER, 1)

        def shows(text):
            expect(explorer).to_contain_text(text, timeout=30_000)

        explorer.locator(".noUi-handle").first.focus()
        lab.page.keyboard.press("ArrowLeft")
        shows("<n> cannot be zero")
        expect(explorer.locator("img")).to_be_hidden()
        for _ in range(30):
            lab.page.keyboard.press("ArrowRight", delay=25)
        shows("slow.figure(n=30, t=0)")
        expect(explorer.locator("img")).to_be_visible()

        explorer.evaluate(
            """element => new MutationObserver(() => {
                window.wasBusy ||= element.innerText.includes("Computing")
            }).observe(element, {childList: true, subtree: true})"""
        )
        explorer.get_by_text("Reset").click()
        shows("slow.figure(n=1, t=0)")
        assert lab.page.evaluate("window.wasBusy")
        explorer.locator(".widget-play button").first.click()
        shows("slow.figure(n=1, t=5)")

        lab.run_below("print(sys.executable, len(calls))")
        python, n_calls = lab.page.locator(".jp-OutputArea-output pre").last.inner_text().split()
        assert python == sys.executable
        assert 3 <= int(n_calls) < 20  # one for each of the 30 presses would be a backlog
