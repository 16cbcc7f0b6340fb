"""The files of a label study that inform its fit, and how they are to be read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class LabelsFile:
    """Plain data, so that a rule can pass it to its job. Gold is not here: it informs no fit.

    `columns` maps item, annotator and label to headers. `annotators` or `items` holds names or
    patterns of the columns of a wide file. The options for reading apply to `files` alone.
    """

    files: list[str]
    columns: dict[str, str] = field(default_factory=dict)
    annotators: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    known: str | None = None
    predictors: str | None = None
    predictor_columns: list[str] = field(default_factory=list)
    encoding: str | None = None
    separator: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
