"""`mtirt init`: write a first config for some data files."""

import re
import shlex
from pathlib import Path

import click

from mtirt.config.settings import DEFAULT_RESULTS
from mtirt.core.errors import InputError, MtirtError
from mtirt.labels.settings import LabelsFile

DEFAULT_OUTPUT = Path("config/config.yaml")
_MOST_REFUSALS = 10
_READING_KEY = re.compile(r"`(encoding|separator|sheet|header_row)\b:?")


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    default=DEFAULT_OUTPUT,
    show_default=True,
    help="The config to write.",
)
@click.option("--force", is_flag=True, help="Replace the config if it exists.")
@click.option("--name", help="The study's name and results folder. Default: the file's name.")
@click.option("--encoding", help="The encoding of a text file, such as shift_jis.")
@click.option("--separator", help="What separates the columns of a text file.")
@click.option("--sheet", help="The sheet of a workbook: its name, or its number from 1.")
@click.option("--header-row", type=click.IntRange(min=1), help="The row of the headers, from 1.")
def init(
    files: tuple[str, ...],
    output: Path,
    force: bool,
    name: str | None,
    encoding: str | None,
    separator: str | None,
    sheet: str | None,
    header_row: int | None,
) -> None:
    """Write a commented config, guessed from the data.

    FILE is a data file, or a folder or glob of files such as one for each participant.
    """
    # Imported here so that --help need not wait for pandas.
    from mtirt.cli.guess.config import draft_config
    from mtirt.cli.guess.entries import comment
    from mtirt.io.sheet import SheetOptions

    _refuse_bad_target(output, force)
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise click.BadParameter("use up to 80 letters, digits, _, - and .", param_hint="--name")
    page = int(sheet) if sheet and sheet.isdecimal() and len(sheet) < 3 else sheet
    options = SheetOptions(
        encoding=encoding, separator=separator, sheet=page, header_row=header_row
    )
    try:
        draft = draft_config(files, options, name)
        text, decisions = draft.text, draft.decisions
        if not decisions and (decisions := _refusals(text)):
            text = (
                "".join(f"{line}\n" for d in decisions for line in comment(f"DECIDE: {d}")) + text
            )
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("w" if force else "x", encoding="utf-8") as file:
            file.write(text)
    except MtirtError as error:
        # The reader's advice names config keys, which are options here.
        raise click.ClickException(_READING_KEY.sub(_as_option, str(error))) from None
    except OSError as error:
        raise click.ClickException(f"{error.filename}: {error.strerror}.") from None

    click.echo("\n".join(draft.summary))
    click.echo(f"Wrote {output}. Open it and check each line marked `guess`.")
    for decision in decisions:
        click.secho(f"DECIDE: {decision}", bold=True)
    flag = "" if output == DEFAULT_OUTPUT else f" --configfile {shlex.quote(str(output))}"
    click.echo(f"Then run:\n  mtirt check{flag}\n  mtirt run{flag} --cores all")
    click.echo(f"and open {DEFAULT_RESULTS}/{draft.study}/report.html in a browser.")


def _refusals(config: str) -> list[str]:
    """Return what `check` would refuse, such as a mistyped answer. No guess can mend that."""
    import yaml

    from mtirt.labels.data.ingest import check_labels
    from mtirt.labels.data.item_files import check_gold
    from mtirt.pipeline.settings import resolve_settings
    from mtirt.ratings.data.ingest import read_study

    try:
        settings = resolve_settings(yaml.safe_load(config))
        for study in settings.studies.values():
            read_study(study)
        for labelled in settings.label_studies.values():
            assert isinstance(labelled.source, LabelsFile)
            data, _ = check_labels(labelled.source)
            if labelled.gold:
                check_gold(data, labelled.gold, labelled.source.columns)
    except InputError as error:
        return list(error.problems[:_MOST_REFUSALS])
    return []


def _refuse_bad_target(output: Path, force: bool) -> None:
    # The suffix also keeps --force from replacing a data file.
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise click.BadParameter("the name must end in .yaml", param_hint="--output")
    if output.exists() and not force:
        raise click.ClickException(
            f"{output} exists. Choose another file with --output, or replace it with --force."
        )


def _as_option(key: re.Match[str]) -> str:
    return f"`--{key[1].replace('_', '-')}"
