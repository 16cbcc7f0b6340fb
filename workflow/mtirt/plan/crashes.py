"""Which models a study can do without, when their jobs have failed."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from mtirt.plan.common_files import REPORT
from mtirt.plan.studies import every_study
from mtirt.settings.label_study import BASELINE, LabelStudy
from mtirt.settings.study import Settings, Study

VARIABLE = "MTIRT_CRASHED"
S = TypeVar("S", Study, LabelStudy)


def is_own_command(program: str) -> bool:
    path = Path(program)
    return (path.parent.name if path.name == "__main__.py" else path.name) in ("mtirt", "snakemake")


def crashed_models(settings: Settings, logs: Collection[Path], planned: Collection[Path]) -> str:
    """Return the value of VARIABLE for another run, or "" if that would get no further."""
    crashed, more = {}, False
    for name, study in every_study(settings).items():
        folder = settings.results / name
        # The log of a job for one model is logs/RULE.MODEL.log, or has a number too.
        models = {log.name.split(".")[1] for log in logs if log.parent.parent == folder}
        needed = study.correct_with if isinstance(study, Study) else BASELINE
        dispensable = models < set(study.models) and needed not in models
        new = sorted(models) if dispensable and folder / REPORT in planned else []
        crashed[name], more = [*study.crashed, *new], more or bool(new)
    return json.dumps(crashed) if more else ""


def without_crashed(settings: Settings, variable: str) -> Settings:
    crashed = json.loads(variable)

    def reduced(study: S) -> S:
        left_out = crashed.get(study.name, [])
        return replace(
            study, models=[m for m in study.models if m not in left_out], crashed=left_out
        )

    return replace(
        settings,
        studies={name: reduced(study) for name, study in settings.studies.items()},
        label_studies={name: reduced(study) for name, study in settings.label_studies.items()},
    )
