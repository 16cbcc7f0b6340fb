"""Set the fast fit against NUTS, on every public file of ratings.

    ./run python benchmarks/agreement.py RESULTS DATA [FILE]...

DATA is the folder of emobank.csv and the others. Finished fits in RESULTS are reused. maths.csv is
compared by `speed.py --only from_init`.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd
from timed_run import read_diagnostics, verdict
from validity_studies import Study, analyse, panel

from mtirt.io.tables import read_own_csv
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

MODELS = ("mtGPCM_RSt", "mtGPCM_RStj")
FILES = (
    *("emobank", "soundtracks", "headlines", "efficacy"),
    *("tenseness", "anxiety", "questionnaires"),
)
_ATTENTION_CHECKS = ["gad7_q08", "7u7d_q15", "shaps_q15", "bisbas_q13"]
_ITEMS = {"efficacy": "^xsay", "anxiety": r"^R\d"}  # of the wide files; 0 is no answer


def whole_file(data: Path, name: str) -> Study:
    if name in FILES[:3]:
        return panel(data, name, None, 0)
    if name in _ITEMS:
        wide = pd.read_csv(data / f"{name}.csv", index_col="id").filter(regex=_ITEMS[name])
        ratings = wide.stack().rename_axis(["person", "item"]).reset_index(name="rating")
        ratings = ratings[ratings["rating"] > 0].assign(task=name)
    else:
        ratings = read_own_csv(data / f"{name}.csv")
        ratings = ratings[~ratings["item"].isin(_ATTENTION_CHECKS)]
    tasks = [
        {"name": task, "low": int(own.min()), "high": int(own.max())}
        for task, own in ratings.groupby("task", sort=False)["rating"]
    ]
    return Study(name, 0, ratings, tasks, pd.DataFrame())


def compared(name: str, fast: Path, exact: Path) -> Iterator[list[str]]:
    verdicts = (Recommendation.read(f / "recommendation.json").verdict for f in (fast, exact))
    decided = " / ".join(dict.fromkeys(verdicts))
    for model in MODELS:
        ours, theirs = (read_own_csv(f / model / "persons.csv") for f in (fast, exact))
        kinds = [own.index for _, own in theirs.groupby("parameter")]
        r = min(ours["mean"][kind].corr(theirs["mean"][kind]) for kind in kinds)
        our_width, their_width = (table["high"] - table["low"] for table in (ours, theirs))
        widths = [our_width[kind].mean() / their_width[kind].mean() for kind in kinds]
        ratings = (read_own_csv(f / model / "ratings.csv") for f in (fast, exact))
        our_change, their_change = (table["corrected"] - table["rating"] for table in ratings)
        yield [
            *(name, model, *(verdict(read_diagnostics(f, model)) for f in (fast, exact)), decided),
            *(fixed(r, 3), fixed(our_change.corr(their_change), 3)),
            *(fixed(min(widths), 2), fixed(max(widths), 2)),
        ]


def agreement_table(rows: list[list[str]]) -> str:
    header = ["File", "Model", "Passed", "NUTS converged", "Verdict, fast / NUTS"]
    header += ["Least r of persons", "r of changes", "Narrowest", "Widest"]
    return markdown_table(header, rows, n_text_columns=5)


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("files", type=click.Choice(FILES), nargs=-1)
def main(results: Path, data: Path, files: tuple[str, ...]) -> None:
    rows: list[list[str]] = []
    for name in files or FILES:
        study = replace(whole_file(data, name), models=MODELS)
        rows += compared(name, *(analyse(study, results / m, m) for m in ("laplace", "nuts")))
    click.echo(agreement_table(rows))


if __name__ == "__main__":
    main()
