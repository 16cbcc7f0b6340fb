"""The facts about a study that decide which jobs it has."""

import json
from dataclasses import asdict
from typing import Any, TypeAlias

from mtirt.config.sources import Source
from mtirt.core.text import public_address
from mtirt.labels.settings import LabelSimulation, LabelStudy
from mtirt.pipeline.settings import Settings
from mtirt.ratings.data.designs import DESIGNS
from mtirt.ratings.settings import RatingsFile, Simulation, Study

AnyStudy: TypeAlias = Study | LabelStudy


def every_study(settings: Settings) -> dict[str, AnyStudy]:
    return {**settings.studies, **settings.label_studies}


def as_record(study: AnyStudy) -> dict[str, Any]:
    """Return the settings as provenance.json holds them: without the credentials of a download."""
    record: dict[str, Any] = json.loads(json.dumps(asdict(study), default=str))
    for source in record["source"].get("sources", []):
        source["url"] = source["url"] and public_address(source["url"])
    return record


def is_simulated(study: AnyStudy) -> bool:
    return isinstance(study.source, Simulation | LabelSimulation)


def has_own_data(study: AnyStudy) -> bool:
    return not is_simulated(study)


def rating_sources(study: AnyStudy) -> list[Source]:
    return study.source.sources if isinstance(study.source, RatingsFile) else []


def has_groups(study: Study) -> bool:
    return any("group" in source.columns for source in rating_sources(study))


def has_criterion(study: Study) -> bool:
    return study.criterion is not None


def has_fig2(study: Study) -> bool:
    return has_fig3(study) and "GPCM_RSt" in study.models


def has_fig3(study: Study) -> bool:
    return "mtGPCM_RSt" in study.models


def has_paper_design(study: Study) -> bool:
    return (
        isinstance(study.source, Simulation)
        and study.source.design == "paper"
        and study.source.persons in (None, DESIGNS["paper"].persons)
    )


def has_gold(study: LabelStudy) -> bool:
    return study.has_gold


def has_gold_file(study: LabelStudy) -> bool:
    return study.gold is not None
