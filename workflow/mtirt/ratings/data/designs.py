"""The designs that can be simulated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaskDesign:
    """A task answered on the scale 1..n_categories.

    An item's thresholds are its location, plus the task's `thresholds`, plus its own deviations.
    """

    name: str
    n_categories: int
    items: int
    repeats: int = 0  # items that each person rates twice, drawn per person
    main: bool = False
    reversed_items: int = 0
    theta_sd: float = 0.5
    location_sd: float = 0.7
    thresholds: tuple[float, ...] | None = None  # None: centred on 0, and 0.5 apart
    threshold_sd: float = 0.2
    log_alpha_sd: float = 0.3
    items_each: int | None = None  # items that a person rates, drawn per person; None: all

    @property
    def ratings_each(self) -> int:
        return (self.items_each or self.items) + self.repeats


@dataclass(frozen=True)
class Design:
    persons: int
    tasks: tuple[TaskDesign, ...]
    shared_style_sd: float = 0.5
    task_style_sd: float = 0.2

    @property
    def main_tasks(self) -> list[str]:
        return [task.name for task in self.tasks if task.main]


# Table II of Kumano & Nomura (2019). The two main tasks are calibrated to the descriptive figures
# of its section V-A alone. It describes no questionnaire's answers, so those keep the defaults.
# Its test-retest agreement is high for its ICC, which takes items that favour their own
# categories: hence the large threshold_sd.
_PAPER = Design(
    persons=50,
    tasks=(
        TaskDesign(
            "valence",
            n_categories=5,
            items=120,
            repeats=30,
            main=True,
            theta_sd=0.51,
            location_sd=1.25,
            thresholds=(-3.1, -0.38, 1.45, 4.0),
            threshold_sd=1.5,
        ),
        TaskDesign(
            "arousal",
            n_categories=5,
            items=120,
            repeats=30,
            main=True,
            theta_sd=0.75,
            location_sd=0.84,
            thresholds=(-2.62, -0.65, 0.52, 3.06),
            threshold_sd=1.4,
        ),
        TaskDesign("EQ", n_categories=4, items=60),
        TaskDesign("SQ", n_categories=4, items=60),
        TaskDesign("AQ", n_categories=4, items=50),
        TaskDesign("IRI", n_categories=4, items=28),
        TaskDesign("ESCQ", n_categories=5, items=28),
        TaskDesign("B5", n_categories=7, items=60),
        TaskDesign("TEG", n_categories=3, items=53),
    ),
)
_QUICK = Design(
    persons=30,
    tasks=(
        TaskDesign("valence", n_categories=5, items=16, repeats=4, main=True),
        TaskDesign("arousal", n_categories=7, items=12, repeats=4, main=True),
        TaskDesign("empathy", n_categories=4, items=12, reversed_items=4),
    ),
)
# Crowdsourcing: each person rates 64 of 2,000 items, which gives ten times the paper's ratings.
_SPARSE = Design(
    persons=5000,
    tasks=(
        TaskDesign("valence", n_categories=5, items=500, items_each=16, main=True),
        TaskDesign("arousal", n_categories=5, items=500, items_each=16, main=True),
        TaskDesign("dominance", n_categories=4, items=500, items_each=16),
        TaskDesign("familiarity", n_categories=7, items=500, items_each=16),
    ),
)
DESIGNS = {"paper": _PAPER, "quick": _QUICK, "sparse": _SPARSE}
