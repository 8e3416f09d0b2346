"""Reports as a browser shows them."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.reports import KINDS

import leastwise as lw


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a file on a phone, and require that nothing goes wrong."""

    def load(path):
        page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or faults.append(sent.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        return page

    yield load
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_report_loads_cleanly(kind, lang, command, tmp_path, visit):
    status, _, errors = command(*KINDS[kind], "--lang", lang, "--report", tmp_path / "out.html")
    assert (status, errors) == (0, "")
    page = visit(tmp_path / "out.html")
    assert page.locator("figure svg").count() >= 2
    assert page.locator("h1").inner_text().isascii() == (lang == "en")


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "$x_1$", "a&amp;b", "温度℃"])
def test_a_column_appears_as_typed(name, tmp_path, visit, rng):
    lw.linear("y ~ .", {name: rng.normal(size=20), "y": rng.normal(size=20)}).report(tmp_path / "out.html")
    page = visit(tmp_path / "out.html")
    assert name in page.locator("td").all_inner_texts()
    assert name in page.locator("figure.main text").all_text_contents()
