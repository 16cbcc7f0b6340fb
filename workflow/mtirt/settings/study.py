"""The settings of one study, with every default filled in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mtirt.settings.fitting import Sampler

DEFAULT_RESULTS = "results"
DEFAULT_PRIORS = "pooled"


@dataclass(frozen=True)
class Simulation:
    design: str
    seed: int = 1
    persons: int | None = None  # None: as many as the design has


@dataclass(frozen=True)
class RatingsFile:
    """A file and how to read it. It holds nothing else, so that nothing else causes a refit."""

    path: Path
    columns: dict[str, str]
    tasks: list[dict[str, Any]]  # name, low, high, reversed, missing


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


@dataclass(frozen=True)
class Settings:
    results: Path
    studies: dict[str, Study]
