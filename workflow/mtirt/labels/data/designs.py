"""The label studies that can be simulated."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LabelDesign:
    """Annotators' log confusions scatter around those of `confusion`, with `annotator_sd`."""

    model: str
    classes: tuple[str, ...] = ("a", "b", "c")
    prevalence: tuple[float, ...] = (0.45, 0.35, 0.2)
    confusion: tuple[tuple[float, ...], ...] = (
        (0.8, 0.12, 0.08),
        (0.1, 0.75, 0.15),
        (0.08, 0.12, 0.8),
    )
    items: int = 300
    annotators: int = 10
    labels_per_item: int = 6
    guessers: int = 0  # the last annotators, whose answers ignore the true class
    annotator_sd: float = 0.4
    sd_difficulty: float = 1.0
    log_discrimination_sd: float = 0.3


LABEL_DESIGNS = {
    "ice_cream": LabelDesign(
        "additive",
        classes=("chocolate", "lemon", "orange"),
        prevalence=(0.3, 0.35, 0.35),
        confusion=((0.98, 0.01, 0.01), (0.005, 0.845, 0.15), (0.005, 0.15, 0.845)),
        items=150,
        annotators=8,
        labels_per_item=5,
        guessers=1,
        annotator_sd=0.3,
    ),
    "dawid_skene": LabelDesign("dawid_skene", annotator_sd=0.6),
    "dawid_skene_pooled": LabelDesign("dawid_skene_pooled"),
    "binary_irt": LabelDesign(
        "binary_irt",
        classes=("a", "b"),
        prevalence=(0.6, 0.4),
        confusion=((0.85, 0.15), (0.2, 0.8)),
    ),
    "flattening": LabelDesign("flattening", sd_difficulty=0.6),
    "additive": LabelDesign("additive"),
    "multiplicative": LabelDesign("multiplicative", sd_difficulty=0.5),
}
