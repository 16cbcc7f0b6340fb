from contextlib import ExitStack

import pytest

from browser.browser_pages import chromium, opened
from mtirt.render.html import write_page


@pytest.fixture(scope="module")
def browser():
    with chromium() as app:
        yield app


@pytest.fixture
def show(browser, tmp_path):
    """Write a Page and open it. Any error, dialog or request fails the test."""
    with ExitStack() as stack:

        def write_and_open(page, **options):
            write_page(page, tmp_path / "report.html")
            return stack.enter_context(opened(browser, tmp_path / "report.html", **options))

        yield write_and_open
