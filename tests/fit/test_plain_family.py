"""The routes of an untuned family, against the tuned ones on the family that has both."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stan_points import ALL_TERMS, awkward_dataset, problem_for, unwhitened_data

from mtirt.ratings.decide.transfer import transfer_test
from mtirt.ratings.families import PARTIAL_CREDIT
from mtirt.ratings.predict.predictions import predict
from predict.predict_cases import random_posterior

PLAIN = replace(ALL_TERMS, family=replace(PARTIAL_CREDIT, tuned=False))
DATA = awkward_dataset(persons=12)


@pytest.mark.parametrize("priors", ["paper", "pooled"])
def test_finite_differences_give_the_guides_of_the_derivatives_by_hand(priors):
    tuned, plain = (unwhitened_data(problem_for(DATA, m, priors)) for m in (ALL_TERMS, PLAIN))
    # The directions of a basis, and so the scores along them, have arbitrary signs.
    for name in tuned.keys() - {"basis", "beta_score", "tau_basis", "tau_guess"}:
        np.testing.assert_allclose(plain[name], tuned[name], 1e-5, 1e-6, err_msg=name)


def test_predictions_and_the_transfer_test_are_those_of_the_tuned_routes():
    tuned = random_posterior(DATA, ALL_TERMS, n_draws=60, spread=0.5)
    plain = replace(tuned, model=PLAIN)
    for stage in (lambda p: predict(DATA, p, "auto", 1), lambda p: transfer_test(DATA, p, "auto")):
        for ours, theirs in zip(*(vars(stage(p)).values() for p in (plain, tuned)), strict=True):
            pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-6)
