"""The facts about a study that decide which jobs and files it has."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from mtirt.config.sources import Source
from mtirt.core.outputs import README, REPORT, SUMMARY, Output
from mtirt.core.text import public_address
from mtirt.io.records import checksum
from mtirt.labels import outputs as label_outputs
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.settings import LabelsFile, LabelSimulation, LabelStudy
from mtirt.pipeline.settings import Settings
from mtirt.ratings import outputs as rating_outputs
from mtirt.ratings.model import MODELS
from mtirt.ratings.settings import RatingsFile, Simulation, Study

AnyStudy: TypeAlias = Study | LabelStudy
S = TypeVar("S", Study, LabelStudy)


def every_study(settings: Settings) -> dict[str, AnyStudy]:
    return {**settings.studies, **settings.label_studies}


def without_models(settings: Settings, crashed: dict[str, list[str]]) -> Settings:
    def reduced(study: S) -> S:
        lost = crashed.get(study.name, [])
        return replace(study, models=[m for m in study.models if m not in lost], crashed=lost)

    return replace(
        settings,
        studies={name: reduced(study) for name, study in settings.studies.items()},
        label_studies={name: reduced(study) for name, study in settings.label_studies.items()},
    )


def as_record(study: AnyStudy) -> dict[str, Any]:
    """Return the settings as provenance.json holds them: without the credentials of a download."""
    record: dict[str, Any] = json.loads(json.dumps(asdict(study), default=str))
    for source in record["source"].get("sources", []):
        source["url"] = source["url"] and public_address(source["url"])
    return record


def is_simulated(study: AnyStudy) -> bool:
    return isinstance(study.source, Simulation | LabelSimulation)


def rating_sources(study: AnyStudy) -> list[Source]:
    return study.source.sources if isinstance(study.source, RatingsFile) else []


def has_gold_file(study: LabelStudy) -> bool:
    return study.gold is not None


def outputs_of(study: AnyStudy) -> list[Output]:
    return rating_outputs.OUTPUTS if isinstance(study, Study) else label_outputs.OUTPUTS


def targets(study: AnyStudy) -> list[str]:
    """List the files that a plain run builds."""
    wanted = (each for each in outputs_of(study) if each.possible(study) and each.wanted(study))
    return [file for output in wanted for file in output.files(study.models)]


def report_inputs(study: AnyStudy) -> list[str]:
    others = (file for file in targets(study) if file not in (REPORT, SUMMARY, README))
    return [file for file in others if not file.endswith((".pdf", ".md"))]


def leftovers(study: AnyStudy, folder: Path) -> list[Path]:
    """List what an earlier config built, and no plain run updates."""
    known = MODELS if isinstance(study, Study) else LABEL_MODELS
    names = [model for model in known if model not in (*study.models, *study.crashed)]
    names += [output.name for output in outputs_of(study) if not output.possible(study)]
    return [folder / name for name in names if (folder / name).exists()]


def shown_name(study: AnyStudy) -> str:
    return f"{study.name} (simulated data)" if is_simulated(study) else study.name


# The user's own files, and how a change to them is noticed


def input_checksums(study: AnyStudy) -> dict[str, str]:
    """Map each address and file to its SHA-256, for provenance.json."""
    fetched = (each for each in rating_sources(study) if each.url and each.sha256)
    return {public_address(str(e.url)): str(e.sha256) for e in fetched} | file_checksums(study)


def file_checksums(study: AnyStudy) -> dict[str, str]:
    return {file: checksum(file) for file in (*data_files(study), *_gold_files(study))}


def data_files(study: AnyStudy) -> list[str]:
    if isinstance(source := study.source, LabelsFile):
        return [*source.files, *filter(None, [source.known, source.predictors])]
    return [file for source in rating_sources(study) for file in source.files]


def _gold_files(study: AnyStudy) -> list[str]:
    """A rating study's criterion, like gold, only judges."""
    file = study.gold if isinstance(study, LabelStudy) else study.criterion
    return [file] if file else []


def joint_checksum(files: Iterable[str]) -> str:
    """Dates would miss a replacement that keeps an older one, as from unzip or rsync."""
    return hashlib.sha256(b"".join(bytes.fromhex(checksum(file)) for file in files)).hexdigest()
