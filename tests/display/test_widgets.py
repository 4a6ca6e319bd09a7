"""Each widget, driven in Chromium, against the model that it came from."""

import numpy as np
import pandas as pd
import pytest

import riskbook as rb
from riskbook.display import page, widgets

HOSTILE = "</script><b>fever</b> $x$"


@pytest.fixture
def tab(browser, monkeypatch):
    """A browser tab that shows whatever riskbook displays, and fails on a script error."""
    tab, errors = browser.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    monkeypatch.setattr(page, "display", lambda data, **_: tab.set_content(data["text/html"]))
    yield tab
    tab.close()
    assert not errors


def reading(tab, name):
    return float(tab.inner_text(f"output[name={name}]").strip("%").replace(",", ""))


@pytest.mark.parametrize("lowest", [0, 5])
def test_a_patients_risk_bot_and_pot_are_the_models(tab, lowest):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": np.arange(600.0), "pain": lowest + rng.integers(0, 11, 600)})
    y = rng.logistic(size=600) < (X.pain - lowest) * X.id / 1000 - 1
    model = rb.InnerClassifier(exposure="pain", hidden=(), baseline=lowest, random_state=0).fit(
        X, y
    )
    widgets.patients(model, X, count=5)
    seen = set()
    for option, pain in enumerate(lowest + np.array([0, 2.5, 5, 7, 10])):
        tab.select_option("select", str(option))
        tab.fill("input[name=exposure]", f"{pain:g}")
        patient = pd.DataFrame({"id": [float(tab.inner_text(".rb-fine").split()[1])], "pain": pain})
        tendency = model.tendencies(patient).iloc[0]
        risk = model.predict_proba(patient)[0, 1]
        assert reading(tab, "risk") == pytest.approx(100 * risk, abs=0.051)
        assert reading(tab, "bot") == pytest.approx(tendency.bot, rel=0.006)
        assert reading(tab, "pot") == pytest.approx(tendency.pot, abs=0.00051)
        seen.add(patient.id[0])
    assert len(seen) == 5
    tab.locator("svg circle").first.dispatch_event("click")
    assert tab.input_value("select") == "0"


def test_a_variables_scores_are_those_of_a_known_function(tab):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.uniform(20, 90, 200),
            HOSTILE: rng.integers(0, 2, 200),
            "ward": rng.choice(["a", "b", "c"], 200),
        }
    )

    def risk(X):
        log_odds = 0.02 * X.age + X[HOSTILE] * X.age / 100 - 0.5 * (X.ward == "c") - 1
        return 1 / (1 + np.exp(-log_odds.to_numpy()))

    widgets.impacts(rb.explain(risk, X, reference={"age": 50, HOSTILE: 0, "ward": "a"}))
    expected = {
        "age": 0.02 + X[HOSTILE] / 100,
        HOSTILE: X.age[X[HOSTILE] == 1] / 100,
        "ward=c": pd.Series(-0.5, X.index[X.ward == "c"]),
    }
    for name, scores in expected.items():
        tab.select_option("select", label=name)
        assert reading(tab, "score") == pytest.approx(scores.mean(), abs=0.00051)
        assert reading(tab, "spread") == pytest.approx(scores.std(), abs=0.00051)
        assert reading(tab, "n") == tab.locator("circle").count() == len(scores)


def test_ticked_diagnoses_give_the_models_risk_and_terms(tab):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((4001, 2)) < 0.4, columns=["fever", "otitis"]).astype(int)
    X["days"] = rng.integers(1, 12, len(X))
    y = rng.logistic(size=len(X)) < 2 * X.fever * (1 - X.otitis) + 0.2 * X.days - 3
    model = rb.LogicLassoClassifier(n_interactions=1, labels={"fever": HOSTILE}).fit(X, y)
    widgets.diagnoses(model, X)
    for fever, otitis, stop in [(0, 0, 10), (1, 0, 0), (1, 1, 20), (0, 1, 5)]:
        tab.set_checked("input[name=fever]", bool(fever))
        tab.set_checked("input[name=otitis]", bool(otitis))
        tab.fill("input[name=days]", str(stop))
        days = float(tab.inner_text("label strong"))
        patient = pd.DataFrame({"fever": [fever], "otitis": otitis, "days": days})
        risk = model.predict_proba(patient)[0, 1]
        assert reading(tab, "risk") == pytest.approx(100 * risk, abs=0.051)
        values = model.candidates(patient)[model.terms_.index].iloc[0]
        shown = tab.locator(".rb-term > :first-child").all_inner_texts()
        assert set(shown) == {*values.index[values != 0], "(intercept)"}


def test_a_column_and_its_logarithm_share_one_slider(tab):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"days": rng.integers(1, 30, 5000)}).assign(log_days=lambda X: np.log(X.days))
    y = rng.logistic(size=len(X)) < 3 * X.log_days - 0.3 * X.days - 3
    model = rb.LogicLassoClassifier(n_interactions=0, rule="opt").fit(X, y)
    assert set(model.terms_.index) == {"days", "log_days"}
    widgets.diagnoses(model, X)
    tab.locator("input[type=range]").fill("2")
    patient = X[X.days == int(tab.inner_text("label strong"))].head(1)
    assert reading(tab, "risk") == pytest.approx(100 * model.risk(patient)[0], abs=0.051)
