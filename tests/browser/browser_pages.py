"""Open a report in Chromium, offline, and check what must hold for every report."""

import json
import os
import re
import shutil
from contextlib import contextmanager, nullcontext

import pytest
from playwright.sync_api import sync_playwright

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
DESKTOP = {"width": 1366, "height": 900}
PHONE = {"width": 360, "height": 740}
MISSING = ("–", "")
NUMBER = re.compile(r"-?[0-9][0-9,]*(\.[0-9]+)?")


@contextmanager
def chromium():
    """Playwright keeps an event loop running, so hold this no longer than a test file."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("MTIRT_REQUIRE_BROWSER") else pytest.skip
        give_up(f"the browser tests need one of these on PATH: {', '.join(PROGRAMS)}")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as app,
    ):
        yield app


@contextmanager
def opened(browser, path, **options):
    """Yield the page, and fail if it logs an error, opens a dialog or makes a request."""
    address, faults = path.resolve().as_uri(), []

    def on_request(request):
        if request.url != address and not request.url.startswith("data:"):
            faults.append(f"request for {request.url}")

    def on_console(message):
        if message.type in ("error", "warning"):
            faults.append(f"console: {message.text}")

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with browser.new_context(offline=True, viewport=DESKTOP, **options) as context:
        page = context.new_page()
        page.on("request", on_request)
        page.on("console", on_console)
        page.on("dialog", on_dialog)
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.goto(address)
        yield page
        page.title()  # Events arrive only during a call.
    assert not faults, f"{path}: {faults}"


def check_report(path, typed, browser=None):
    """Check a report.html, in which each of the texts in `typed` must show as it was typed."""
    with nullcontext(browser) if browser else chromium() as app, opened(app, path) as page:
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        broken = page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.alt)")
        assert not broken, f"pictures that did not load: {broken}"
        for size in (PHONE, DESKTOP):
            page.set_viewport_size(size)
            width = page.evaluate("document.documentElement.scrollWidth")
            assert width <= size["width"], f"the page is {width} wide in a window of {size}"

        tables = page.locator(".searchable").all()
        for table in tables:
            rows = embedded_rows(table)
            _check_search(table, rows)
            _check_sorting(table, rows)
        visible = page.inner_text("body")
        for text in typed:
            shown = text in visible or any(_shows(table, text) for table in tables)
            assert shown, f"{text!r} is not shown as typed"


def embedded_rows(table):
    columns = json.loads(table.locator("script").text_content())["texts"]
    return [list(row) for row in zip(*columns, strict=True)]


def shown_rows(table):
    return table.evaluate(
        "t => [...t.querySelector('tbody').rows].map(r => [...r.cells].map(c => c.textContent))"
    )


def status(table):
    return table.locator("[role=status]").inner_text()


def search(table, text):
    table.locator("input").fill(text)
    return shown_rows(table)


def _shows(table, text):
    search(table, max(text.split("\n"), key=len))
    return text in table.locator("tbody").inner_text()


def _check_search(table, rows):
    first_page = shown_rows(table)
    assert first_page and first_page == rows[: len(first_page)]
    query = max(rows[-1][0].split("\n"), key=len).strip()
    if query:
        matches = [row for row in rows if any(query.lower() in cell.lower() for cell in row)]
        found = search(table, query)
        assert found and all(row in matches for row in found), f"wrong rows for {query!r}"
        assert status(table).startswith(f"{len(matches):,} of {len(rows):,} ")
    assert search(table, "text that no table holds") == []
    assert search(table, "") == first_page


def _check_sorting(table, rows):
    """Sort by the last column of plain numbers, or failing that by the first column."""
    headings = table.locator("th[scope=col]")
    numeric = [
        column
        for column, style in enumerate(headings.evaluate_all("all => all.map(h => h.className)"))
        if style == "number"
        and all(row[column] in MISSING or NUMBER.fullmatch(row[column]) for row in rows)
    ]
    column = numeric[-1] if numeric else 0
    heading, first_page = headings.nth(column), shown_rows(table)
    for direction in ("ascending", "descending"):
        heading.locator("button").press("Enter")
        assert heading.get_attribute("aria-sort") == direction
        shown = shown_rows(table)
        assert len(shown) == len(first_page) and all(row in rows for row in shown)
        if numeric:
            values = _values(rows, column)
            ordered = sorted((v for v in values if v is not None), reverse=direction != "ascending")
            expected = (ordered + [None] * len(shown))[: len(shown)]
            assert _values(shown, column) == expected, f"column {column} is not {direction}"
    heading.locator("button").press("Enter")
    assert shown_rows(table) == first_page


def _values(rows, column):
    return [None if row[column] in MISSING else float(row[column].replace(",", "")) for row in rows]
