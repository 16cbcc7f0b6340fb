"""Simulated studies with made-up posteriors, and their integrals on a dense common grid."""

from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, softmax

from mtirt.labels.data.simulate import simulate_labels
from mtirt.labels.fit.posterior import LabelPosterior
from mtirt.labels.model import LABEL_MODELS
from mtirt.labels.parameters import Parameters


def study(name, classes, sd, items, per_item, annotators=12, draws=40, predictors=0, blur=0.2):
    rng, model = np.random.default_rng(1), LABEL_MODELS[name]
    logits = 2 * np.eye(classes) + rng.normal(0, 0.5, (annotators, classes, classes))
    truth = Parameters(
        model,
        rng.dirichlet(np.full(classes, 10)),
        softmax(logits, axis=-1),
        sd,
        rng.normal(0, sd / 2, (predictors, len(model.basis(classes)))) if predictors else None,
        rng.lognormal(0, 0.3, (annotators, 2)) if name == "binary_irt" else None,
    )
    columns = rng.normal(size=(items, predictors)) if predictors else None
    data = simulate_labels(truth, items, per_item, rng, columns).data
    return data, posterior_around(truth, draws, blur, rng)


def posterior_around(truth, draws, blur, rng):
    def noise(values, scale):
        return rng.normal(0, scale, (draws, *np.shape(values)))

    def rescaled(values):
        return None if values is None else values * np.exp(noise(values, blur / 2))

    has_sd = truth.model.has_difficulty and truth.discrimination is None
    return LabelPosterior(
        truth.model,
        softmax(np.log(truth.prevalence) + noise(truth.prevalence, blur / 2), axis=-1),
        softmax(np.log(truth.confusion) + noise(truth.confusion, blur), axis=-1),
        rescaled(truth.sd_difficulty) if has_sd else None,
        rescaled(truth.coefficient),
        rescaled(truth.discrimination),
    )


def grid(parameters, step, reach=5.5):
    n_effects = len(parameters.basis)
    axis = np.arange(-reach, reach + step / 2, step)
    nodes = np.array(list(product(axis, repeat=n_effects)))
    return parameters.sd_difficulty * nodes[(nodes**2).sum(axis=1) <= reach**2]


def log_answers(parameters, effects):
    """[annotator, answer, true class, node], from each model's own formula."""
    log = np.log(parameters.confusion).transpose(0, 2, 1)[..., None]
    match parameters.model.name:
        case "additive":
            log = log + (effects @ parameters.basis).T[:, None]
        case "multiplicative":
            log = log * np.exp(effects).T[:, None]
        case "flattening":
            log = log / np.exp(effects[:, 0])
        case "binary_irt":
            correct = parameters.discrimination[:, None] * np.eye(2)
            log = log + correct[..., None] * effects[:, 0]
    return log_softmax(log, axis=1)


def log_joint(data, parameters, effects):
    """[item, class, node]"""
    n_classes, table = len(data.classes), log_answers(parameters, effects)
    counts = csr_array(
        (np.ones(len(data.item)), (data.item, data.annotator * n_classes + data.label)),
        shape=(len(data.items), len(data.annotators) * n_classes),
    )
    log = (counts @ table.reshape(counts.shape[1], -1)).reshape(-1, n_classes, len(effects))
    expected = parameters.expected_effects(data.standard_predictors)
    prior = (expected @ effects.T - (effects**2).sum(axis=1) / 2) / parameters.sd_difficulty**2
    log += log_softmax(prior, axis=1)[:, None] + np.log(parameters.prevalence)[:, None]
    known = data.known[:, None]
    log[(known >= 0) & (known != np.arange(n_classes))] = -np.inf
    return log


def brute_force(data, posterior, step, reach=5.5):
    """Class probabilities, and the log likelihood by [item, draw]."""
    joint = np.stack(
        [
            logsumexp(log_joint(data, draw, grid(draw, step, reach)), axis=2)
            for draw in posterior.thinned(len(posterior))
        ],
        axis=-1,
    )
    return softmax(joint, axis=1).mean(axis=2), logsumexp(joint, axis=1)
