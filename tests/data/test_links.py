import pandas as pd

from mtirt.ratings.data.dataset import Dataset, Task
from mtirt.ratings.data.design import link_caution, unlinked_tasks
from mtirt.ratings.model import MODELS
from mtirt.ratings.report.notes import notes_markdown
from predict.predict_cases import random_posterior

TWO_GROUPS = [("a", "x", 1), ("b", "x", 2), ("c", "y", 1), ("d", "y", 3)]


def dataset(rows):
    table = pd.DataFrame(rows, columns=["person", "item", "rating"]).assign(task="mood")
    return Dataset(table.astype({"rating": "Int64"}), [Task("mood", 1, 3)])


def test_groups_without_a_common_answered_item_are_named():
    apart = dataset([*TWO_GROUPS, ("a", "y", None), ("e", "z", None)])
    assert unlinked_tasks(apart) == {"mood": 2}
    assert "'mood'" in link_caution(apart)
    notes = notes_markdown(apart, random_posterior(apart, MODELS["mtPCM_RSt"]), True, "auto")
    assert "no item in common" in notes


def test_one_shared_rater_links_the_groups():
    assert link_caution(dataset([*TWO_GROUPS, ("a", "y", 2)])) is None
