"""`mtirt run`: Snakemake on the workflow that comes with the library."""

import logging
import subprocess
import sys
from pathlib import Path
from typing import Any

import click

from mtirt.cli.main import example_option, named_configs, with_default
from mtirt.locations import WORKFLOW
from mtirt.pipeline.claims import killed_runs
from mtirt.pipeline.jobs import FITTING_RULES, stage_of
from mtirt.pipeline.runs import Run, this_run

_CONFIG_SUFFIXES = (".yaml", ".yml")
# What Snakemake adds to a failed job's own message, and to the list of what is unfinished.
_SAID_BY_THE_JOB = (
    "returned non-zero exit status",
    "Exiting because a job execution failed",
    "At least one job did not complete",
    "Cannot restore",
    "Restored previous version",
)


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
      --verbose           show all that Snakemake says of its jobs

    After a kill or a crash, the same command goes on from the finished files.
    """
    from snakemake.cli import get_argument_parser
    from snakemake.cli import main as snakemake
    from snakemake.logging import logger

    command = snakemake_arguments(list(arguments), example)
    given = get_argument_parser().parse_args(command)
    if given.verbose:  # Snakemake's own flag would add its debugging
        command = [each for each in command if each != "--verbose"]
    if given.touch:
        click.echo("--touch changes dates alone, and makes no result current.", err=True)
    elif not given.dryrun:
        this = this_run(Path(given.directory or ".").resolve())
        _take_over(this, command)
        logger.addFilter(_Terminal(this, logger, given.verbose))
    snakemake(command)


def _take_over(run: Run, command: list[str]) -> None:
    """Clear the lock that killed runs have left, unless another run may be alive."""
    if killed := killed_runs(run.record):
        click.echo("The last run here was killed. Going on from its finished files.", err=True)
        unlock = [sys.executable, "-P", "-m", "snakemake", "--unlock", *command]
        # A lock without its run's record would never be taken over.
        if subprocess.run(unlock, capture_output=True).returncode == 0:
            for record in killed:
                record.unlink(missing_ok=True)


class _Terminal(logging.Filter):
    """Hears all of Snakemake's messages, and shows a few lines in place of those about its jobs.

    Snakemake's log file gets them all, and the jobs speak for themselves.
    """

    def __init__(self, run: Run, logger: logging.Logger, verbose: bool) -> None:
        self._run, self._logger, self._verbose = run, logger, verbose
        self._executing = self._failed = False
        self._stages: set[str] = set()
        self._fits: dict[int, str] = {}
        self._planned = self._finished = 0

    def filter(self, record: logging.LogRecord) -> bool:
        facts = vars(record)
        event = str(facts.get("event"))
        if event == "workflow_started":  # a report, a graph or a summary is shown as it is
            self._executing = True
        if not self._verbose:
            for handler in self._logger.handlers:
                if type(handler).__name__ != "FileHandler" and hasattr(handler, "stream"):
                    handler.addFilter(self._is_for_the_user)
            self._follow(event, facts)
        # Snakemake then runs none of the workflow's hooks.
        if record.getMessage().startswith("Nothing to be done"):
            click.echo("All is up to date.", err=True)
            for _, message in self._run.last_words(succeeded=True):
                click.echo(message, err=True)
        return True

    def _follow(self, event: str, facts: dict[str, Any]) -> None:
        if event == "run_info":
            self._planned = sum(facts["stats"].get(rule, 0) for rule in FITTING_RULES)
        elif event == "job_info" and facts["log"]:
            rule, names = facts["rule_name"], list(facts["wildcards"].values())
            study = Path(facts["log"][0]).parents[1].name
            if rule in FITTING_RULES:
                self._fits[facts["jobid"]] = "/".join(names)
            line = f"{study}: {stage_of(rule).lower()}"
            if line not in self._stages and stage_of(rule):
                self._stages.add(line)
                click.echo(line, err=True)
        elif event == "job_error":
            self._failed = True
            if facts["rule_msg"]:  # a cluster's, on a job that it refused or stopped
                click.echo(f"Error: {facts['rule_name']}: {facts['rule_msg']}", err=True)
        elif event == "job_finished" and facts["job_id"] in self._fits:
            self._finished += 1
            fit = self._fits[facts["job_id"]]
            click.echo(f"{fit}: done ({self._finished} of {self._planned} fits)", err=True)

    def _is_for_the_user(self, record: logging.LogRecord) -> bool:
        text = record.getMessage()
        if hasattr(record, "from_mtirt") or (self._failed and text.startswith("Complete log")):
            return True
        if not self._executing:
            return not text.startswith("Assuming unrestricted")
        is_of_a_job = str(getattr(record, "event", "")) in ("job_error", "group_error")
        return (
            record.levelno >= logging.WARNING
            and not is_of_a_job
            and not any(words in text for words in _SAID_BY_THE_JOB)
        )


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
    if not given.ignore_incomplete:
        flags.append("--rerun-incomplete")
    # A profile may set any flag.
    if not given.profile:
        builds_studies = not given.targets or not set(given.targets) <= {"planner", "calibration"}
        if builds_studies and not any(each.startswith("studies=") for each in given.config or ()):
            with_default(files, Path(given.directory or "."))
        if given.cores is None and given.jobs is None:
            flags += ["--cores", "all"]
    return ["--snakefile", str(WORKFLOW / "Snakefile"), *flags, *rest]
