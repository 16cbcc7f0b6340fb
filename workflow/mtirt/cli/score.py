"""`mtirt score`: correct and score new persons with a stored study."""

import warnings
from pathlib import Path

import click

from mtirt.core.files import whole_files
from mtirt.core.text import counted

_TABLES = ("corrected", "scale_scores")


@click.command()
@click.argument("study", type=click.Path(path_type=Path))
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--output",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for corrected.csv and scale_scores.csv.",
)
@click.option("--force", is_flag=True, help="Replace those files if they exist.")
def score(study: Path, files: tuple[str, ...], output: Path, force: bool) -> None:
    """Score new persons, without a refit.

    STUDY is a folder such as results/survey. FILE has the layout of that study's data.
    """
    # Imported here so that --help need not wait for pandas.
    from mtirt.api.results import StudyResults, open_study
    from mtirt.config.sources import find_files
    from mtirt.io.tables import write_rounded

    results, paths = open_study(study), [output / f"{name}.csv" for name in _TABLES]
    if not isinstance(results, StudyResults):
        raise click.ClickException(f"{study} is a label study, and only ratings can be scored.")
    inputs = {Path(file).resolve() for pattern in files for file in find_files(pattern)}
    if (output / "data" / "codebook.json").exists() or inputs & set(map(Path.resolve, paths)):
        raise click.ClickException(f"{output} holds a study or your data. Name another --output.")
    if not force and (taken := [path for path in paths if path.exists()]):
        raise click.ClickException(
            f"{taken[0]} exists. Name another --output, or replace it with --force."
        )
    with warnings.catch_warnings():
        warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
        found = results.score(files)
    try:
        output.mkdir(parents=True, exist_ok=True)
        with whole_files(paths) as drafts:
            for name, path in zip(_TABLES, paths, strict=True):
                write_rounded(getattr(found, name), drafts[path])
    except OSError as error:
        raise click.ClickException(f"{output}: cannot be written ({error.strerror}).") from None
    persons = counted(found.scale_scores["person"].nunique(), "person")
    click.echo(f"Scored {persons}. Use the estimate column of {paths[1]}.")
