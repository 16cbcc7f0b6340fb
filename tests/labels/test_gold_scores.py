import numpy as np
import pandas as pd
import pytest
from decide_study import Study
from planned_studies import do, label_study
from scipy.stats import binomtest, sem

from mtirt.labels.data.dataset import LabelData
from mtirt.labels.gold import calibration_bins, item_scores
from mtirt.pipeline import label_jobs as jobs


def score(folder, gold):
    data = LabelData(
        ["007", "NA", "c", "known", "no gold"],
        ["x"],
        ["1", "NA"],
        item=[0, 0, 1, 1, 2, 3, 4],
        annotator=[0] * 7,
        label=[0, 0, 0, 1, 1, 0, 1],
        all_classes=["1", "unused", "NA"],
        known=[-1, -1, -1, 0, -1],
    )
    study = Study(folder, data)
    p = [[0.8, 0, 0.2], [0.5, 0, 0.5], [0.1, 0, 0.9], [1, 0, 0], [1, 0, 0]]
    study.add("dawid_skene", -1.0, p, switching=True)
    study.decide()
    pd.DataFrame(gold.items(), columns=["item", "truth"]).to_csv(
        folder / "data/gold.csv", index=False
    )
    study.do(jobs.score_against_gold)
    return study.table("gold_scores").set_index("model")


@pytest.mark.parametrize(("unchosen", "share"), [("unused", 1 / 4), ("undeclared", 1e-6)])
def test_scores_match_a_calculation_by_hand(tmp_path, unchosen, share):
    scores = score(tmp_path, {"007": "1", "NA": "NA", "c": unchosen, "known": "1"})
    by_hand = {
        "accuracy": [1, 0.5, 0],
        "log_loss": -np.log([0.8, 0.5, 1e-6]),
        "brier": [0.08, 0.5, 1.82],
    }
    for measure, values in by_hand.items():
        assert scores.loc["recommended", measure] == pytest.approx(np.mean(values))
        assert scores.loc["recommended", f"{measure}_se"] == pytest.approx(sem(values))
    smoothed = -np.log([3 / 5, 2 / 5, share]).mean()
    assert scores.loc["smoothed_votes", "log_loss"] == pytest.approx(smoothed)
    if unchosen == "unused":
        assert scores.loc["guessing", list(by_hand)].tolist() == pytest.approx(
            [1 / 3, np.log(3), 2 / 3]
        )
    assert set(scores["n_items"]) == {3}
    assert set(scores.index[~scores["converged"]]) == {"recommended", "dawid_skene"}


def test_gold_for_known_items_alone_scores_nothing(tmp_path, caplog):
    scores = score(tmp_path, {"known": "1"})
    assert set(scores["n_items"]) == {0} and scores["accuracy"].isna().all()
    assert "No item is scored" in caplog.text
    pdf, _ = do(jobs.draw_gold_calibration(label_study(), tmp_path))
    assert pdf.read_bytes().startswith(b"%PDF")


def test_true_probabilities_are_calibrated_and_intervals_are_wilsons():
    rng = np.random.default_rng(1)
    p = rng.dirichlet([0.3] * 3, 20_000)
    bins = calibration_bins(item_scores(p, rng.multinomial(1, p).argmax(axis=1)))
    assert bins["n_items"].sum() == len(p)
    for row in bins.itertuples():
        assert row.confidence_from <= row.confidence <= row.confidence_to
        assert abs(row.accuracy - row.confidence) < row.high - row.low
        test = binomtest(round(row.accuracy * row.n_items), row.n_items)
        assert (row.low, row.high) == pytest.approx(test.proportion_ci(method="wilson"))
