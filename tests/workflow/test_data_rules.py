from functools import partial

import pytest
from snakemake_runs import snakemake

pytestmark = pytest.mark.long

TARGET = "results/s/data/ratings.csv"
TASKS = {"t": {"scale": [1, 5], "items": ["{item}-V"]}}


def test_odd_file_names_are_read_and_a_new_or_changed_file_reruns(tmp_path):
    names = ["a b'$x%\"", "{顔}<1>"]
    for answer, name in enumerate(names, start=1):
        (tmp_path / f"{name}.csv").write_text(f"1-V,2-V\n{answer},3\n")
    config = {"studies": {"s": {"ratings": "*.csv", "person_from": "filename", "tasks": TASKS}}}
    run = partial(snakemake, tmp_path, TARGET, "-c1", config=config)
    assert run().jobs == {"ingest": 1}
    assert "{顔}<1>,t,1,2" in (tmp_path / TARGET).read_text()
    assert "Cautions:" in (tmp_path / "results/s/data/checks.txt").read_text()
    assert run().jobs == {}
    for name in (names[1], "new"):
        (tmp_path / f"{name}.csv").write_text(f"1-V,2-V\n5,{len(name) - 1}\n")
        assert run().jobs == {"ingest": 1}
