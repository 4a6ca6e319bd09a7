"""Saved models. ``python tests/study/test_study_saving.py`` writes fixtures for a new format."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import riskbook as rb
from riskbook.evaluate.baselines import BoostingBaseline, LogisticBaseline
from riskbook.networks.recipe import Patience, Recipe
from riskbook.study.features import Features
from riskbook.study.model import CohortModel
from riskbook.study.predict import predict_file
from riskbook.study.saving import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("models")
BRANCHES = {"fixed": ["age", "ward"], "rest": ["smoker", "dose"]}


def estimators(**network):
    return {
        "inner": rb.InnerClassifier("dose", hidden=(3,), **network),
        "regressor": rb.InnerRegressor("dose", family="poisson", hidden=(3,), **network),
        "dense": rb.DenseClassifier(hidden=(3,), pos_label="alive", **network),
        "multi_input": rb.MultiInputClassifier(BRANCHES, hidden=(3,), **network),
        "glinternet": rb.GlinternetClassifier(n_interactions=1),
        "logic": rb.LogicLassoClassifier(n_interactions=1),
        "logistic": LogisticBaseline(random_state=0),
        "boosting": BoostingBaseline(random_state=0),
    }


def patients(n=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(30, 90, n)),
            "ward": rng.choice(["Nord", "Süd", "Ost"], n),
            "smoker": rng.choice(["Y", "N"], n),
            "dose": rng.integers(0, 8, n),
        }
    )
    log_odds = -2 + (0.2 + 0.5 * (X["smoker"] == "Y")) * X["dose"]
    return X, np.where(rng.logistic(size=n) < log_odds, "dead", "alive")


def fit(model):
    X, y = patients()
    return model.fit(X, (y == "dead") * 2 if isinstance(model, rb.InnerRegressor) else y)


def scores(model, X):
    return model.risk(X) if hasattr(model, "risk") else model.predict(X)


@pytest.fixture(scope="module")
def fitted():
    return {name: fit(model) for name, model in estimators().items()}


def test_predictions_are_equal_in_a_new_process(fitted, tmp_path):
    X = patients()[0].assign(ward=lambda X: X["ward"].replace("Ost", "unseen"))
    X.to_parquet(tmp_path / "X.parquet")
    for name, model in fitted.items():
        rb.save(model, tmp_path / name)
    script = (
        "import sys, json, pandas, riskbook as rb; X = pandas.read_parquet('X.parquet');"
        "models = map(rb.load, sys.argv[1:]);"
        "print(json.dumps([list(getattr(m, 'risk', m.predict)(X)) for m in models]));"
        "assert 'tensorflow' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, *fitted], cwd=tmp_path)
    for (name, model), again in zip(fitted.items(), json.loads(printed), strict=True):
        np.testing.assert_allclose(again, scores(model, X), rtol=1e-12, err_msg=name)


def test_a_loaded_model_is_the_whole_model(fitted, tmp_path):
    X = patients()[0]
    for name, model in fitted.items():
        rb.save(model, tmp_path / name)
        again = rb.load(tmp_path / name)
        assert (again.get_params(), str(again)) == (model.get_params(), str(model))
        assert (again.predict(X) == model.predict(X)).all()
        rb.save(again, tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / name).read_bytes()


def test_predict_reads_a_file_for_a_bare_estimator(fitted, tmp_path):
    X = patients()[0]
    X.iloc[:, ::-1].to_csv(file := tmp_path / "new.csv", index=False, sep=";", decimal=",")
    for name in ("inner", "regressor", "logic"):
        rb.save(fitted[name], tmp_path / name)
        predict_file(tmp_path / name, file, out := tmp_path / "out.csv")
        np.testing.assert_allclose(pd.read_csv(out).iloc[:, 1], scores(fitted[name], X))


@pytest.mark.parametrize("name", [*estimators(), "report"])
def test_version_1_files_still_give_their_predictions(name):
    expected = pd.read_csv(FIXTURES / "1" / "expected.csv")
    found = scores(rb.load(FIXTURES / "1" / f"{name}.riskbook"), expected)
    np.testing.assert_allclose(found, expected[name], rtol=1e-6)


def rewritten(source, target, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return target


def test_damaged_and_newer_files(fitted, tmp_path):
    rb.save(fitted["dense"], good := tmp_path / "good")
    content, bad = good.read_bytes(), tmp_path / "bad"
    flipped = content[:300] + bytes([content[300] ^ 1]) + content[301:]
    for damaged in (b"", b"age,dose\n", content[:-30], flipped):
        bad.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged, or is not a riskbook model"):
            rb.load(bad)
    rewritten(good, bad, "model.json", lambda text: text.replace(b"DenseClassifier", b"Popen"))
    with pytest.raises(ValueError, match="damaged"):
        rb.load(bad)
    rewritten(good, bad, "header.json", lambda text: text.replace(b'n": 1', b'n": 99'))
    with pytest.raises(ValueError, match="version 99, from a newer riskbook"):
        rb.load(bad)


def test_a_failed_save_leaves_the_old_file(fitted, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError("No space left on device")

    (path := tmp_path / "model").write_bytes(b"old")
    with pytest.raises(NotFittedError):
        rb.save(rb.DenseClassifier(), path)
    with pytest.raises(TypeError, match="cannot store a LogisticRegression"):
        rb.save(LogisticRegression(), path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        rb.save(fitted["dense"], path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


if __name__ == "__main__":
    (folder := FIXTURES / str(FORMAT_VERSION)).mkdir(parents=True)
    trained = estimators(recipe=Recipe(optimizer="adam", epochs=5, stopping=Patience(2)))
    models = {name: fit(model) for name, model in trained.items()}
    levels = {"age": None, "ward": ("Nord", "Süd"), "smoker": ("N", "Y"), "dose": None}
    reading = dict.fromkeys(["icd_version", "decimal", "date_format", "diagnoses", "patient"])
    report = CohortModel(
        rb.InnerClassifier("dose"),
        Features(levels, {}),
        "status = dead",
        (),
        (),
        reading | {"missing": {}, "replace": {}},
    )
    X, y = patients()
    report.estimator.fit(report.predictors(X), y)
    expected = X.head(20).copy()
    for name, model in (models | {"report": report}).items():
        rb.save(model, folder / f"{name}.riskbook")
        expected[name] = scores(model, X.head(20))
    expected.to_csv(folder / "expected.csv", index=False)
