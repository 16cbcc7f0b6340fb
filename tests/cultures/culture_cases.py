"""A textbook simulator of two cultures with covariates, written apart from the library's own."""

import numpy as np
import pandas as pd
from scipy.special import softmax

TASKS, K = ("calm", "trust", "drive"), 5
PARAMETERS = [*(("theta", task) for task in TASKS), ("gamma", ""), ("log_gamma_scale", "")]
PARAMETERS += [("gamma_shift", "")]
# By parameter. The cultures differ in style alone.
SDS, CULTURE = np.array([0.8, 0.8, 0.8, 0.4, 0.25, 0.3]), np.array([0, 0, 0, 0.7, 0.2, 0.3])
EFFECTS = {"age": [0.02, 0, -0.01, 0.01, 0, 0.005], "hand": [0, 0.4, 0, -0.2, 0.1, 0]}


def survey(seed, persons=600, items=10, bias=None, vignettes=0):
    """Return a wide frame and its tasks. `bias` maps an item to its shift in culture b."""
    rng, keys = np.random.default_rng(seed), np.resize([1, 1, -1], items)
    frame = pd.DataFrame({"person": [f"p{j}" for j in range(persons)]})
    frame["culture"] = np.resize(["a", "b"], persons)
    frame["age"] = rng.integers(18, 70, persons)
    frame["hand"] = np.where(rng.random(persons) < 0.3, "left", "right")
    effects = rng.normal(0, SDS, (persons, len(SDS))) + np.outer(frame["culture"] == "b", CULTURE)
    effects += np.outer(frame["age"], EFFECTS["age"]) + np.outer(
        frame["hand"] == "left", EFFECTS["hand"]
    )
    *traits, gamma, log_scale, shift = (effects - effects.mean(axis=0)).T[..., None]
    weights, tasks = K / 2 - np.arange(1, K), {}
    for task, trait in zip(TASKS, traits, strict=True):
        own = np.append(keys, np.zeros(vignettes * (task == TASKS[0])))
        names = [f"{task}{i + 1}" for i in range(len(own))]
        log_slopes = rng.normal(0, 0.2, len(own))
        slopes = own * np.exp(log_slopes - log_slopes[:items].mean())
        for name, slope in zip(names, slopes, strict=True):
            beta = rng.normal(-0.3, 0.6) + rng.normal(-0.7 * weights, 0.2)
            steps = slope * trait - np.exp(log_scale) * (beta - shift) + weights * gamma
            steps += (bias or {}).get(name, 0) * (frame[["culture"]] == "b").to_numpy()
            chances = softmax(np.cumulative_sum(steps, axis=1, include_initial=True), axis=1)
            frame[name] = 1 + rng.multinomial(1, chances).argmax(axis=1)
        tasks[task] = {"scale": [1, K], "items": [f"{task}*"]}
        tasks[task] |= {
            key: [name for name, each in zip(names, own, strict=True) if each == value]
            for key, value in (("reversed", -1), ("vignettes", 0))
        }
    return frame.assign(simulated=True), tasks
