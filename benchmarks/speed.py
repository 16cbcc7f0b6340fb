"""Measure the workflow's speed and memory, on an otherwise idle machine.

    ./run python benchmarks/speed.py RESULTS [--only PART]

Each part's tables are printed as it ends, and saved as RESULTS/PART.md. Each workflow runs in a new
folder, after compilation, and its jobs.csv lists every job. docs/evidence.md has the figures.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from default_runs import default_runs, paper_sampler_fit
from large_studies import from_init, large_studies
from peer import against_mirt, install_mirt
from step_costs import step_costs
from timed_run import Plan

from mtirt.locations import ROOT

PARTS = ("default", "leapfrog", "paper_sampler", "peer", "from_init", "scale")
_TRIAL_SAMPLER = {"chains": 2, "warmup": 20, "draws": 20, "max_treedepth": 4}


def _find(data: Path, name: str) -> Path:
    for file in (data / "ratings" / name, data / name):
        if file.is_file():
            return file
    raise click.ClickException(f"{data} lacks {name}. Set --data to its folder.")


def _run_part(name: str, part: Callable[[Plan], str], plan: Plan) -> bool:
    """A part that fails leaves the others to run."""
    try:
        tables = part(plan)
    except click.ClickException as error:
        error.show()
        return False
    trial = " (a trial with a tiny sampler; its figures mean nothing)" if plan.sampler else ""
    text = f"## {name}{trial}\n\n{tables}\n"
    (plan.results / f"{name}.md").write_text(text, "utf-8")
    click.echo(text)
    return True


@click.command(help=__doc__)
@click.argument("results", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Just these parts.")
@click.option("--cores", type=click.IntRange(1), default=2, show_default=True)
@click.option(
    "--data",
    envvar="MTIRT_TEST_DATA",
    default=ROOT.parent / "shared" / "data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of maths.csv and emobank.csv, or of ratings/; by default MTIRT_TEST_DATA.",
)
@click.option(
    "--rscript",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="An Rscript that has mirt; by default one is installed in the cache.",
)
@click.option("--baseline", help="A commit whose default runs are timed too.")
@click.option("--trial", is_flag=True, hidden=True)
def main(
    results: Path,
    only: tuple[str, ...],
    cores: int,
    data: Path,
    rscript: Path | None,
    baseline: str | None,
    trial: bool,
) -> None:
    names = [name for name in PARTS if name in (only or PARTS)]
    made = [results / f"{name}{end}" for name in names for end in ("", ".md")]
    if earlier := [str(path) for path in made if path.exists()]:
        raise click.ClickException(f"Remove {', '.join(earlier)}, or name another folder.")
    parts: dict[str, Callable[[Plan], str]] = {
        "default": lambda plan: default_runs(plan, _find(data, "emobank.csv"), baseline),
        "from_init": lambda plan: from_init(plan, _find(data, "maths.csv")),
        "leapfrog": step_costs,
        "paper_sampler": paper_sampler_fit,
        "scale": large_studies,
    }
    if "peer" in names:
        maths, rscript = _find(data, "maths.csv"), rscript or install_mirt()
        parts["peer"] = partial(against_mirt, rscript=rscript, maths=maths)
    results.mkdir(parents=True, exist_ok=True)
    plan = Plan(results, cores, _TRIAL_SAMPLER if trial else None)
    succeeded = [_run_part(name, parts[name], plan) for name in names]
    sys.exit(not all(succeeded))


if __name__ == "__main__":
    main()
