"""Data moves one way through the library, and so do its imports."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "workflow" / "mtirt"

# A stage may import itself and those above it. A module belongs to the stage that names it, or
# else to that of its package.
STAGES = (
    # What any stage may use.
    "errors locations spelling text names checksum arrays summing",
    "report.markdown report.number_format",
    "icc",
    "own_csv versions",
    "job_log",
    "faults provenance",
    "models",
    "labels labels.models",
    "settings",
    "records earlier",
    # Ratings.
    "data data.formats",
    "guess",
    "fit",
    "predict",
    "measures",
    "norms",
    "decide",
    "scores",
    "checks",
    "crossval",
    "planning",
    "calibration",
    # Labels.
    "labels.parameters labels.applicable",
    "labels.data",
    "labels.fit",
    "labels.predict",
    "labels.decide",
    # Figures, tables and pages.
    "report",
    "report.page",
    "report.shared",
    "report.ratings",
    "labels.report",
    "labels.report.page",
    # Ways in. Only the rules use the last.
    "data_size",
    "resources",
    "api __init__",
    "cli __main__",
    "plan",
)
RANK = {name: rank for rank, stage in enumerate(STAGES) for name in stage.split()}
FOR_BOTH_KINDS = {"settings", "cli", "api", "plan", "data_size", "resources"}


def module_name(source, package):
    parts = source.relative_to(package).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def imports_of(package):
    """Yield (importer, imported name), also for imports in functions and for the type checker."""
    for source in sorted(package.rglob("*.py")):
        importer = module_name(source, package)
        home = ".".join(source.parent.relative_to(package.parent).parts)
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((importer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), home)
                yield from ((importer, f"{module}.{alias.name}") for alias in node.names)


def within_package(imports):
    return [
        (importer, name.partition(".")[2])
        for importer, name in imports
        if name.partition(".")[0] == "mtirt" and name != "mtirt.__version__"
    ]


def rank_of(name):
    while name and name not in RANK:
        name = name.rpartition(".")[0]
    return RANK[name or "__init__"]


def backward(imports):
    return [pair for pair in within_package(imports) if rank_of(pair[1]) > rank_of(pair[0])]


@pytest.fixture(scope="module")
def imports():
    return list(imports_of(PACKAGE))


def test_the_table_names_every_package_and_nothing_that_is_gone():
    sources = list(PACKAGE.rglob("*.py"))
    packages = {module_name(source.parent / "__init__.py", PACKAGE) for source in sources}
    modules = {module_name(source, PACKAGE) for source in sources}
    loose = {module_name(s, PACKAGE) for s in sources if s.parent in (PACKAGE, PACKAGE / "labels")}
    assert (packages | loose) - set(RANK) == set()
    assert set(RANK) - modules - packages == set()


def test_an_earlier_stage_never_imports_a_later_one(imports):
    assert backward(imports) == []


def test_rating_code_never_imports_label_code(imports):
    assert [
        (importer, name)
        for importer, name in within_package(imports)
        if name.split(".")[0] == "labels"
        and importer.split(".")[0] not in {"labels", *FOR_BOTH_KINDS}
    ] == []


def test_only_the_command_imports_snakemake(imports):
    importers = {importer for importer, name in imports if name.startswith("snakemake")}
    assert {importer.split(".")[0] for importer in importers} == {"cli"}


@pytest.mark.parametrize(
    "code",
    [
        "import mtirt.scores.job",
        "from mtirt import scores",
        "from mtirt import open_study",
        "from ..scores import job",
        "def late():\n    from mtirt.report.page.html import write_page",
    ],
)
def test_a_backward_import_is_found_however_it_is_written(tmp_path, code):
    source = tmp_path / "mtirt" / "fit" / "job.py"
    source.parent.mkdir(parents=True)
    source.write_text(f"from mtirt.data import dataset\n{code}\n")
    assert [importer for importer, _ in backward(imports_of(tmp_path / "mtirt"))] == ["fit.job"]
