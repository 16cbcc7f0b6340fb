"""Stand-ins for task names that a medium cannot print."""

from collections.abc import Callable


def task_labels(tasks: list[str], printable: Callable[[str], bool]) -> dict[str, str]:
    """Map each task to its name or, failing that, to "Task" and its position from 1."""
    labels = {}
    for position, task in enumerate(tasks, start=1):
        stand_in = f"Task {position}"
        while stand_in in tasks:
            stand_in += "*"
        labels[task] = task if printable(task) else stand_in
    return labels
