from dataclasses import replace

import numpy as np
from predict_cases import COMBINED, exact_corrected, random_posterior, small_dataset

from mtirt.ratings.scores.versions import corrected_ratings


def test_with_groups_the_pull_is_kept_relative_to_the_persons_own_group():
    alone = small_dataset(n_persons=6, n_items=2)
    dataset = replace(alone, groups=dict(zip(alone.persons, "aabbb", strict=False)))
    posterior = random_posterior(dataset, COMBINED, n_draws=3)
    rows = np.flatnonzero(dataset.category >= 0)
    exact = np.zeros(len(dataset.ratings))
    exact[rows] = [exact_corrected(dataset, posterior, row, "target") for row in rows]
    found = corrected_ratings(dataset, posterior, True)[rows]
    # The draws are singles.
    np.testing.assert_allclose(found, dataset.to_rating(exact)[rows], atol=1e-6)
    assert not np.allclose(found, corrected_ratings(alone, posterior, True)[rows], atol=1e-3)
