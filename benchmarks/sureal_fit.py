"""Score stimuli with sureal's subject model (ITU-T P.913), in sureal's own environment.

    python sureal_fit.py RATINGS.csv OUTPUT.csv

The model weights each rater by their consistency and removes their bias, one task at a time.
"""

import sys
from types import SimpleNamespace

import pandas as pd
from sureal.dataset_reader import RawDatasetReader
from sureal.subjective_model import SubjectMLEModelProjectionSolver


def score(ratings: pd.DataFrame) -> pd.Series:
    opinions = {
        item: dict(zip(own["person"], own["rating"], strict=True))
        for item, own in ratings.groupby("item")
    }
    dataset = SimpleNamespace(
        ref_videos=[{"content_id": 0, "content_name": "all", "path": ""}],
        dis_videos=[
            {"content_id": 0, "asset_id": number, "path": item, "os": by_person}
            for number, (item, by_person) in enumerate(opinions.items())
        ],
    )
    result = SubjectMLEModelProjectionSolver(RawDatasetReader(dataset)).run_modeling()
    return pd.Series(result["quality_scores"], pd.Index(opinions, name="item"), name="sureal")


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], dtype={"person": str, "item": str}).dropna(subset="rating")
    scores = {task: score(own) for task, own in table.groupby("task")}
    pd.concat(scores, names=["task"]).to_csv(sys.argv[2])
