"""The settings of one study, with every default filled in."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from mtirt.settings.fitting import Sampler
from mtirt.settings.simulations import Calibration, Planner

if TYPE_CHECKING:
    from mtirt.settings.label_study import LabelStudy

DEFAULT_RESULTS = "results"
DEFAULT_PRIORS = "pooled"
DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Simulation:
    design: str
    seed: int = 1
    persons: int | None = None  # None: as many as the design has


@dataclass(frozen=True)
class Source:
    """Files that are read in the same way, or one that is yet to be downloaded."""

    files: list[str]
    columns: dict[str, str] = field(default_factory=dict)
    tasks: list[str] = field(default_factory=list)  # none: whichever the files hold
    person_from: str = "column"
    url: str | None = None
    sha256: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None

    @property
    def download_name(self) -> str:
        """Name the download by its checksum, and keep the suffix for whoever opens it."""
        suffix = PurePosixPath(urlsplit(self.url or "").path).suffix
        return f"{self.sha256}{suffix if suffix[1:].isalnum() else ''}"


@dataclass(frozen=True)
class RatingsFile:
    """Files and how to read them. It holds nothing else, so that nothing else causes a refit."""

    path: Path  # the first source's first file, or the name of its download
    columns: dict[str, str]
    tasks: list[dict[str, Any]]  # the fields of mtirt.data.codebook.Entry
    sources: list[Source] = field(default_factory=list)
    exclude: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Study:
    name: str
    source: Simulation | RatingsFile
    main_tasks: list[str]
    models: list[str]
    priors: str
    prior_scales: dict[str, float]
    style_weights: str
    remove_shift: Literal["auto"] | bool
    sampler: Sampler
    correct_with: str = "auto"  # or "none", or one of `models` that has a style
    reference_group: str | None = None  # None: the largest
    folds: int | None = None  # None: cross-validate only on request, with DEFAULT_FOLDS
    stimuli: Literal["auto"] | list[str] = "auto"  # the tasks whose items are stimuli
    criterion: str | None = None
    crashed: list[str] = field(default_factory=list)  # models that this run has given up


@dataclass(frozen=True)
class Settings:
    results: Path
    studies: dict[str, Study]  # the rating studies
    planner: Planner = field(default_factory=Planner)
    calibration: Calibration = field(default_factory=Calibration)
    label_studies: "dict[str, LabelStudy]" = field(default_factory=dict)
    separate_chains: Literal["auto"] | bool = "auto"
