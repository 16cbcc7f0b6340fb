"""What the terminal says when a run ends."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from mtirt.plan import label_files, rating_files
from mtirt.plan.common_files import REPORT, SUMMARY
from mtirt.settings.study import Settings


def findings(folders: Iterable[Path], current: Collection[Path]) -> Iterator[str]:
    """Say what was found in each study whose report is among the run's up-to-date files."""
    for folder in folders:
        report = folder / REPORT
        if report not in current or not report.is_file():
            continue
        try:
            lines = (folder / SUMMARY).read_text(encoding="utf-8").splitlines()
        except (OSError, ValueError):  # a run that asks for the report alone does not replace it
            lines = []
        # In full, since the run may work in another folder than the user's shell.
        lines.append(f"Report: {report.absolute()}")
        yield "\n".join([f"\nStudy {folder.name}", *(f"  {line}" for line in lines)])


def earlier_results(copy: Path) -> str:
    return (
        f"Results in {copy.parents[1]} were made by another version of mtirt, or edited, and this "
        f"run replaces them. The study as it was is kept whole in {copy.absolute()}."
    )


def leftover_warnings(settings: Settings) -> Iterator[str]:
    """Results that the config no longer asks for are kept, but no plain run updates them."""
    results = settings.results
    for left in (
        *(rating_files.leftovers(s, results / s.name) for s in settings.studies.values()),
        *(label_files.leftovers(s, results / s.name) for s in settings.label_studies.values()),
    ):
        if left:
            yield f"From an earlier config, and no longer updated: {', '.join(map(str, left))}"
