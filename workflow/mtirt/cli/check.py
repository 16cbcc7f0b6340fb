"""`mtirt check`: read the config and the data as a run would, and fit nothing."""

from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import click

from mtirt.cli.main import example_option, named_configs, with_default
from mtirt.core.errors import InputError
from mtirt.core.text import counted
from mtirt.labels.settings import LabelsFile, LabelStudy
from mtirt.ratings.settings import Simulation, Study

_SIMULATED = "Simulated from the design {!r}; there is no file to check."


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[CONFIG]...")
@click.option(
    "--configfile",
    "--configfiles",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The config, instead of config/config.yaml.",
)
@click.option(
    "-d",
    "--directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The folder where the config's paths start.",
)
@example_option
def check(
    files: tuple[Path, ...], configfile: tuple[Path, ...], directory: Path, example: str | None
) -> None:
    """Check the config and the data, and summarise each study's design.

    All problems are listed at once. The exit code is 1 if there is an error; warnings leave it 0.
    """
    from mtirt.pipeline.settings import load_settings

    configs = with_default(named_configs([*configfile, *files], example), directory)
    if directory != Path():
        configs = [file.absolute() for file in configs]
    with chdir(directory):
        try:
            settings = load_settings(configs)
        except InputError as error:
            _show_errors(error)
            raise SystemExit(f"The config has {counted(len(error.problems), 'error')}.") from None
        counts = [
            *(_report(name, _check_ratings, study) for name, study in settings.studies.items()),
            *(
                _report(name, _check_labels, study)
                for name, study in settings.label_studies.items()
            ),
        ]
    errors, cautions = map(sum, zip(*counts, strict=True))
    if errors:
        raise SystemExit(f"Found {counted(errors, 'error')} and {counted(cautions, 'warning')}.")
    names = [*settings.studies, *settings.label_studies]
    folder = directory / settings.results / (names[0] if len(names) == 1 else "<study>")
    click.echo(
        f"No errors, {counted(cautions, 'warning')}. `mtirt run` fits the models, and writes "
        f"{folder / 'report.html'}."
    )


def _report(name: str, check_study: Callable[[Any], list[str]], study: object) -> tuple[int, int]:
    """Print what there is to say, and return the numbers of errors and warnings."""
    click.secho(f"Study {name}", bold=True)
    try:
        cautions = check_study(study)
    except InputError as error:
        _show_errors(error)
        click.echo()
        return len(error.problems), 0
    for caution in cautions:
        click.echo(f"{click.style('Warning:', fg='yellow')} {caution}")
    click.echo()
    return 0, len(cautions)


def _check_ratings(study: Study) -> list[str]:
    from mtirt.ratings.data.criterion import read_criterion
    from mtirt.ratings.data.design import design_summary
    from mtirt.ratings.data.ingest import read_study
    from mtirt.ratings.data.persons import check_reference_group
    from mtirt.ratings.scores.norms import stimulus_tasks

    cautions: list[str] = []
    if isinstance(study.source, Simulation):
        click.echo(_SIMULATED.format(study.source.design))
    else:
        reading = read_study(study)
        if study.reference_group is not None:
            check_reference_group(reading.dataset.groups, study.reference_group, study.name)
        click.echo(design_summary(reading.dataset))
        cautions = reading.cautions
        if study.criterion is not None:
            cautions += read_criterion(study.criterion, reading.dataset, study.source.columns)[1]
        stimuli = stimulus_tasks(reading.dataset, study.stimuli)
        click.echo(f"Tasks of stimuli, whose raters are weighted: {', '.join(stimuli) or 'none'}")
    method = f", by the fast approximation {study.sampler.method}" * study.sampler.is_fast
    click.echo(f"Models: {', '.join(study.models)}{method}")
    return cautions


def _check_labels(study: LabelStudy) -> list[str]:
    from mtirt.labels.data.designs import LABEL_DESIGNS
    from mtirt.labels.data.ingest import check_labels, design_summary
    from mtirt.labels.data.item_files import check_gold
    from mtirt.labels.model import MAJORITY_VOTE, applicable_models, why_left_out

    cautions: list[str] = []
    if isinstance(study.source, LabelsFile):
        data, cautions = check_labels(study.source)
        if study.gold is not None:
            cautions += check_gold(data, study.gold, study.source.columns)[1]
        click.echo(design_summary(data))
        n_classes = len(data.classes)
    else:
        click.echo(_SIMULATED.format(study.source.design))
        n_classes = len(LABEL_DESIGNS[study.source.design].classes)
    models = applicable_models(study.models, n_classes)
    click.echo(f"Models: {', '.join([MAJORITY_VOTE, *models])}")
    for model in study.models:
        if model not in models:
            click.echo(why_left_out(model, n_classes))
    return cautions


def _show_errors(error: InputError) -> None:
    for problem in error.problems:
        click.echo(f"{click.style('Error:', fg='red')} {problem}", err=True)
