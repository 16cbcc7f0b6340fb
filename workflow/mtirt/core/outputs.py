"""One row in the table of a kind of study's files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

REPORT = "report.html"
SUMMARY = "summary.txt"
README = "README.txt"
RECOMMENDATION = "recommendation.json"
MODEL = "{model}"
PLAIN_RUN = "`mtirt run` writes it."


def always(study: Any) -> bool:
    return True


def never(study: Any) -> bool:
    return False


@dataclass(frozen=True)
class Output:
    """`name` is the path in the study's folder. One that starts with {model} is in each model's."""

    name: str
    about: str = ""
    title: str = ""  # with one, `snakemake --report` shows the file
    possible: Callable[[Any], bool] = always  # whether this study can have the file
    wanted: Callable[[Any], bool] = always  # whether a plain run then asks for it
    advice: str = PLAIN_RUN  # for one who misses the file

    def files(self, models: Iterable[str]) -> list[str]:
        return [self.name.format(model=m) for m in models] if MODEL in self.name else [self.name]


def figure(
    name: str, title: str, about: str, possible: Callable[[Any], bool] = always
) -> list[Output]:
    pdf, png = figure_files(name)
    return [Output(pdf, possible=possible), Output(png, about, title, possible)]


def figure_files(*names: str) -> list[str]:
    return [f"figures/{name}.{kind}" for name in names for kind in ("pdf", "png")]


def find(outputs: Sequence[Output], name: str) -> Output:
    """Return the row of a file. One that is not listed has the defaults."""
    in_model = f"{MODEL}/{name.partition('/')[2]}"
    rows = {output.name: output for output in outputs}
    return rows.get(name) or rows.get(in_model) or Output(name)


def readme(tables: Mapping[str, str], simulated: bool, converged: bool) -> str:
    """Say which files matter: the report, and `tables`, each with what it is for."""
    files = {REPORT: "Start here: what was found, and whether to trust it. Open it in a browser."}
    lines = [
        *["These data are SIMULATED."] * simulated,
        *["The fit behind the result DID NOT CONVERGE. Read the report first."] * (not converged),
        "Three files matter:",
        "",
        *(f"{name:<16}{use}" for name, use in (files | dict(tables)).items()),
        "",
        "All other files are the detail behind the report.",
    ]
    return "\n".join(lines) + "\n"


PAGES = [
    Output("recommendation.md", "The recommendation and its caveats in plain words."),
    Output(
        REPORT,
        "What the study found, in plain words, then the evidence and a methods paragraph. If it "
        "stays blank here, open report.html in the study's folder, which stands alone and needs "
        "no network.",
        "The report",
    ),
    Output(SUMMARY, "The report's findings in a few lines."),
    Output(README, "The three files that matter."),
]
