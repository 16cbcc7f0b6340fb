import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods_studies import (
    label_study,
    rating_study,
    record_run,
    section,
    study_files,
    text_and_references,
)

from mtirt.io.findings import with_cautions
from mtirt.render.blocks import Notice, Table, plain
from mtirt.render.provenance import public_name, public_names, recorded_cautions

FITS = ["GPCM/diagnostics.json", "GPCM_RSt/diagnostics.json"]
CHECKSUM = "ab" * 32


def blocks(folder, study, kind):
    return [block for block in section(folder, study).blocks if isinstance(block, kind)]


def notices(folder, study):
    return " ".join(plain(notice.text) for notice in blocks(folder, study, Notice))


@pytest.mark.parametrize(
    ("make", "config", "n_works"),
    [
        (rating_study, {}, 12),
        (rating_study, {"models": ["PCM"]}, 5),
        (
            rating_study,
            {"models": ["PCM_RSt"], "priors": "paper", "style_weights": "as_printed"},
            7,
        ),
        (label_study, {}, 8),
        (label_study, {"models": ["dawid_skene"]}, 5),
    ],
)
def test_citations_and_references_match(tmp_path, make, config, n_works):
    text, references = text_and_references(tmp_path / "s", make(tmp_path / "s", **config))
    year = r"\d{4}|n\.d\."
    cited = set(re.findall(rf"(?:\(|; )(\w+)[\w .&]*, ({year})(?=[;)])", text))
    entries = references.split("\n\n")
    listed = [re.match(rf"(\w+).*? \(({year})\)", entry).groups() for entry in entries]
    assert set(listed) == cited
    assert len(listed) == n_works
    assert listed == sorted(listed, key=lambda work: (work[0].lower(), work[1]))


def test_a_resumed_run_reads_like_a_single_one(tmp_path):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    study = rating_study(whole, models=["GPCM", "GPCM_RSt"])
    rating_study(resumed, models=["GPCM", "GPCM_RSt"])
    inputs = {str(tmp_path / "input.csv"): CHECKSUM}
    record_run(whole, study, None, inputs, cmdstan="2.39.0", numpy="2.1")
    record_run(resumed, study, FITS, inputs, cmdstan="2.39.0", numpy="2.1")
    record_run(resumed, study, set(study_files(resumed).paths) - set(FITS), inputs, numpy="2.1")
    assert section(whole, study) == section(resumed, study)
    assert "CmdStan 2.39.0" in text_and_references(resumed, study)[0]
    assert blocks(resumed, study, Table)[1].rows == [["input.csv", CHECKSUM]]
    assert not notices(resumed, study)


def test_the_versions_named_for_the_fits_are_those_that_made_them(tmp_path):
    study = rating_study(folder := tmp_path / "s", models=["GPCM", "GPCM_RSt"])
    record_run(folder, study, mtirt="0.1", cmdstan="2.37.0")
    record_run(folder, study, FITS[1:], mtirt="0.1", cmdstan="2.38.0")
    record_run(folder, study, ["transfer.csv"], mtirt="0.2", cmdstan="2.39.0")
    text = text_and_references(folder, study)[0]
    assert "fitted with mtirt 0.1 (" in text
    assert "(CmdStan 2.37.0 and 2.38.0;" in text
    assert "Other steps of the analysis used mtirt 0.2." in text
    rows = blocks(folder, study, Table)[0].rows
    assert ["CmdStan", "2.38.0", "the fit of GPCM_RSt"] in rows
    assert ["mtirt", "0.2", "1 file, but no fit"] in rows


def test_no_version_is_claimed_for_fits_without_a_record(tmp_path):
    study = rating_study(folder := tmp_path / "s", models=["GPCM", "GPCM_RSt"])
    assert "has no record of these results" in notices(folder, study)
    record_run(folder, study, FITS[:1], cmdstan="2.39.0")
    assert "which versions fitted GPCM_RSt." in notices(folder, study)
    assert "CmdStan" not in text_and_references(folder, study)[0]


def test_folders_and_credentials_stay_off_the_page(tmp_path):
    for number in range(300):
        (tmp_path / f"alice/{number}").mkdir(parents=True)
        (tmp_path / f"alice/{number}/trials.csv").touch()
    url = "https://bob:hunter2@example.org:8443/d/survey.csv?token=sesame#part"
    sources = [str(tmp_path / "alice/*/trials.csv"), {"url": url, "sha256": CHECKSUM}]
    study = rating_study(folder := tmp_path / "s", ratings=sources)
    inputs = {str(tmp_path / f"alice/{n}/trials.csv"): f"{n:064}" for n in range(300)}
    record_run(folder, study, None, inputs | {url: CHECKSUM, "/gone/old.csv": CHECKSUM})
    page = repr(section(folder, study))
    assert not re.search(rf"{tmp_path.name}|alice|bob|hunter2|token|sesame|old\.csv", page)
    table = blocks(folder, study, Table)[1]
    assert table.searchable
    assert len({name for name, _ in table.rows}) == 301
    assert table.rows[11] == ["trials.csv (12 of 300)", f"{11:064}"]
    assert table.rows[-1] == ["https://example.org:8443/d/survey.csv", CHECKSUM]


def test_every_file_of_a_label_study_loses_its_folder(tmp_path):
    files = {key: tmp_path / f"{key}.csv" for key in ("gold", "known", "predictors")}
    for file in files.values():
        file.touch()
    study = label_study(folder := tmp_path / "s", **{key: str(f) for key, f in files.items()})
    page = repr(section(folder, study))
    assert tmp_path.name not in page
    assert all(f"{key}: {key}.csv" in page for key in files)


def test_warnings_about_the_data_lose_their_folders(tmp_path):
    study = rating_study(folder := tmp_path / "s")
    cautions = [f"{tmp_path}/input.csv, row 3: odd.", f"{folder}/downloads/ab.csv: a/b is odd."]
    (folder / "data/checks.txt").write_text(with_cautions("4 persons", cautions))
    shown = recorded_cautions(study_files(folder), study)
    assert shown == ["input.csv, row 3: odd.", "ab.csv: a/b is odd."]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.from_regex(r"(/[ab])+/[xy]\.csv", fullmatch=True), unique=True))
def test_files_keep_their_names_and_stay_apart(paths):
    names = public_names(paths)
    assert len(set(names.values())) == len(paths)
    assert all(names[path].startswith(path[-5:]) and "/" not in names[path] for path in paths)


def test_a_password_with_an_at_sign_and_a_session_in_the_path_are_dropped():
    assert public_name("http://a:b@c@example.org/x.csv;sid=1") == "http://example.org/x.csv"
