"""The decision that later stages act on."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

SHARED = "shared"
TASK_SPECIFIC = "task-specific"
TOO_SMALL = "too small to matter"
NOT_TESTED = "not tested"


@dataclass(frozen=True)
class Recommendation:
    model: str | None  # None: the ratings stay unchanged
    examined: str  # the model that checks and contrasts describe; `model`, if there is one
    verdict: str
    forced: bool
    reason: str
    converged: bool  # of `examined`
    simulated: bool
    stimuli: list[str] = field(default_factory=list)  # the tasks whose items get norms
    withheld: list[str] = field(default_factory=list)  # tasks that the correction would harm

    def model_of(self, task: str) -> str:
        """Name the model that corrects a task, as the tables do."""
        return self.model if self.model and task not in self.withheld else "none"

    def write(self, path: Path) -> None:
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False)
        path.write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Recommendation":
        return cls(**json.loads(path.read_text(encoding="utf-8")))
