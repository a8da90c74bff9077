"""The explorers in real Chromium against a real JupyterLab."""

import re
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from swarmlab.reports import catalogue
from tests.browser import explorer_cells, jupyterlab

EXPLORER = ".swarmlab-explorer"

# Sets window.seen once the element's text matches.
WATCH = """(element, pattern) => {
    window.seen = false;
    window.watcher?.disconnect();
    window.watcher = new MutationObserver(
        () => window.seen ||= new RegExp(pattern).test(element.innerText));
    window.watcher.observe(element, {childList: true, subtree: true, characterData: true});
}"""
PIXELS = """async image => {
    await image.decode();
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""

SLOW_EXPLORER = """
import sys, time
from swarmlab.explorer import Explorer, Player, slider

calls = []
def compute(n):
    if n == 0:
        raise ValueError("<n> cannot be zero")
    calls.append(n)
    time.sleep(500 if n == 39 else 0.4)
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


def pixels(explorer):
    return np.asarray(Image.open(BytesIO(b64decode(explorer.locator("img").evaluate(PIXELS)))))


def settle(lab):
    """Wait until no message between the browser and the kernel has led to another."""
    for _ in range(4):
        lab.page.wait_for_timeout(150)
        lab.wait_until_idle()


@pytest.mark.parametrize("path", catalogue.stories(), ids=lambda path: path.stem)
def test_each_explorer_fits_the_window_and_shows_exactly_its_figure(lab, path):
    count = len(catalogue.tagged(catalogue.read(path), "explorer"))
    assert count >= 1
    rng = np.random.default_rng(int(path.stem[:2]))
    with lab.running(f"try{path.stem[:2]}", explorer_cells(path)):
        shown = {}
        for explorer in lab.widgets(EXPLORER, count):
            settle(lab)
            before = pixels(explorer)
            lab.nudge(explorer)
            assert not np.array_equal(pixels(explorer), before)
            for slider in [*rng.integers(explorer.locator(".noUi-handle").count(), size=3), -1]:
                explorer.locator(".noUi-handle").nth(int(slider)).focus()
                lab.page.keyboard.press(rng.choice(["ArrowLeft", "ArrowRight"]))
                settle(lab)
            shown[explorer.locator("code").inner_text()] = pixels(explorer)
            panel = lab.page.locator(".jp-WindowedPanel-outer").bounding_box()
            assert explorer.bounding_box()["height"] <= panel["height"]
        for call, picture in shown.items():
            lab.run_below(f"{call}.savefig('figure.png')")
            assert np.array_equal(picture, Image.open(lab.folder / "figure.png")), call


def test_reset_wins_over_changes_made_while_it_computes_or_plays(lab):
    with lab.running("reset", [SLOW_EXPLORER.replace("lambda n: 5", "lambda n: 500")]):
        (explorer,) = lab.widgets(EXPLORER, 1)
        for playing in (False, True):
            if playing:
                explorer.locator(".widget-play button").first.click()
            explorer.locator(".noUi-handle").first.focus()
            for _ in range(4):
                lab.page.keyboard.press("ArrowRight", delay=40)
            explorer.get_by_text("Reset").click()
            expect(explorer).to_contain_text("slow.figure(n=1, t=0)", timeout=30_000)
            lab.page.wait_for_timeout(1000)
            settle(lab)
            assert "slow.figure(n=1, t=0)" in explorer.inner_text()
            assert explorer.locator(".widget-readout").all_inner_texts() == ["1", "0"]


def test_an_interrupt_is_shown_in_place_of_the_picture(lab):
    with lab.running("interrupt", [SLOW_EXPLORER.replace('"Size", 1', '"Size", 38')]):
        (explorer,) = lab.widgets(EXPLORER, 1)
        explorer.locator(".noUi-handle").first.focus()
        lab.page.keyboard.press("ArrowRight")
        expect(explorer).to_contain_text("Computing", timeout=30_000)
        lab.command("notebook:interrupt-kernel")
        expect(explorer).to_contain_text("Interrupted", timeout=30_000)
        expect(explorer.locator("img")).to_be_hidden()
        lab.nudge(explorer)
        expect(explorer).to_contain_text("slow.figure(n=40, t=0)")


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

        explorer.evaluate(WATCH, "Computing")
        explorer.get_by_text("Reset").click()
        shows("slow.figure(n=1, t=0)")
        assert lab.page.evaluate("window.seen")
        explorer.locator(".widget-play button").first.click()
        shows("slow.figure(n=1, t=5)")
        lab.page.wait_for_timeout(500)
        explorer.evaluate(WATCH, "t=[0-4]")
        explorer.locator(".widget-play button").first.click()  # at the end, it starts again
        lab.page.wait_for_function("window.seen")
        shows("slow.figure(n=1, t=5)")

        lab.run_below("print(sys.executable, len(calls))")
        python, n_calls = lab.page.locator(".jp-OutputArea-output pre").last.inner_text().split()
        assert python == sys.executable
        assert 3 <= int(n_calls) < 20  # one for each of the 30 presses would be a backlog


def test_a_reopened_notebook_has_the_last_picture_and_no_progress_bar(needs_browser, tmp_path):
    study = "from swarmlab.study import run_study\n_ = run_study(lambda seed: time.sleep(0.04))"
    with ThreadPoolExecutor(1) as thread:  # a thread can drive only one browser at a time
        thread.submit(reopen, tmp_path, study).result()


def reopen(home, study):
    with jupyterlab(home) as lab, lab.running("saved", [SLOW_EXPLORER]):
        lab.page.locator(".jp-Notebook").evaluate(WATCH, "trial/s")
        lab.run_below(study)
        assert lab.page.evaluate("window.seen")
        (explorer,) = lab.widgets(EXPLORER, 1)
        lab.nudge(explorer)
        settle(lab)
        last_seen = pixels(explorer)
        lab.command("docmanager:save")
    with jupyterlab(home) as lab:
        lab.reopen("saved")
        (explorer,) = lab.widgets(EXPLORER, 1)
        assert np.array_equal(pixels(explorer), last_seen)
        assert "slow.figure(n=2, t=0)" in explorer.inner_text()
        outputs = "".join(lab.page.locator(".jp-OutputArea").all_inner_texts())
        assert not re.search("Error|Loading|trial", outputs)
