"""Estimate and remove response style with Bayesian multitask item response models.

`fit(frame, tasks=...)` analyses ratings and `fit_labels(frame)` annotations. Both return what
`open_study("results/films")` opens; see docs/python.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mtirt.api.fitting import fit, fit_labels
    from mtirt.api.folders import UnreliableResultWarning
    from mtirt.api.results import (
        LabelModelResults,
        LabelStudyResults,
        ModelResults,
        StudyResults,
        open_study,
    )
    from mtirt.core.errors import InputError

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "LabelModelResults",
    "LabelStudyResults",
    "ModelResults",
    "StudyResults",
    "UnreliableResultWarning",
    "fit",
    "fit_labels",
    "open_study",
]

# Every job and command imports this package, so pandas is left until it is needed.
_HOMES = {
    "InputError": "mtirt.core.errors",
    "LabelModelResults": "mtirt.api.results",
    "LabelStudyResults": "mtirt.api.results",
    "ModelResults": "mtirt.api.results",
    "StudyResults": "mtirt.api.results",
    "UnreliableResultWarning": "mtirt.api.folders",
    "fit": "mtirt.api.fitting",
    "fit_labels": "mtirt.api.fitting",
    "open_study": "mtirt.api.results",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'mtirt' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
