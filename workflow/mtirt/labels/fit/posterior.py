"""An annotator model's draws: how Stan lays them out, their names, and their file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy  # loads its slow parts on first use
import xarray as xr
from numpy.typing import NDArray

from mtirt.core.arrays import Floats, Indices
from mtirt.labels.data.dataset import LabelData
from mtirt.labels.model import LABEL_MODELS, LabelModel, contrasts
from mtirt.labels.parameters import Parameters
from mtirt.labels.settings import LabelPriors
from mtirt.sampling.draws import Draws, all_draws, open_posterior

_SMALLEST = np.finfo(np.float32).tiny
_MOST_VALUES = 50_000_000
STAN_VARIABLES = (
    "log_prevalence",
    "log_confusion",
    "discrimination",
    "typical",
    "sds",
    "coefficient",
)
ANNOTATOR_PARAMETERS = ("confusion", "discrimination")


@dataclass(frozen=True, eq=False)
class LabelPosterior:
    """Draws on the first axis, chain after chain; the other axes are those of Parameters."""

    model: LabelModel
    prevalence: Draws
    confusion: Draws
    sd_difficulty: Draws | None = None
    coefficient: Draws | None = None
    discrimination: Draws | None = None

    def __len__(self) -> int:
        return len(self.prevalence)

    def draw(self, index: int) -> Parameters:
        return self._averaged(slice(index, index + 1))

    def thinned(self, most: int) -> Iterator[Parameters]:
        for index in np.linspace(0, len(self) - 1, min(most, len(self))).round():
            yield self.draw(int(index))

    def centre(self) -> Parameters:
        return self._averaged(slice(None))

    def _averaged(self, draws: slice) -> Parameters:
        def mean(values: Draws) -> Floats:
            return values[draws].mean(axis=0, dtype=np.float64)

        confusion = np.exp(_mean_log(self.confusion[draws]))
        return Parameters(
            self.model,
            mean(self.prevalence),
            confusion / confusion.sum(axis=-1, keepdims=True),
            1.0 if self.sd_difficulty is None else float(mean(self.sd_difficulty)),
            None if self.coefficient is None else mean(self.coefficient),
            None if self.discrimination is None else mean(self.discrimination),
        )


def _mean_log(values: Draws) -> Floats:
    total = np.zeros(values.shape[1:])
    for draw in values:
        total += np.log(np.maximum(draw, _SMALLEST))
    return total / len(values)


def label_posterior_of(draws: xr.Dataset, model: LabelModel) -> LabelPosterior:
    names = ("prevalence", "confusion", "sd_difficulty", "coefficient", "discrimination")
    arrays = {name: all_draws(draws[name]) for name in names if name in draws}
    if "coefficient" in arrays:
        stored = arrays["coefficient"]
        basis = model.basis(draws.sizes["class"])
        arrays["coefficient"] = stored @ basis.T if model.by_class else stored[..., np.newaxis]
    return LabelPosterior(model, **arrays)


def read_label_posterior(path: Path) -> LabelPosterior:
    """Draws are thinned where there are thousands of annotators."""
    with open_posterior(path) as tree:
        draws = tree["posterior"].to_dataset()
        step = 1 + draws["confusion"].size // _MOST_VALUES
        thinned = draws.isel(draw=slice(None, None, step))
        return label_posterior_of(thinned, LABEL_MODELS[tree.attrs["model"]])


@dataclass(frozen=True)
class Coordinates:
    model: LabelModel
    n_classes: int

    @property
    def irt(self) -> bool:
        return self.model.action == "eases"

    @property
    def learns_sd_difficulty(self) -> bool:
        return self.model.has_difficulty and not self.irt

    @cached_property
    def row_basis(self) -> Floats:
        """Turn coordinates into logits: [true class, answer, coordinate].

        The first is the log odds of the right answer against the mean wrong one.
        """
        size = self.n_classes
        first = contrasts(size).T
        first[:, 0] *= np.sqrt((size - 1) / size)
        return np.stack([np.roll(first, k, axis=0) for k in range(size)])

    def rows(self, confusion: Floats, discrimination: Floats | None) -> Floats:
        """Return [annotator, true class, coordinate]. Log discrimination comes last."""
        rows = np.einsum("jkc,krc->jkr", np.log(confusion), np.linalg.pinv(self.row_basis))
        return rows if discrimination is None else np.dstack([rows, np.log(discrimination)])

    @cached_property
    def row_sd(self) -> NDArray[np.int64]:
        """Number the SD of each coordinate: one for each class's first, and one for the rest."""
        numbers = np.full((self.n_classes, self.n_classes - 1 + self.irt), self.n_classes)
        numbers[:, 0] = np.arange(self.n_classes)
        return numbers

    @property
    def n_row_sds(self) -> int:
        return int(self.row_sd.max()) + 1 if self.model.pooled else 0

    def sd_scales(self, priors: LabelPriors) -> Floats:
        scales = [priors.annotator] * self.n_row_sds
        if self.irt:
            scales[-1] = priors.discrimination
        if self.learns_sd_difficulty:
            scales.append(priors.log_difficulty if self.model.exponential else priors.difficulty)
        return np.array(scales)


def confusion_draws(draws: dict[str, NDArray]) -> NDArray:
    """Return [chain, draw, annotator, true class, answer]."""
    n_chains, n_draws, size = draws["log_prevalence"].shape
    return np.exp(draws["log_confusion"]).reshape(n_chains, n_draws, -1, size, size)


def name_draws(draws: dict[str, NDArray], data: LabelData, coordinates: Coordinates) -> xr.Dataset:
    model, size = coordinates.model, len(data.classes)
    n_chains, n_draws, _ = draws["log_prevalence"].shape
    named: dict[str, tuple[list[str], NDArray]] = {
        "prevalence": (["class"], np.exp(draws["log_prevalence"])),
        "confusion": (["annotator", "true_class", "label"], confusion_draws(draws)),
    }
    if model.pooled:
        typical, sds = draws["typical"], draws["sds"]
        logits = np.einsum("adkr,kcr->adkc", typical[..., : size - 1], coordinates.row_basis)
        odds = np.exp(logits).astype(np.float32)
        named["typical_confusion"] = ["true_class", "label"], odds / odds.sum(-1, keepdims=True)
        named["sd_log_odds"] = ["true_class"], sds[..., :size]
        if size > 2:
            named["sd_errors"] = [], sds[..., size]
    if coordinates.irt:
        named["discrimination"] = ["annotator", "true_class"], draws["discrimination"]
        named["typical_discrimination"] = ["true_class"], np.exp(typical[..., -1])
        named["sd_log_discrimination"] = [], sds[..., -1]
    if coordinates.learns_sd_difficulty:
        named["sd_difficulty"] = [], sds[..., -1]
    if model.has_difficulty and data.predictor_names:
        basis = model.basis(size).astype(np.float32)
        named["coefficient"] = (
            (["predictor", "label"], draws["coefficient"] @ basis)
            if model.by_class
            else (["predictor"], draws["coefficient"][..., 0])
        )
    names = {"annotator": data.annotators, "predictor": data.predictor_names}
    names |= dict.fromkeys(["class", "true_class", "label"], data.classes)
    used = {dim for dims, _ in named.values() for dim in dims}
    return xr.Dataset(
        {name: (["chain", "draw", *dims], values) for name, (dims, values) in named.items()},
        coords={
            "chain": np.arange(n_chains),
            "draw": np.arange(n_draws),
            **{dim: np.array(texts, dtype=object) for dim, texts in names.items() if dim in used},
        },
    )


def agreeing_chains(confusion: NDArray, data: LabelData) -> tuple[list[int], bool]:
    """Return the chains that may be averaged, and whether any chain has its classes switched.

    Each chain's true classes are matched with the answers that they mostly get. The chains that
    match each class with its own name are kept, or else the largest group that match alike. Only
    known labels can show that the annotators are mostly wrong, so only then may all chains say so.
    """
    typical = np.einsum("ajkc,j->akc", confusion.mean(axis=1, dtype=np.float64), data.workload)
    matches = [
        tuple(scipy.optimize.linear_sum_assignment(table, maximize=True)[1]) for table in typical
    ]
    own_names, commonest = tuple(range(len(data.classes))), Counter(matches).most_common(1)[0][0]
    kept = own_names if own_names in matches else commonest
    chains = [chain for chain, match in enumerate(matches) if match == kept]
    unexplained = kept != own_names and not _known_labels_bear_out(np.array(kept), data)
    return chains, len(chains) < len(matches) or unexplained


def _known_labels_bear_out(match: Indices, data: LabelData) -> bool:
    known = data.known[data.item]
    answers, known = data.label[known >= 0], known[known >= 0]
    return bool((answers == match[known]).sum() > (answers == known).sum())
