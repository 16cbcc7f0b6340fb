"""Every link in the manual leads somewhere, every page can be found, and the whole is short."""

import re

import pytest

from manual.manual_pages import PAGES, code_words, page_text, prose
from mtirt.locations import ROOT


def local_links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page_text(page)))
    parts = [target.partition("#") for target in targets if not target.startswith("http")]
    return [((page.parent / path).resolve() if path else page, at) for path, _, at in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page_text(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_to_files_and_headings(page):
    links = local_links(page)
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file.name, at) for file, at in links if at and at not in anchors(file)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {file for file, _ in local_links(readme)}


def test_the_pages_that_the_code_names_exist():
    folders = ("workflow", "stan", "config", "benchmarks")
    kinds = (".py", ".smk", ".yaml", ".rst", ".stan", ".jinja")
    files = [f for name in folders for f in (ROOT / name).rglob("*") if f.suffix in kinds]
    named = {page for file in files for page in re.findall(r"docs/\w+\.md", page_text(file))}
    assert "docs/methods.md" in named
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_sources_that_the_pages_name_exist():
    folders = ("workflow", "stan", "benchmarks", "tests")
    files = [file.as_posix() for name in folders for file in (ROOT / name).rglob("*.*")]
    words = set().union(*(code_words(page_text(page)) for page in PAGES))
    named = {word for word in words if re.fullmatch(r"[\w/]+\.(py|smk|stan)", word)}
    assert "ratings/model.py" in named
    assert [name for name in named if not any(f.endswith(f"/{name}") for f in files)] == []


def test_the_manual_stays_short():
    assert sum(len(page_text(page).split()) for page in PAGES) <= 16_000
