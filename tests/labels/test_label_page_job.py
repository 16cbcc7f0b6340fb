import re
from dataclasses import asdict

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from page_study import POOLED, changed, made_up, prose, said, voted

from mtirt.config.settings import Sampler
from mtirt.labels.report.page import build_page
from mtirt.labels.settings import resolve_label_study
from mtirt.render.blocks import Picture, check_page, plain
from mtirt.render.html import write_page
from mtirt.render.markup import write_summary

STUDY = asdict(resolve_label_study("birds", {"simulate": {"design": "ice_cream"}}, Sampler()))
USE_ITEMS = "Use items.csv for the items' labels."
BOTH = {POOLED: -2.0, "additive": -1.0}


def test_the_page_keeps_names_as_text_and_says_that_data_are_simulated(tmp_path):
    data = voted([[2, 1, 0], [0, 1, 2]] * 3, simulated=True)
    result = made_up(tmp_path, data, BOTH, gold=["007", "<b>|"] * 3)
    html, summary = tmp_path / "report.html", tmp_path / "summary.txt"
    write_page(page := build_page(result.files, STUDY), html)
    write_summary(page, summary)
    text, lines = html.read_text(encoding="utf-8"), summary.read_text(encoding="utf-8").splitlines()
    assert "&lt;b&gt;|" in text
    assert "<b>|" not in text
    assert "18 simulated labels of 6 items by 3 annotators, in 3 classes" in text
    assert lines[0].startswith("Simulated data.")
    assert len(lines) == 8


def test_the_subtitle_counts_items_as_the_methods_do(tmp_path):
    page = build_page(made_up(tmp_path, voted([[2, 1], [1, 2], [0, 0]])).files, STUDY)
    assert page.subtitle.startswith("6 labels of 2 items by")
    assert page.subtitle.endswith("; 1 further item has no label")


def test_caveats_and_agreement_claim_no_more_than_is_so(tmp_path):
    result = changed(made_up(tmp_path), "comparison.csv", pareto_k_high=2, agreement=0.9996)
    section = str(build_page(result.files, STUDY).sections[1])
    assert "Their elpd is unreliable." in section
    assert "over 99.9%" in section


def test_without_gold_nothing_is_scored_and_every_picture_is_explained(tmp_path):
    page = build_page(made_up(tmp_path, elpd=BOTH).files, STUDY)
    anchors = [section.anchor for section in page.sections]
    assert "gold" not in anchors
    assert anchors[-2:] == ["sampler", "methods"]
    assert not page.flags
    assert (page.answers[-1].headline, page.answers[-1].tone) == (USE_ITEMS, "good")
    pictures = [b for own in page.sections for b in own.blocks if isinstance(b, Picture)]
    assert len({picture.png for picture in pictures}) == 4
    assert all(plain(picture.caption) and picture.description for picture in pictures)


def test_a_result_that_loses_to_the_vote_is_not_simply_recommended(tmp_path):
    page = build_page(made_up(tmp_path, p=[[0.1, 0.9]] * 20, gold=["007"] * 20).files, STUDY)
    assert "majority vote did better" in page.answers[-1].headline


def test_without_convergence_every_answer_and_section_of_results_is_flagged(tmp_path):
    result = made_up(tmp_path, elpd=BOTH, p=[[0, 1]] * 20, gold=["NA"] * 20, failed=BOTH)
    page = build_page(result.files, STUDY)
    assert {answer.tone for answer in page.answers} == {"bad"}
    assert page.answers[-2].headline.startswith("No fit converged.")
    assert all("No fit converged" in prose(own.blocks[:1]) for own in page.sections[1:-2])


def test_a_failed_fit_outside_the_result_is_flagged_only_where_it_shows(tmp_path):
    page = build_page(made_up(tmp_path, elpd=BOTH, failed=["additive"]).files, STUDY)
    sections = {section.anchor: section for section in page.sections}
    assert page.answers[-1].headline == USE_ITEMS
    assert "No fit converged" not in str(page)
    assert all(
        "additive (did not converge)" in str(sections[n]) for n in ("comparison", "vote-check")
    )


ITEM = st.tuples(
    st.lists(st.integers(0, 3), min_size=2, max_size=2),
    st.sampled_from([-1, -1, 0, 1]),
    st.sampled_from(["007", "NA", "other", None]),
)


@settings(derandomize=True, max_examples=6, deadline=None)
@given(st.lists(ITEM, min_size=1, max_size=5), st.integers(1, 3), st.sets(st.sampled_from([*BOTH])))
def test_any_small_study_gets_a_page_without_a_missing_number(
    tmp_path_factory, items, n_annotators, failed
):
    votes, known, gold = zip(*items, strict=True)
    assume(np.sum(votes) >= n_annotators and any(gold))
    data = voted(votes, n_annotators, known=known)
    result = made_up(tmp_path_factory.mktemp("study"), data, BOTH, gold=gold, failed=failed)
    page = build_page(result.files, STUDY)
    check_page(page)
    text = [*map(said, page.answers), *(prose(own.blocks) for own in page.sections[:-1])]
    assert not re.findall(r".*(?:\bnan\b|\binf\b| –|\b1 items).*", "\n".join(text))
