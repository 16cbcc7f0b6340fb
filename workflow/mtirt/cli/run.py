"""`mtirt run`: Snakemake on the workflow that comes with the library."""

from pathlib import Path

import click

from mtirt.cli.main import example_option, named_configs, with_default
from mtirt.locations import WORKFLOW

_CONFIG_SUFFIXES = (".yaml", ".yml")


class _KeepsDoubleDash(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click consumes one `--`, which Snakemake needs to tell targets from a flag's values.
        if "--" in args:
            args.insert(args.index("--"), "--")
        return super().parse_args(ctx, args)


@click.command(cls=_KeepsDoubleDash, context_settings={"ignore_unknown_options": True})
@example_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[TARGETS] [FLAGS]")
def run(example: str | None, arguments: tuple[str, ...]) -> None:
    """Fit the models, and write each study's tables, figures and report.html.

    Targets and all other flags go to Snakemake, for example:

    \b
      --configfile FILE   the config, instead of config/config.yaml
      --cores N           instead of all cores
      --directory FOLDER  work there; the config's paths start there
      -n                  only list the jobs
    """
    from snakemake.cli import main as snakemake

    snakemake(snakemake_arguments(list(arguments), example))


def snakemake_arguments(arguments: list[str], example: str | None = None) -> list[str]:
    """Add the workflow and the defaults to what the user typed."""
    from snakemake.cli import get_argument_parser

    end = arguments.index("--") if "--" in arguments else len(arguments)
    flags, rest = arguments[:end], arguments[end:]
    parser = get_argument_parser()
    parser.prog, parser.usage = "mtirt run", "%(prog)s [TARGETS] [FLAGS]"
    given = parser.parse_args(flags)

    # As a target, a config would count as built, and the default study would be taken instead.
    bare = [target for target in given.targets if target.lower().endswith(_CONFIG_SUFFIXES)]
    for target in bare:
        flags.remove(target)
    files = named_configs([Path(file) for file in [*bare, *(given.configfile or ())]], example)
    if bare or example:
        flags += ["--configfile", *map(str, files)]
    # A profile may set any flag.
    if not given.profile:
        if not any(entry.startswith("studies=") for entry in given.config or ()):
            with_default(files, Path(given.directory or "."))
        if given.cores is None and given.jobs is None:
            flags += ["--cores", "all"]
    return ["--snakefile", str(WORKFLOW / "Snakefile"), *flags, *rest]
