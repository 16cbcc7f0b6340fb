"""Score 1,000 new persons of maths.csv, beside the fit to 1,000 others and a refit to them all.

    ./run python benchmarks/new_persons.py RESULTS MATHS_CSV

The items are the Big Five's. The study is sampled by NUTS, and the refit is a fast fit.
"""

import time
from pathlib import Path

import click
import pandas as pd
from validity_studies import COMBINED, REVERSED

import mtirt
from mtirt.render.markup import markdown_table
from mtirt.render.wording import fixed

_PERSONS = 1000


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.argument("maths", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(results: Path, maths: Path) -> None:
    frame = pd.read_csv(maths, index_col="id", nrows=2 * _PERSONS).filter(regex=r"^[OCEAN]\d")
    tasks = {
        name: {
            "scale": [1, 5],
            "items": [f"{name}*"],
            "reversed": [i for i in REVERSED if i[0] == name],
        }
        for name in "OCEAN"
    }
    study = mtirt.fit(frame[:_PERSONS], tasks=tasks, models=[COMBINED], results=results / "study")
    start = time.perf_counter()
    new = study.score(frame[_PERSONS:]).corrected
    seconds = time.perf_counter() - start
    fast = {"method": "laplace"}
    refit = mtirt.fit(
        frame, tasks=tasks, models=[COMBINED], sampler=fast, results=results / "refit"
    )
    both = new.merge(refit.corrected, on=["person", "item"], suffixes=("", "_refit"))
    changes = both[["corrected", "corrected_refit"]].sub(both["rating"], axis=0)
    fits = [each.model(COMBINED) for each in (study, refit)]
    row = {
        "Both converged": "yes" if all(fit.converged for fit in fits) else "NO",
        "r of changes": fixed(changes.corr().to_numpy()[0, 1], 3),
        "Seconds to score": fixed(seconds, 1),
        "The study's sampler seconds": fixed(fits[0].diagnostics["sampler_seconds"], 0),
    }
    click.echo(markdown_table(list(row), [list(row.values())]))


if __name__ == "__main__":
    main()
