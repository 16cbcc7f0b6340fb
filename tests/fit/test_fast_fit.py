import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtirt
from browser.browser_pages import check_report
from mtirt.config.settings import FAST_NOTE, Sampler
from mtirt.ratings.data.simulate import simulate
from mtirt.ratings.fit.fitting import fit
from mtirt.ratings.model import MODELS
from mtirt.sampling.approximation import Normal
from mtirt.sampling.diagnostics import mismatch

FAST = Sampler(method="laplace")


@given(st.integers(0, 2**31), st.integers(2, 5))
def test_a_hundred_draws_and_gradients_give_a_normal_with_correlated_blocks(seed, width):
    rng, size = np.random.default_rng(seed), 30 * width
    blocks = np.arange(size).reshape(width, 30).T
    root = np.zeros((size, size))
    for block in blocks:
        own = np.tril(rng.uniform(-1, 1, (width, width)), -1) + np.eye(width)
        root[np.ix_(block, block)] = own * rng.uniform(0.5, 1.5, width)
    mean, white = rng.normal(0, 3, size), rng.normal(size=(2, 60, size))
    found = Normal.estimate(mean + white @ root.T, -white @ np.linalg.inv(root), blocks)

    def position(white):
        values = found.shape.position(white)
        values[..., blocks] = np.matvec(found.mixing, values[..., blocks])
        return values

    factor, sd = position(np.eye(size)), np.linalg.norm(root, axis=1)
    # The draws alone would be off by 0.09 SDs, and their correlations by as much.
    assert np.abs((position(found.centre) - mean) / sd).max() < 0.02
    assert np.abs((factor.T @ factor - root @ root.T) / np.outer(sd, sd)).max() < 0.03


@pytest.mark.parametrize(
    ("scale", "move", "strict", "fault"),
    [
        (1, 0, True, ""),
        (0.85, 0, True, "too narrow"),
        (1.15, 0, True, "too wide"),
        (1, 0.3, True, "SDs off"),
        (1.5, 0, False, ""),
        (0.7, 0, False, "too narrow"),
    ],
)
def test_the_check_finds_a_wrong_width_or_mean(scale, move, strict, fault):
    rng = np.random.default_rng(0)
    draws, exact = move + scale * rng.normal(size=(1, 1000, 200)), rng.normal(size=(2, 60, 200))
    found = mismatch(draws, exact, strict).fault("x")
    assert fault in found and bool(found) == bool(fault)


def test_the_check_refuses_a_pilot_whose_spread_wanders_even_if_it_is_right_on_average():
    rng = np.random.default_rng(0)
    spread = np.sqrt(np.linspace(0.1, 1.9, 120)).reshape(2, 60, 1)
    found = mismatch(rng.normal(size=(1, 1000, 200)), spread * rng.normal(size=(2, 60, 200)), True)
    assert found.width == pytest.approx(1, abs=0.02) and "uncertain" in found.fault("x")


@pytest.fixture(scope="module")
def dataset():
    return simulate("quick", 1, persons=80).dataset


def test_the_draws_match_those_of_nuts_whatever_the_threads(dataset):
    model = MODELS["mtGPCM_RSt"]
    fast, exact = (
        fit(dataset, model, s, threads=2) for s in (FAST, Sampler(warmup=300, draws=500))
    )
    assert fast.diagnostics["converged"] and exact.diagnostics["converged"]
    assert fast.tree["posterior"].data_vars.keys() == exact.tree["posterior"].data_vars.keys()
    for name in ("theta", "gamma", "beta"):
        ours, theirs = (f.tree["posterior"][name].stack(s=["chain", "draw"]) for f in (fast, exact))
        assert (
            np.corrcoef(ours.mean("s").values.ravel(), theirs.mean("s").values.ravel())[0, 1] > 0.99
        )
        assert float(ours.std("s").mean() / theirs.std("s").mean()) == pytest.approx(1, abs=0.1)
    assert fit(dataset, model, FAST, threads=1).tree.equals(fast.tree)


def test_it_leaves_nothing_in_the_working_folder(dataset, in_tmp_path, tmp_path):
    fit(dataset, MODELS["PCM"], FAST)
    assert not list(tmp_path.iterdir())


@pytest.mark.long
def test_a_study_names_the_method_everywhere_and_flags_a_poor_fit(dataset, tmp_path, monkeypatch):
    estimate, calls = Normal.estimate, []

    def narrow_the_first(*arguments):
        normal = estimate(*arguments)
        calls.append(normal)
        factor = 0.6 if len(calls) == 1 else 1
        shape = replace(normal.shape, spread=factor * normal.shape.spread)
        return Normal(normal.centre / factor, shape, normal.mixing)

    monkeypatch.setattr(Normal, "estimate", narrow_the_first)
    frame = dataset.ratings[["person", "task", "item", "rating"]].assign(simulated=True)
    frame["site"] = frame["person"].str[-1].isin(list("02468")).map({True: "a", False: "b"})
    tasks = {t.name: {"scale": [t.low, t.high], "reversed": t.reversed} for t in dataset.tasks}
    settings = {"models": ["GPCM_RSt", "mtGPCM_RSt"], "sampler": {"method": "laplace"}}
    settings |= {"stimuli": ["valence"]}
    study = mtirt.fit(frame, tasks=tasks, group="site", results=tmp_path / "s", **settings)

    fits = [json.loads(file.read_text()) for file in study.path.glob("*/diagnostics.json")]
    (poor,) = [each for each in fits if not each["converged"]]
    assert "too narrow for theta" in poor["faults"][0] + poor["faults"][1]
    headers = {f: f.read_text().partition("\n")[0].split(",") for f in study.path.rglob("*.csv")}
    assert all("method" in names for names in headers.values() if "converged" in names)
    assert "method" in headers[study.path / "persons.csv"]
    for name in ("report.html", "summary.txt", "README.txt", "table3.tex", "recommendation.md"):
        assert FAST_NOTE in " ".join((study.path / name).read_text().split()), name
    page = (study.path / "report.html").read_text()
    assert "too narrow for theta" in page and "R-hat" not in page
    check_report(study.path / "report.html", [])
    with pytest.warns(mtirt.UnreliableResultWarning):
        for name in study.figures:
            assert any("laplace" in text.get_text() for text in study.figure(name).texts), name
