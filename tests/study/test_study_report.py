"""``riskbook report`` and ``riskbook predict``, from a file with planted identifiers."""

import hashlib
import html
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import riskbook as rb
from riskbook.publish import report as publishing
from riskbook.study import methods
from riskbook.study.cohort import prepare
from riskbook.study.options import Study, load_study
from riskbook.study.predict import predict_file
from riskbook.study.report import Report
from riskbook.study.workspace import Workspace

pytestmark = pytest.mark.xdist_group("report")

MARKUP = "<img src=x onerror=alert(1)> {ref}`a` $\\x$ *b* {{c}}"
FORMULA = "=SUM(A1)"
PLANTED = re.compile(rb"ZQ\d{5}|QZXWV|(?<![\w.])7310\d{5}(?!\w)", re.IGNORECASE)


@pytest.fixture(scope="module")
def run(make_stays, tmp_path_factory):
    folder, stays = tmp_path_factory.mktemp("report"), make_stays()
    stays["visit"] = 731_000_000 + 7 * stays.index
    stays["surname"] = np.resize(["Qzxwva", "Qzxwvb"], len(stays))
    stays["story"] = [f"lives at {i} Qzxwv Road with a friend" for i in stays.index]
    stays["ward"] = stays["ward"].replace("East", FORMULA)
    stays.loc[:4, "ward"] = "Qzxwv house"
    stays.loc[5:40, ["mrn", "ward", "dx2"]] = "ZQ99999", "Qzxwv flat", "qzxwv"  # One patient.
    stays = stays.rename(columns={"dose": MARKUP})
    stays.to_csv(file := folder / "Qzxwv stays.csv", index=False)
    (config := folder / "study.toml").write_text(
        f"outcome='died'\npatient='mrn'\ncodes='dx*'\nexposure='{MARKUP}'\npatient_intervals=true\n"
        "subgroups=['sex','ward']\n[[filter]]\ncolumn='mrn'\ndrop=['ZQ00007']"
    )
    (temporary := tmp_path_factory.mktemp("t")).chmod(0o700)
    before, out = file.read_bytes(), folder / "out"
    command = ["report", file, "--config", config, "--out", out, "--jobs", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "riskbook", *command],
        env=os.environ | {"TMPDIR": str(temporary)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert file.read_bytes() == before
    cohort = prepare(load_study(config, file=file))
    return SimpleNamespace(**locals())


def table(run, name):
    return pd.read_csv(run.out / "html" / "tables" / f"{name}.csv")


def test_no_planted_identifier_is_anywhere_in_the_output(run):
    files = [path for path in run.out.rglob("*") if path.is_file()]
    assert len(PLANTED.findall(run.before)) > 6000
    assert sum(path.suffix == ".riskbook" for path in files) == 5
    for path in files:
        content = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert not PLANTED.findall(content), path
        assert str(run.folder).encode() not in content, path


def test_the_private_folder_is_gone_and_models_are_beside_the_site(run):
    assert [path for path in run.temporary.rglob("*") if path.is_file()] == []
    assert {path.name for path in run.out.iterdir()} == {"html", "models", ".riskbook"}
    assert not [p for p in (run.out / "html").rglob("*") if p.suffix in (".ipynb", ".riskbook")]
    assert "derive from patient data" in run.done.stdout


def test_no_table_has_a_small_count(run):
    checked = 0
    for path in (run.out / "html" / "tables").iterdir():
        counts = pd.read_csv(path).filter(regex="(rows|patients|events)$")
        if {"rows", "events"} <= set(counts):
            counts["others"] = counts["rows"] - counts["events"]
        assert not counts.isin(range(1, 11)).any(axis=None), path
        checked += counts.count().sum()
    assert checked > 200


def test_users_text_stays_text(run):
    pages = {path.stem: path.read_text("utf-8") for path in (run.out / "html").glob("*.html")}
    assert not any("<img src=x" in page for page in pages.values())
    for name in ("index", "cohort", "exposure", "methods"):
        assert MARKUP in " ".join(html.unescape(pages[name]).split()), name
    assert table(run, "table_1")["level"].str.startswith(f"'{FORMULA}").any()
    assert hashlib.sha256(run.before).hexdigest() in pages["methods"]


def test_the_report_finds_the_planted_truth(run):
    average = table(run, "exposure_average").iloc[0]
    assert 1 < average["lower"] < np.exp(0.3) < average["upper"]
    leading = set(table(run, "impacts")["variable"][:2])
    assert leading == {MARKUP, "Congestive heart failure, unspecified (428.0)"}
    assert len(pd.read_csv(run.out / "models" / "patient_intervals.csv")) == len(run.cohort.event)


@pytest.mark.parametrize("name", methods.METHODS)
def test_predict_gives_the_risks_that_the_report_judged(run, tmp_path, name):
    run.stays.drop(columns="died").iloc[::-1, ::-1].to_csv(new := tmp_path / "new.csv", index=False)
    predict_file(run.out / "models" / methods.METHODS[name].file, new, tmp_path / "risks.csv")
    scored = pd.read_csv(tmp_path / "risks.csv")
    assert scored["mrn"].tolist() == run.stays["mrn"][::-1].tolist()
    risk = scored["risk"].to_numpy()[::-1][run.cohort.position[run.cohort.test]]
    reported = table(run, "performance").set_index("model").loc[name, "auc"]
    assert roc_auc_score(run.cohort.event[run.cohort.test], risk) == pytest.approx(reported, 1e-3)


def test_predict_copes_with_new_codes_and_spellings(run, tmp_path):
    model, new = run.out / "models" / "logistic.riskbook", tmp_path / "new.csv"
    rows = pd.concat([run.stays.iloc[[100]]] * 4).assign(
        dx1=["428.0", "4280", "", "410.71"], sex=["Male", " male", "Male", "Male"]
    )
    rows.to_csv(new, index=False)
    predict_file(model, new, out := tmp_path / "risks.csv")
    risk = pd.read_csv(out)["risk"]
    assert risk[0] == pytest.approx(risk[1])
    assert risk[2] == pytest.approx(risk[3])
    assert risk[0] > risk[2]
    assert rb.load(model).risk(rb.read_table(new, codes="dx*")) == pytest.approx(risk)
    with pytest.raises(ValueError, match="not an earlier prediction"):
        predict_file(model, new, new)
    run.stays.assign(sex=np.resize([1, 2], len(run.stays))).to_csv(new, index=False)
    with pytest.raises(ValueError, match="'sex' holds '1', '2', but the model knows only"):
        predict_file(model, new, out)
    rows.drop(columns="age").to_csv(new, index=False)
    with pytest.raises(ValueError, match="lacks: 'age'"):
        predict_file(model, new, out)


def test_a_failure_leaves_nothing_behind(stays, tmp_path, monkeypatch):
    def fail(chapters, private, **options):
        assert any(private.iterdir())
        assert os.name == "nt" or private.stat().st_mode & 0o077 == 0
        raise KeyboardInterrupt

    stays.to_csv(file := tmp_path / "stays.csv", index=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(publishing, "execute", fail)
    with pytest.raises(KeyboardInterrupt):
        publishing.report(Study(file=file, outcome="died", codes="dx*"), tmp_path / "out")
    assert list(tmp_path.iterdir()) == [file]


def test_with_few_events_the_other_methods_still_run(make_stays, cohort_of, tmp_path):
    (work := Workspace(tmp_path)).store(cohort_of(make_stays(160, 160), exposure="dose"))
    report = Report(work)
    assert list(report.table("performance")["model"]) == [methods.LOGISTIC]
    assert set(report.skipped) == set(methods.METHODS) - {methods.LOGISTIC}
    assert all("too few events" in why for why in report.skipped.values())


def test_a_model_of_dated_diagnoses_scores_a_new_long_table(make_stays, cohort_of, tmp_path):
    stays = make_stays(200, 200).assign(admitted="2020-06-01")
    long = stays[["mrn", "dx1"]].assign(day="2020-05-01")
    long.to_csv(file := tmp_path / "long.csv", index=False)
    spec = {"file": file, "code": "dx1", "date": "day", "index_date": "admitted"}
    cohort = cohort_of(stays.drop(columns=["dx1", "dx2"]), codes=[], diagnoses=spec)
    (work := Workspace(tmp_path)).store(cohort)
    expected = Report(work).models[methods.LOGISTIC].risk(cohort.X)
    paths = work.models / "logistic.riskbook", cohort.study.file, tmp_path / "risks.csv"
    with pytest.raises(ValueError, match="--diagnoses"):
        predict_file(*paths)
    predict_file(*paths, diagnoses=file)
    assert len(cohort.features.codes) == 4
    np.testing.assert_allclose(pd.read_csv(paths[2])["risk"], expected)
