"""The results that an overview of the whole workflow shows, and how they are labelled there.

Each has a caption, workflow/report/<key>.rst. Captions are fixed text: users' text goes only into
labels, which are never read as markup.
"""

from pathlib import PurePath

from mtirt.pipeline.studies import AnyStudy, is_simulated

# The key is the file's name without its suffix, after `label_` in a label study.
TITLES = {
    "report": "The report",
    "validity": "The scores, judged from outside",
    "table3": "Table III",
    "model_comparison": "Model comparison",
    "transfer": "Whether style is shared",
    "correction_summary": "How much the ratings changed",
    "group_contrasts": "Group contrasts",
    "cross_validation": "Cross-validation",
    "published_comparison": "Published values beside simulated ones",
    "fig2": "Fig. 2: single-task against multitask style",
    "fig3": "Fig. 3: the distribution of style",
    "category_curves": "Category curves",
    "raw_corrected": "Raw against corrected",
    "groups": "Group contrasts",
    "category_shares": "Predictive check: category shares",
    "person_rates": "Predictive check: persons' rates",
    "label_report": "The report",
    "label_comparison": "Model comparison",
    "label_items": "Items and their classes",
    "label_gold_scores": "Scores against gold",
    "label_model_comparison": "Model comparison",
    "label_confusion": "Confusion matrices",
    "label_difficulty": "Item difficulty",
    "label_votes": "Predictive check: votes",
    "label_calibration": "Calibration against gold",
}
_CATEGORIES = {".html": "Reports", ".csv": "Tables", ".png": "Figures"}


def key_of(file: PurePath, of_labels: bool) -> str:
    return f"label_{file.stem}" if of_labels else file.stem


def category_of(file: PurePath) -> str:
    return _CATEGORIES[file.suffix]


def study_label(study: AnyStudy) -> str:
    return f"{study.name} (simulated data)" if is_simulated(study) else study.name


def labels(study: AnyStudy, key: str) -> dict[str, str]:
    return {"Study": study_label(study), "Shows": TITLES[key]}
