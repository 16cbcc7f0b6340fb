"""The user's own files, and how a change to them is noticed."""

import hashlib
from collections.abc import Iterable

from mtirt.core.text import public_address
from mtirt.io.records import checksum
from mtirt.labels.settings import LabelsFile, LabelStudy
from mtirt.pipeline.studies import AnyStudy, rating_sources

DOWNLOADS = "downloads"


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
