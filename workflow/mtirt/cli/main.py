"""The group of commands."""

import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from mtirt import __version__
from mtirt.config.files import read_config
from mtirt.core.errors import MtirtError
from mtirt.locations import EXAMPLES, LOCAL_CONFIG, default_config

_COMMANDS = ("init", "check", "run", "score")
example_option = click.option(
    "--example",
    type=click.Choice(sorted(path.stem for path in EXAMPLES.glob("*.yaml"))),
    help="Use a config that comes with mtirt.",
)


class _Commands(click.Group):
    """Imports a command only when it is asked for, and shows faults without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return pkgutil.resolve_name(f"mtirt.cli.{cmd_name}:{cmd_name}")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MtirtError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mtirt", message="%(prog)s %(version)s")
def main() -> None:
    """Estimate and remove response style in rating data.

    \b
      mtirt init ratings.csv   write config/config.yaml, guessed from the data
      mtirt check              check the config and the data
      mtirt run                fit the models, and write results/<study>/report.html
      mtirt score STUDY FILE   score new persons with a finished study
    """


def named_configs(files: Sequence[Path], example: str | None) -> list[Path]:
    """Return the configs in the order of merging, in which later ones win."""
    for file in files:
        if not file.is_file():
            raise click.ClickException(
                f"{file}: no such config file. `mtirt init DATA_FILE` writes one."
            )
    return [*([EXAMPLES / f"{example}.yaml"] if example else []), *files]


def with_default(files: Sequence[Path], folder: Path) -> list[Path]:
    """Add the default config if these have no studies, and say so if it is not the user's."""
    if "studies" in read_config(files):
        return list(files)
    if (folder / LOCAL_CONFIG).is_file():
        read_config([folder / LOCAL_CONFIG])  # Snakemake would not name the line of a fault
    else:
        reason = "The config has no `studies`" if files else f"There is no {folder / LOCAL_CONFIG}"
        click.echo(
            f"{reason}, so this is the default study: nine models on simulated ratings, which "
            "take several minutes to fit on two cores.\n"
            "For your own data, start with `mtirt init DATA_FILE`, or pass --configfile. "
            "For a short trial, pass --example quick.",
            err=True,
        )
    return [default_config(folder), *files]
