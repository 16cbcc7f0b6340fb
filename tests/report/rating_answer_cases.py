"""The few tables behind a report's opening answers, with numbers chosen by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.decide.recommendation import candidate, harmed_tasks, recommend, withhold
from mtirt.ratings.report.results import Results
from mtirt.render.provenance import StudyFiles

TASKS = ["joy", "<b>fear</b>"]
# Each model's elpd less the best one's, with its SE.
RANKING = {"mtGPCM_RSt": (0, 0), "GPCM_RSt": (-30, 5), "GPCM": (-200, 20)}
GAINS = {
    "shared": {"gain": 100, "gain_se": 10, "own_gain": 120, "own_gain_se": 12},
    "task-specific": {"gain": 2, "gain_se": 3, "own_gain": 120, "own_gain_se": 12},
    "too small to matter": {"gain": 0.1, "gain_se": 1, "own_gain": 1, "own_gain_se": 1},
    "not tested": {"gain": 9, "gain_se": 8, "own_gain": 10, "own_gain_se": 9},
}
MOVEMENT = {
    "n_ratings": [750, 250],
    "mean_change": [0.01, -0.02],
    "mean_absolute_change": [0.2, 0.6],
    "share_moved": [0.1, 0.5],
    "icc_raw": 0.3,
    "icc_corrected": 0.3,
    "icc_plausible": 0.3,
}


def answer_results(
    folder,
    verdict="shared",
    *,
    by_task=None,
    harmed=False,
    gains=None,
    ranking=RANKING,
    failed=(),
    high_k=0,
    se_ratio=1,
    outside=0,
    flagged=0,
    correct_with="auto",
    tasks=TASKS,
    highs=(5, 5),
    movement=None,
    correlation=((0.3, 0.1, 0.5), (0.25, 0.05, 0.45)),
    contrasts=(),
    priors="pooled",
    labels=(),
    withheld=(),
    held_out=(),
):
    """`correlation` and each of `contrasts` hold a raw and a corrected (estimate, low, high).

    `held_out` has the gains of `corrected` and `estimate` in the first task, whose raw r is 0.7.
    """
    cells = pd.MultiIndex.from_product([list("pqrs"), tasks, list("abc")])
    ratings = cells.to_frame(index=False, name=["person", "task", "item"]).assign(rating=1)
    for name in ("data", "checks"):
        (folder / name).mkdir()
    scales = [
        Task(task, 1, high, labels=list(labels)) for task, high in zip(tasks, highs, strict=False)
    ]
    Dataset(ratings, scales).write(folder / "data/ratings.csv", folder / "data/codebook.json")

    ranked = {model: model not in failed for model in ranking}
    transfer = pd.DataFrame(
        {"task": ["", *tasks], "verdict": [verdict, *(by_task or [verdict] * len(tasks))]}
    ).assign(
        **{"n_answers": 1000} | GAINS[verdict] | (gains or {}),
        model=candidate(ranked),
        n_answers_tested=1000,
        gain_if_shared=90,
        gain_per_answer=lambda table: table["gain"] / 1000,
        own_gain_per_answer=lambda table: table["own_gain"] / 1000,
        harmed=[False] * len(tasks) + [harmed],
    )[: None if candidate(ranked) else 0]
    decision = recommend(ranked, transfer, len(tasks), correct_with, False)
    decision = replace(decision, stimuli=list(tasks) if withheld or held_out else [])
    validity = pd.DataFrame(
        zip(["raw", "corrected", "estimate"], [0, *held_out], strict=True) if held_out else [],
        columns=["version", "gain"],
    ).assign(level="item", task=tasks[0], criterion="held-out raters", gain_se=0.01, n=40)
    decision = withhold(decision, list(withheld) or harmed_tasks(validity), len(tasks))
    decision.write(folder / "recommendation.json")
    comparison = pd.DataFrame(ranking.values(), columns=["elpd_diff", "se_diff"]).assign(
        task="",
        model=list(ranking),
        reference=next(iter(ranking)),
        se_diff_persons=lambda table: se_ratio * table["se_diff"],
        n_answers=1000,
        pareto_k_high=high_k,
        converged=list(ranked.values()),
    )
    # One swap of neighbours among four gives a rho of 1 - 6 * 2 / (4 * 15) = 0.8.
    means = pd.DataFrame({"raw": [1, 2, 3, 4], "corrected": [1, 3, 2, 4]})
    ends = [f"{version}{end}" for version in ("raw", "corrected") for end in ("", "_low", "_high")]
    tables = {
        "transfer": transfer,
        "validity": validity.assign(r=0.7 + validity["gain"], converged=True),
        "checks/person_rates": pd.DataFrame(
            {"model": "mtGPCM_RSt", "rate": "extreme", "outside": np.arange(100) < outside}
        ),
        "checks/person_fit": pd.DataFrame({"flagged": np.arange(4) < flagged}),
        "checks/item_fit": pd.DataFrame({"flagged": [False]}),
        "model_comparison": comparison,
        "correction_summary": pd.DataFrame(MOVEMENT | (movement or {})).assign(task=TASKS),
        "item_means": means.assign(task="joy"),
        "scale_scores": means.assign(scale="joy", task="joy", corrected=means["raw"] / 2),
        "scale_correlations": pd.DataFrame([np.ravel(correlation)], columns=ends).assign(
            scale=TASKS[0], other_scale=TASKS[1]
        ),
    }
    if contrasts:
        rows = [
            (f"0{number}", version, *values)
            for number, pair in enumerate(contrasts)
            for version, values in zip(("raw", "corrected"), pair, strict=True)
        ]
        tables["group_contrasts"] = pd.DataFrame(
            rows, columns=["group", "version", "difference", "low", "high"]
        ).assign(
            measure="scale_score", scale="joy", reference="NA", n_persons=9, n_reference=9, note=""
        )
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}
    study = {"models": list(ranking), "priors": priors, "remove_shift": "auto"}
    return Results(StudyFiles(files), study)
