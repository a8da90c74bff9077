"""The pages in real Chromium, offline: on a phone, on paper, and at play."""

import re
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest

from swarmlab.reports import catalogue, pages
from swarmlab.reports.execute import Run, execute
from swarmlab.resources import FIGURES
from tests.browser import chromium_page

# The elements that reach past the page, or hold more than they show.
CUT_OFF = """() => [...document.querySelectorAll("html, body, body *:not(svg *)")]
.filter(element => {
    const width = document.documentElement.clientWidth;
    return element.getBoundingClientRect().right > width + 1
        || element.clientWidth && element.scrollWidth > element.clientWidth + 1
}).map(element => element.outerHTML.slice(0, 200))"""
A4_WITHIN_MARGINS = 680


@pytest.fixture(scope="module")
def page(needs_browser, site):  # notebooks cannot run beside the browser's event loop
    with chromium_page(offline=True) as page:
        yield page


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The pages of the committed notebooks. The one with a recall has run up to its explorer."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(FIGURES, folder / "figures")
    (folder / "notebooks").mkdir()
    runs = {path.stem: Run(path.stem, catalogue.read(path), {}) for path in catalogue.everything()}
    short = nbformat.NotebookNode(runs["04_boolean_factors"].notebook)
    short.cells = catalogue.tagged(short, "parameters", "setup", "explorer")
    execute([Run("recall", short, {}, frames=5)], jobs=1, timeout=600)
    for name, run in runs.items():
        pages.write_notebook(folder / f"notebooks/{name}.ipynb", run.notebook, siblings=True)
    pages.write_gallery(folder, [runs[path.stem] for path in catalogue.stories()])

    wide = pd.DataFrame(np.full((3, 17), 1234.5678)).add_prefix("measurement_")
    wide["path"] = "x" * 300
    table = nbformat.v4.new_output("display_data", {"text/html": wide.to_html()})
    cells = [nbformat.v4.new_markdown_cell("# Wide"), nbformat.v4.new_code_cell(outputs=[table])]
    pages.write_notebook(folder / "notebooks/wide.ipynb", nbformat.v4.new_notebook(cells=cells))
    return folder


@pytest.mark.parametrize(
    ("medium", "width"), [("screen", 375), ("screen", 1366), ("print", A4_WITHIN_MARGINS)]
)
def test_nothing_is_cut_off(page, site, medium, width):
    page.emulate_media(media=medium)
    page.set_viewport_size({"width": width, "height": 800})
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('#code').forEach(box => box.checked = true)")
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate(CUT_OFF) == [], path.name


def test_pictures_have_text_and_no_page_asks_for_a_kernel(page, site):
    page.emulate_media(media="screen")
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(i => i.naturalWidth && i.alt.length > 9)")
        text = page.inner_text("body")
        assert not re.search(r"(?i:press play)|Run this|Run All", text), path.name


def test_a_claim_leads_to_its_place_and_back_and_a_figure_opens_larger(page, site):
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1366, "height": 800})
    page.goto((site / "index.html").as_uri())
    assert "56.2" in page.locator(".gallery table").inner_text()
    for link in page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))"):
        name, _, anchor = link.partition("#")
        assert not anchor or f'id="{anchor}"' in (site / (name or "index.html")).read_text(), link

    claim = page.locator("tr[id^=claim] a").first
    words = claim.inner_text()
    claim.click()
    page.wait_for_url("**/notebooks/**")
    page.locator("tr:target a").click()
    page.wait_for_url("**/index.html*")
    assert words in page.locator("tr:target").inner_text()

    picture = page.locator("figure:not(.film) img").first
    small = picture.bounding_box()["width"]
    picture.click()
    assert picture.bounding_box()["width"] > 2 * small


@pytest.mark.parametrize("name", ["index.html", "notebooks/04_boolean_factors.html"])
def test_a_recall_plays_and_scrubs_without_a_kernel(page, site, name):
    page.emulate_media(media="screen")
    page.goto((site / name).as_uri())
    film = page.locator(".film")
    first = film.locator("img").get_attribute("src")
    film.get_by_text("Play").click()
    page.wait_for_function("() => document.querySelector('.film [type=range]').value === '4'")
    assert film.locator("img").get_attribute("src") != first
    film.locator("[type=range]").fill("0")
    assert film.locator("img").get_attribute("src") == first
    assert "swarmlab.film" not in (site / "notebooks/04_boolean_factors.ipynb").read_text()
