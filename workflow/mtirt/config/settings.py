"""The settings that belong to no one kind of study."""

from dataclasses import dataclass, field

DEFAULT_RESULTS = "results"
FAST_METHOD = "laplace"
FAST_NOTE = f"The models were fitted by a fast approximation (method: {FAST_METHOD})."


@dataclass(frozen=True)
class Planner:
    """A grid of designs: each number of `persons` with each number of questionnaire `items`."""

    persons: list[int] = field(default_factory=lambda: [25, 50, 100])
    items: list[int] = field(default_factory=lambda: [0, 10, 30, 90])
    main_items: int = 20
    categories: int = 5
    style_sd: float = 0.5
    task_style_sd: float = 0.2
    replications: int = 3
    seed: int = 1


@dataclass(frozen=True)
class Calibration:
    replications: int = 200
    models: list[str] = field(default_factory=lambda: ["mtGPCM_RSt", "mtGPCM_RStj"])
    seed: int = 1


@dataclass(frozen=True)
class Sampler:
    chains: int = 4
    warmup: int = 500
    draws: int = 1000
    seed: int = 1
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    method: str = "nuts"

    @property
    def is_fast(self) -> bool:
        return self.method == FAST_METHOD

    @property
    def draws_in_all(self) -> int:
        return self.draws * (1 if self.is_fast else self.chains)
