import pandas as pd
from made_up_study import make_study
from planned_studies import do

from mtirt.pipeline import rating_jobs as jobs


def test_every_published_value_gets_ours_or_a_reason(tmp_path):
    models = ["GPCM", "GPCM_RSt", "mtGPCM_RSt"]
    study = make_study(tmp_path, ["valence", "arousal"], models, unconverged=["GPCM"])
    do(jobs.describe(study, tmp_path))
    csv, markdown = do(jobs.compare_published(study, tmp_path))

    table = pd.read_csv(csv).fillna({"model": "", "task": "", "note": ""})
    assert table["section"].value_counts().to_dict() == {
        "V-A": 20,
        "Table III": 80,
        "Fig. 3 and V-D": 8,
    }
    assert table["simulated"].all()
    assert (table["ours"].notna() | (table["note"] != "")).all()

    rows = table.set_index(["statistic", "model", "task"])
    fitted = pd.read_csv(tmp_path / "GPCM" / "ratings.csv").query("task == 'arousal'")
    agreement = rows.loc["kappa", "GPCM", "arousal"]
    assert agreement["published"] == 0.482
    assert round(agreement["ours"], 9) == round((fitted["rating"] == fitted["predicted"]).mean(), 9)
    assert rows.loc["waic", "PCM", ""]["note"] == "the model is not in this study"
    assert "PCM_RSj" in rows.loc["gamma_scale_rho", "GPCM_RSt", ""]["note"]
    assert "priors alone" in rows.loc["gamma_mean", "mtGPCM_RSt", ""]["note"]

    lines = markdown.read_text(encoding="utf-8").splitlines()
    assert "simulated" in lines[0]
    flagged = [line for line in lines if "not converged" in line]
    assert len(flagged) == 10
    assert all("| GPCM |" in line for line in flagged)
