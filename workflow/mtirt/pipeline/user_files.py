"""The user's own files, and how a change to them is noticed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from mtirt.core.text import public_address
from mtirt.io.records import checksum
from mtirt.labels.settings import LabelsFile, LabelStudy
from mtirt.pipeline.studies import AnyStudy, rating_sources

DOWNLOADS = "downloads"


def data_inputs(study: AnyStudy, folder: Path) -> list[str | Path]:
    """List the files that must exist before the study's data are read."""
    sources = rating_sources(study)
    downloads = [folder / DOWNLOADS / source.download_name for source in sources if source.url]
    return [*_trackable(_data_files(study)), *downloads]


def data_checksum(study: AnyStudy) -> str:
    return _checksum(_data_files(study))


def gold_inputs(study: AnyStudy) -> list[str]:
    return _trackable(_gold_files(study))


def gold_checksum(study: AnyStudy) -> str:
    return _checksum(_gold_files(study))


def input_checksums(study: AnyStudy) -> dict[str, str]:
    """Map each address and file to its SHA-256, for provenance.json."""
    fetched = (each for each in rating_sources(study) if each.url and each.sha256)
    return {public_address(str(e.url)): str(e.sha256) for e in fetched} | file_checksums(study)


def file_checksums(study: AnyStudy) -> dict[str, str]:
    return {file: checksum(file) for file in (*_data_files(study), *_gold_files(study))}


def _data_files(study: AnyStudy) -> list[str]:
    if isinstance(source := study.source, LabelsFile):
        return [*source.files, *filter(None, [source.known, source.predictors])]
    return [file for source in rating_sources(study) for file in source.files]


def _gold_files(study: AnyStudy) -> list[str]:
    """A rating study's criterion, like gold, only judges."""
    file = study.gold if isinstance(study, LabelStudy) else study.criterion
    return [file] if file else []


def _trackable(files: Iterable[str]) -> list[str]:
    """In a job's input, braces and angle brackets are placeholders. Checksums cover such files."""
    return [file for file in files if not set(file) & set("{}<>")]


def _checksum(files: Iterable[str]) -> str:
    """Dates would miss a replacement that keeps an older one, as from unzip or rsync."""
    return hashlib.sha256(b"".join(bytes.fromhex(checksum(file)) for file in files)).hexdigest()
