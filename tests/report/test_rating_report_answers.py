"""What the opening answers must and must not say."""

import re
from dataclasses import replace
from math import nan

import pandas as pd
import pytest

from mtirt.ratings.report.correction import change_answer, change_findings
from mtirt.ratings.report.models import model_answer
from mtirt.ratings.report.recommendation import caveats
from mtirt.ratings.report.scores import file_answer, removal_answer, validity_answers
from mtirt.ratings.report.style import style_answer
from mtirt.render.blocks import plain
from report.rating_answer_cases import answer_results

NULL, SPECIFIC, UNTESTED = "too small to matter", "task-specific", "not tested"
LEVEL = {"GPCM": (0, 0), "mtGPCM_RSt": (-1, 2)}
NO_MULTITASK_FIT = {
    "ranking": {"GPCM": (0, 0), "mtGPCM_RSt": (50, 5)},
    "failed": ["mtGPCM_RSt"],
    "verdict": UNTESTED,
}
FORCED_FAILURE = NO_MULTITASK_FIT | {"correct_with": "mtGPCM_RSt"}
POSITIVE, UNCLEAR, NEGATIVE = (0.5, 0.2, 0.8), (0.1, -0.2, 0.4), (-0.4, -0.7, -0.1)

# The study, the tone, what must be said, and what must not.
STYLE = {
    "shared": ({}, "neutral", ["it is shared across tasks.", "10.5% more", "100.0 (SE 10.0)"], []),
    "an exception": (
        {"by_task": ["shared", SPECIFIC], "harmed": True},
        "caution",
        ["not every task", "task-specific in “<b>fear</b>”", "worsens predictions in “<b>fear"],
        ["“joy”"],
    ),
    "null": (
        {"verdict": NULL, "ranking": LEVEL},
        "neutral",
        ["No response style", "0.0010"],
        ["too uncertain"],
    ),
    "an imprecise null": (
        {"verdict": NULL, "ranking": LEVEL, "gains": {"own_gain_se": 3}},
        "neutral",
        ["0.0010 (SE 0.0030)", "too uncertain to rule out a style that matters", "cannot rule"],
        [],
    ),
    "null against LOO": (
        {"verdict": NULL},
        "neutral",
        ["other evidence differs", "better than GPCM, which has no style, by 200.0"],
        ["No response style"],
    ),
    "null but for a task": (
        {"verdict": NULL, "ranking": LEVEL, "by_task": [NULL, SPECIFIC]},
        "neutral",
        ["Over all tasks", "task-specific in"],
        ["No response style"],
    ),
    "specific": ({"verdict": SPECIFIC}, "neutral", ["specific to each", "about 90"], ["is shared"]),
    "too few": (
        {"verdict": UNTESTED, "ranking": LEVEL},
        "caution",
        ["cannot tell", "9.0 (SE 8.0)", "no evidence against a style"],
        ["No response style", "signs"],
    ),
    "one task": (
        {"verdict": UNTESTED, "tasks": ["joy"], "gains": {"gain": nan, "own_gain": 50}},
        "caution",
        ["signs of a response style", "only one", "50.0 (SE 9.0)"],
        ["nan"],
    ),
    "a lead that slopes could explain": (
        {"verdict": UNTESTED, "ranking": {"GPCM_RSt": (0, 0), "PCM": (-200, 20)}},
        "caution",
        ["cannot tell", "needs a multitask model"],
        ["signs"],
    ),
    "not converged": (NO_MULTITASK_FIT, "caution", ["mtGPCM_RSt did not converge"], ["signs"]),
    "no style model": (
        {"verdict": UNTESTED, "ranking": {"PCM": (0, 0)}},
        "caution",
        ["cannot tell whether there is a response style: none of its models has one."],
        [],
    ),
    "two categories": (
        {"verdict": UNTESTED, "ranking": LEVEL, "gains": {"n_answers": 0, "own_gain": nan}},
        "caution",
        ["cannot show in answers with only two categories"],
        ["raters"],
    ),
}
MODEL = {
    "clear": ({}, "good", ["mtGPCM_RSt is recommended.", "GPCM_RSt, by 30.0"], ["do not separate"]),
    "a tie": (
        {"ranking": {"mtGPCM_RSt": (0, 0), "mtPCM_RSt": (-3, 2), "GPCM": (-50, 5)}},
        "good",
        ["do not separate it from mtPCM_RSt:", "of the 2 multitask"],
        ["clearly"],
    ),
    "beaten": (
        {"ranking": {"GPCM_RSt": (0, 0), "mtGPCM_RSt": (-30, 5)}},
        "caution",
        ["with reservations", "GPCM_RSt, which gives each task its own style, predicts clearly"],
        [],
    ),
    "just behind": ({"ranking": LEVEL}, "good", ["could be chance"], ["clearly"]),
    "one of several": (
        {"ranking": LEVEL | {"mtPCM_RSt": (-3, 2), "PCM": (-50, 5)}},
        "good",
        ["Nor is GPCM clearly ahead of mtPCM_RSt."],
        [],
    ),
    "a better fit failed": (
        {"ranking": {"mtPCM_RSt": (0, 0), "mtGPCM_RSt": (40, 5)}, "failed": ["mtGPCM_RSt"]},
        "good",
        ["mtPCM_RSt is recommended", "only converged", "mtGPCM_RSt did not converge"],
        ["clearly better"],
    ),
    "a lead that rests on a few persons": (
        {"se_ratio": 4},
        "good",
        ["with other raters its lead over GPCM_RSt may not hold"],
        ["clearly"],
    ),
    "misfit": (
        {"outside": 30},
        "caution",
        ["reservations", "For 30% of", "give extreme answers"],
        [],
    ),
    "misses by chance": ({"outside": 8}, "good", [], ["mispredicts"]),
    "high k": ({"high_k": 50}, "caution", ["unreliable for 5% of the answers"], []),
    "null": ({"verdict": NULL}, "neutral", ["No correction is recommended."], []),
    "untested": ({"verdict": UNTESTED}, "caution", ["on this evidence"], []),
    "forced on a null": (
        {"verdict": NULL, "correct_with": "GPCM_RSt"},
        "caution",
        ["No correction is recommended, but GPCM_RSt was used", "too small"],
        ["RSt is recommended"],
    ),
    "forced another": (
        {"correct_with": "GPCM_RSt"},
        "caution",
        ["mtGPCM_RSt is recommended, but GPCM_RSt was used"],
        [],
    ),
    "forced where it harms every task": (
        {"correct_with": "mtGPCM_RSt", "tasks": ["joy"], "held_out": (-0.05, 0.1)},
        "caution",
        ["No correction is recommended, but", "means worse"],
        [],
    ),
    "forced the same": ({"correct_with": "mtGPCM_RSt"}, "good", ["is recommended."], ["but"]),
    "forced none": ({"correct_with": "none"}, "caution", ["but the ratings were left"], []),
    "not converged": (FORCED_FAILURE, "bad", ["do not rely"], ["RSt is recommended"]),
}
CHANGE = {
    "weighted by answers": (
        {},
        "neutral",
        ["by 0.30 scale points", "20% of", "correlate 1.000", "No correlation changed in signif"],
        ["not itself", "the mean of", "priors"],
    ),
    "worded categories": (
        {"labels": "abcde"},
        "neutral",
        ["by 0.30 categories", "half a category"],
        ["point"],
    ),
    "unlike scales that move alike": (
        {"highs": (5, 9), "movement": {"mean_absolute_change": [0.201, 0.202]}},
        "neutral",
        ["by 0.20 scale points on average."],
        ["depending"],
    ),
    "the paper's priors": ({"priors": "paper"}, "neutral", ["move everyone in the same way"], []),
    "unlike scales": ({"highs": (5, 9)}, "neutral", ["between 0.20 and 0.60 scale points"], []),
    "agreement falls": (
        {"movement": {"icc_corrected": [0.25, 0.2]}},
        "caution",
        ["agreement between raters fell.", "fell by between 0.05 and 0.10 in every task"],
        ["rose"],
    ),
    "agreement rises by smoothing": (
        {"movement": {"icc_corrected": [0.35, 0.2], "icc_plausible": [0.28, 0.2]}},
        "caution",
        [
            "fell in 1 of 2 tasks",
            "fell by 0.10 in “<b>fear</b>”",
            "rose by 0.05 in “joy”",
            "vanishes",
        ],
        [],
    ),
    "a mean moves": (
        {"movement": {"mean_change": [0.15, -0.3]}},
        "neutral",
        ["the mean of “<b>fear</b>” fell by 0.30"],
        [],
    ),
    "no agreement": ({"movement": {"icc_raw": nan}}, "neutral", [], ["Agreement"]),
    "groups": (
        {"contrasts": [(POSITIVE, UNCLEAR), (POSITIVE, NEGATIVE), (UNCLEAR, UNCLEAR)]},
        "caution",
        [
            "2 of 3 group differences",
            "“joy” (“01” less “NA”) went from 0.50 to -0.40 and became significant in the opposite",
            "need not itself be significant",
        ],
        ["of 1 correlation"],
    ),
    "a correlation appears": (
        {"correlation": (UNCLEAR, POSITIVE)},
        "caution",
        ["changed for the correlation.", "from 0.10 to 0.50 and became significant;"],
        [],
    ),
    "the largest change is not the one in significance": (
        {"contrasts": [(POSITIVE, (2.0, 1.7, 2.3)), (POSITIVE, UNCLEAR)]},
        "caution",
        ["1 of 2 group differences", "(“01” less “NA”) went from 0.50 to 0.10 and lost"],
        ["2.00"],
    ),
    "an absent interval": (
        {"correlation": (POSITIVE, (nan, nan, nan))},
        "neutral",
        [],
        ["significan"],
    ),
    "null": ({"verdict": NULL}, "neutral", ["No rating changed"], ["moved"]),
    "not converged": (FORCED_FAILURE, "bad", ["cannot be trusted"], ["significan"]),
}
JARGON = ["R-hat", "elpd", "PCM"]
FILE = {
    "a survey": ({}, "good", ["of persons.csv", "plausible.csv"], ["item_means", *JARGON]),
    "stimuli": ({"held_out": (0, 0.1)}, "good", ["estimate column of item_means.csv"], JARGON),
    "beaten": ({"held_out": (0, -0.1)}, "caution", ["In “joy” raw means did clearly better"], []),
    "flags": ({"flagged": 2}, "good", ["2 persons that the checks flag"], []),
    "null": ({"verdict": NULL}, "good", ["of persons.csv"], ["plausible"]),
    "not converged": (FORCED_FAILURE, "bad", ["Do not use the corrected"], ["Use the", *JARGON]),
}
REMOVAL = {
    "shared": ({}, "good", ["Response style was removed."], ["raw", *JARGON]),
    "misfit": ({"outside": 30}, "caution", ["report the raw results too", "reservations"], []),
    "harmed": ({"harmed": True}, "caution", ["may distort “<b>fear</b>”"], []),
    "withheld in one": (
        {"withheld": ["<b>fear</b>"], "harmed": True},
        "good",
        ["in 1 of 2 tasks", "In “<b>fear</b>” the corrected means agreed less"],
        ["may distort", *JARGON],
    ),
    "withheld in all": ({"withheld": ["joy", "<b>fear</b>"]}, "neutral", ["means worse"], JARGON),
    "null": ({"verdict": NULL}, "neutral", ["not removed, because the persons hardly"], JARGON),
    "specific": ({"verdict": SPECIFIC}, "neutral", ["differs from task to task"], []),
    "forced": ({"correct_with": "GPCM_RSt"}, "caution", ["report the raw results too"], []),
    "forced despite harm": (
        {"correct_with": "mtGPCM_RSt", "held_out": (-0.05, 0.1)},
        "caution",
        ["In “joy” the corrected means agreed less"],
        [],
    ),
    "forced, with nothing to remove": (
        {"ranking": {"mtGPCM_RSa": (0, 0)}, "correct_with": "mtGPCM_RSa"},
        "caution",
        ["was not removed", "answering high or low"],
        ["habit of favouring"],
    ),
    "forced none": ({"correct_with": "none"}, "caution", ["found but not removed"], []),
    "untested for now": (NO_MULTITASK_FIT, "caution", ["may change"], JARGON),
    "not converged": (FORCED_FAILURE, "bad", ["did not converge"], []),
}
VALIDITY = {
    "better": ({"held_out": (0, 0.1)}, "good", ["better with other", "0.80 against 0.70"], []),
    "within noise": ({"held_out": (0, 0.015)}, "neutral", ["about as well"], ["better with"]),
    "worse": ({"held_out": (0, -0.1)}, "caution", ["agree less", "worse in “joy”"], []),
}


def validity_answer(results):
    (answer,) = validity_answers(results)
    return answer


CASES = [
    pytest.param(answer, *case, id=f"{answer.__name__}: {name}")
    for answer, cases in (
        (style_answer, STYLE),
        (model_answer, MODEL),
        (change_answer, CHANGE),
        (file_answer, FILE),
        (removal_answer, REMOVAL),
        (validity_answer, VALIDITY),
    )
    for name, case in cases.items()
]


@pytest.mark.parametrize(("write", "study", "tone", "said", "unsaid"), CASES)
def test_an_answer_follows_from_the_tables(write, study, tone, said, unsaid, tmp_path):
    answer = write(answer_results(tmp_path, **study))
    text = f"{answer.headline} {plain(answer.detail)}"
    assert [words for words in said if words not in text] == [], text
    assert [words for words in unsaid if words in text] == [], text
    assert answer.tone == tone
    assert "fear" not in answer.headline


def test_a_criterion_counts_by_its_size_and_only_where_raw_scores_go_with_it(tmp_path):
    results = answer_results(tmp_path, held_out=(0, 0.1))
    own = results.validity
    falling = own.assign(criterion="errors", r=-own["r"])
    unrelated = own.assign(criterion="age", r=0.01, gain=0)
    pd.concat([own, falling, unrelated]).to_csv(tmp_path / "validity.csv", index=False)
    answer = validity_answer(replace(results))
    assert "better with your criterion than raw means do: r 0.80 against 0.70." in answer.headline
    assert "the 1 pair" in answer.detail


def test_the_opening_keeps_every_warning_and_the_evidence_has_the_rest(tmp_path):
    results = answer_results(
        tmp_path,
        priors="paper",
        movement={"icc_corrected": 0.2},
        contrasts=[(POSITIVE, UNCLEAR), (POSITIVE, NEGATIVE), (UNCLEAR, UNCLEAR)],
    )
    opening, evidence = plain(change_answer(results).detail), " ".join(change_findings(results))
    assert len(re.findall(r"\.(?: |$)", opening)) == 4
    for words in ("fell by 0.10", "from 0.50 to -0.40", "move everyone"):
        assert words in opening
        assert words in evidence
    for words in (
        "items' raw and corrected ranks correlate 0.800",
        "persons' raw and corrected ranks correlate 1.000",
        "went from 0.30 to 0.25, and stayed significant",
        "1 lost significance and 1 became significant in the opposite direction",
    ):
        assert words not in opening
        assert words in evidence


@pytest.mark.parametrize(("icc", "end"), [(0.3, "."), ([0.3, nan], " in “joy”."), (nan, None)])
def test_agreement_is_called_unchanged_only_where_it_is_known(icc, end, tmp_path):
    found = change_findings(answer_results(tmp_path, movement={"icc_raw": icc}))
    expected = [f"Agreement between raters (ICC) hardly changed{end}"] if end else []
    assert [text for text in found if "ICC" in text] == expected


def test_no_model_is_said_to_beat_a_fit_that_failed(tmp_path):
    ranking = {"GPCM": (0, 0), "mtGPCM_RSt": (-50, 5)}
    study = {"ranking": ranking, "failed": list(ranking), "correct_with": "mtGPCM_RSt"}
    results = answer_results(tmp_path, UNTESTED, **study)
    tables = results.comparison, results.transfer
    text = " ".join(caveats(results.dataset, results.decision, *tables, "pooled"))
    assert "No fit converged" in text
    assert "clearly better" not in text
    assert "ranked last" not in text
