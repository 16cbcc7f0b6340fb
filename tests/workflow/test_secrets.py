"""What is made to be sent on holds no password, folder or person's name."""

import hashlib
import re
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from snakemake_runs import snakemake

pytestmark = pytest.mark.long
NAMES = [f"{first} O'Madeup" for first in ("Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal")]


@pytest.fixture(scope="module")
def sent_on(tmp_path_factory):
    """Return the study's folder, and the text of Snakemake's own report."""
    folder = tmp_path_factory.mktemp("private_folder")
    answers = np.random.default_rng(1).integers(1, 6, (8, 4))
    answers[0] = 5  # so that a caution names her
    table = pd.DataFrame(answers, columns=["q1", "q2", "q3", "q4"]).assign(who=NAMES)
    table.to_csv(folder / "served.csv", index=False)
    table[["who", "q1"]].rename(columns={"who": "person"}).to_csv(folder / "c.csv", index=False)
    checksum = hashlib.sha256((folder / "served.csv").read_bytes()).hexdigest()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://bob:hunter2@127.0.0.1:{server.server_port}/served.csv?token=sesame"
        study = {
            "ratings": {"url": url, "sha256": checksum},
            "columns": {"person": "who"},
            "tasks": {"t": {"scale": [1, 5], "items": ["q*"]}},
            "exclude": {"persons": [NAMES[-1]]},
            "criterion": str(folder / "c.csv"),
            "models": ["PCM_RSt"],
        }
        sampler = {"chains": 1, "warmup": 30, "draws": 20}
        config = {"results": "out", "sampler": sampler, "studies": {"s": study}}
        run = snakemake(folder, "-c2", config=config)
        server.shutdown()
    assert run.jobs["download"] == 1 and "hunter2" not in run.text, run.text
    assert snakemake(folder, "--report", folder / "all.zip", config=config).code == 0
    with zipfile.ZipFile(folder / "all.zip") as archive:
        text = "\n".join(archive.read(name).decode("latin-1") for name in archive.namelist())
    return folder / "out/s", text


def test_no_result_holds_the_password_or_the_token(sent_on):
    files = [file for file in sent_on[0].rglob("*") if file.is_file()]
    assert [file for file in files if re.search(b"hunter2|sesame", file.read_bytes())] == []


def test_snakemakes_report_holds_no_secret_folder_or_name(sent_on):
    assert "person 1" in sent_on[1]
    assert re.findall(".{0,40}(?:hunter2|sesame|private_folder|Madeup).{0,40}", sent_on[1]) == []


def test_the_tables_keep_the_names(sent_on):
    assert pd.read_csv(sent_on[0] / "persons.csv")["person"].tolist() == NAMES[:-1]
