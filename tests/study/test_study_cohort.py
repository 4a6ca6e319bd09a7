"""Which rows and columns a study uses."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from riskbook.cli import app
from riskbook.study.options import load_study
from riskbook.study.rows import as_dates


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('exposur = "dose"', "unknown key 'exposur'. Did you mean 'exposure'"),
        ('[split]\ncolum = "site"', "in split, unknown key 'colum'"),
        ('[[filter]]\ncolumn = "age"\nminimum = 18', "unknown key 'minimum'"),
        ('[[filter]]\ncolumn = "age"', "needs keep, drop, min or max"),
        ('[split]\ncolumn = "site"', "either test or test_from"),
        ("seed = -1", "seed is -1"),
        ("seed = ", "not TOML"),
    ],
)
def test_mistakes_in_a_study_file(tmp_path, toml, message):
    (config := tmp_path / "study.toml").write_text(toml)
    with pytest.raises(ValueError, match=message):
        load_study(config, file="stays.csv", outcome="died")


def test_options_override_the_file_and_paths_are_relative_to_it(tmp_path):
    (config := tmp_path / "study.toml").write_text('file="a.csv"\noutcome="x"\nseed=3\ndrop="p"')
    study = load_study(config, outcome="y", seed=0, drop=["q"], patient=None)
    assert (study.file, study.outcome, study.seed) == (tmp_path / "a.csv", "y", 0)
    assert study.drop == ("p", "q")


def test_the_examples_are_valid():
    examples = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
    assert [load_study(path, file="x.csv").codes for path in examples] == [
        ("diag_*",),
        ("dx*",),
        ("dx*",),
    ]


@pytest.mark.parametrize("values", [[1, 2], ["alive", "dead", "moved"]])
def test_an_unclear_outcome_asks_for_the_event(stays, cohort_of, values):
    stays["died"] = np.resize(values, len(stays))
    with pytest.raises(ValueError, match="Which value of 'died' is the event"):
        cohort_of(stays)
    cohort = cohort_of(stays, outcome=f"died={values[1]}")
    assert (cohort.event == (stays["died"] == values[1])).all()


def test_a_missing_outcome_is_excluded_and_counted(stays, cohort_of):
    stays["died"] = np.resize(["dead", "home", "", "not_stated", "?"], len(stays))
    cohort = cohort_of(stays, outcome="died=dead")
    assert cohort.exclusions == [("Outcome missing or unknown", 900)]
    assert (len(cohort.event), cohort.event.sum()) == (600, 300)


def test_an_outcome_code_that_may_mean_unknown_is_questioned(stays, cohort_of):
    stays["died"] = np.resize([0, 1, 99], len(stays))
    with pytest.raises(ValueError, match="also holds '99'"):
        cohort_of(stays, outcome="died=1")
    with pytest.raises(ValueError, match="also holds 'u'"):
        cohort_of(stays.assign(died=np.resize(["Y", "N", "U"], 1500)), outcome="died=Y")
    assert len(cohort_of(stays, missing={"died": [99]}).event) == 1000
    assert len(cohort_of(stays, outcome="died=1", non_event=[0, 99]).event) == 1500


@pytest.mark.parametrize("patient", ["mrn", None])
def test_no_patient_straddles_the_split(stays, cohort_of, patient):
    cohort = cohort_of(stays, patient=patient)
    assert not set(stays["mrn"][cohort.test]) & set(stays["mrn"][~cohort.test])
    assert stays["mrn"][cohort.test].nunique() == 150


def test_a_repeating_identifier_is_questioned(stays, cohort_of):
    cohort = cohort_of(stays.rename(columns={"mrn": "folio"}), patient=None)
    with pytest.raises(ValueError, match="--patient folio"):
        cohort.require_answers()


@pytest.mark.parametrize(
    "split",
    [{"column": "ward", "test": "east"}, {"column": "day", "test_from": datetime.date(2020, 9, 1)}],
)
def test_a_split_by_site_or_time_keeps_patients_apart(stays, cohort_of, split):
    stays["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(1500) // 5, unit="D")
    later = stays["ward"] == "East" if "test" in split else stays["day"] >= "2020-09-01"
    new = later & ~stays["mrn"].isin(stays["mrn"][~later])
    cohort = cohort_of(stays, split=split)
    assert cohort.position[cohort.test].tolist() == np.flatnonzero(new).tolist()
    assert cohort.exclusions[-1][1] == (later & ~new).sum()
    assert split["column"] not in cohort.X


def test_filters_account_for_every_row(stays, cohort_of):
    rules = [{"column": "age", "min": 40}, {"column": "ward", "drop": ["east"], "reason": "Closed"}]
    cohort = cohort_of(stays, filter=rules)
    young, east = stays["age"] < 40, stays["ward"] == "East"
    assert cohort.exclusions[:2] == [
        ("age is not at least 40", young.sum()),
        ("Closed", (east & ~young).sum()),
    ]
    assert len(cohort.event) == (~young & ~east).sum()
    with pytest.raises(ValueError, match="never holds 'Eats'"):
        cohort_of(stays, filter=[{"column": "ward", "drop": ["North", "Eats"]}])


def test_identifiers_dates_and_free_text_are_not_predictors(stays, cohort_of):
    rng, n = np.random.default_rng(1), len(stays)
    extra = {
        "encounter_id": rng.permutation(n),
        "k": 1000 + np.arange(n),
        "card": rng.integers(10**8, 10**9, n),
        "LastName": rng.choice(["Aaa", "Bbb", "Ccc"], n),
        "zip": rng.choice([90210, 10001, 60601], n),
        "contact": rng.choice([f"p{i}@example.org" for i in range(30)], n),
        "remarks": rng.choice(["seen", "not seen"], n),
        "story": [f"came in on day {i % 40} with a bad cough" for i in range(n)],
        "seen": rng.choice([f"{day:02}.03.2020" for day in range(1, 29)], n),
        "visit_date": rng.integers(43_000, 44_000, n),
        "left": rng.choice([20200100 + day for day in range(1, 29)], n),
    }
    measured = {"cost": rng.integers(500, 60_000, n), "has_phone": rng.integers(0, 2, n)}
    cohort = cohort_of(stays.assign(**extra, **measured))
    assert list(cohort.features.levels) == ["age", "sex", "ward", "dose", *measured]


@pytest.mark.parametrize("kind", ["copy", "measurement", "missingness", "level"])
def test_a_column_that_gives_away_the_outcome_stops_the_run(stays, cohort_of, kind):
    rng, died = np.random.default_rng(1), stays["died"] == 1
    stays["after"] = {
        "copy": 1 - stays["died"],
        "measurement": rng.normal(3 * stays["died"]),
        "missingness": np.where(died, rng.normal(size=len(died)), np.nan),
        "level": np.where(died & (rng.random(len(died)) < 0.7), "morgue", stays["ward"]),
    }[kind]
    with pytest.raises(ValueError, match=r"'after' all but gives away.*--drop after.*--keep after"):
        cohort_of(stays).require_answers()
    for option in ("keep", "drop"):
        cohort = cohort_of(stays, **{option: ["after"]})
        assert (cohort.questions, "after" in cohort.X) == ([], option == "keep")


def test_a_code_that_gives_away_the_outcome(stays, cohort_of):
    stays["dx3"] = np.where(stays["died"], "798.1", "")
    assert "Code '798.1'" in cohort_of(stays).questions[0]
    assert cohort_of(stays, drop=["7981"]).questions == []


def test_codes_for_unknown_are_never_taken_for_quantities(stays, cohort_of):
    stays["smoker"] = np.resize([1, 2, 2, 98], len(stays))
    stays.loc[:20, "age"] = 98
    levels = cohort_of(stays).features.levels
    assert (levels["smoker"], levels["age"]) == (("1", "2", "98"), None)
    stays.loc[:20, "age"] = 999
    with pytest.raises(ValueError, match="'age' holds '999'"):
        cohort_of(stays)


def test_levels_and_codes_are_chosen_without_the_held_out_rows(make_stays, cohort_of):
    stays = make_stays(patients=1500)
    east = stays["ward"] == "East"
    stays.loc[east, ["sex", "dx2"]] = "X", "410.71"
    features = cohort_of(stays, split={"column": "ward", "test": "East"}).features
    assert features.levels["sex"] == ("Female", "Male")
    assert "410.71" not in features.codes


def test_a_long_table_counts_only_the_look_back(stays, cohort_of, tmp_path):
    stays = stays.drop(columns=["dx1", "dx2"]).assign(admitted="01/06/2020")
    days = {"I10": "31/05/2020", "E11.9": "01/06/2020", "J45": "01/01/2020", "N18.3": "02/06/2020"}
    some = stays["mrn"].unique()[:200]
    long = pd.DataFrame(
        [(p, c, d) for p in some for c, d in days.items()], columns=["mrn", "c", "d"]
    )
    long.to_csv(file := tmp_path / "long.csv", index=False)
    spec = {"file": file, "code": "c", "date": "d", "index_date": "admitted", "lookback_days": 90}
    with pytest.raises(ValueError, match="date_format"):
        cohort_of(stays, codes=[], diagnoses=spec)
    cohort = cohort_of(stays, codes=[], diagnoses=spec, date_format="%d/%m/%Y")
    assert list(cohort.features.codes) == ["I10"]
    assert (cohort.X.iloc[:, -1] == stays["mrn"].isin(some)).all()


def test_check_shows_columns_and_rows_but_no_identifier(stays, tmp_path):
    stays.loc[:6, "age"] = None
    stays.assign(after=stays["died"]).to_csv(file := tmp_path / "stays.csv", index=False)
    result = CliRunner().invoke(app, ["check", str(file), "--outcome", "died", "--codes", "dx*"])
    lines = [" ".join(line.split()) for line in result.output.splitlines()]
    assert any(line.startswith("age number 7 30 to 89") for line in lines)
    assert f"1,500 rows used: 600 patients, {stays['died'].sum()} events" in lines
    assert "ZQ" not in result.output
    assert (result.exit_code, "--drop after" in result.output) == (1, True)


def test_a_header_in_capitals_gives_the_same_cohort(stays, cohort_of):
    options = {"outcome": "died=1", "exposure": "dose", "filter": [{"column": "age", "min": 40}]}
    clean = cohort_of(stays, drop=["ward"], **options)
    loud = cohort_of(stays.rename(columns=str.upper), drop=["ward"], **options)
    pd.testing.assert_frame_equal(
        loud.X.rename(columns=str.lower), clean.X.rename(columns=str.lower)
    )


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y"])
def test_dates_are_read_in_any_spelling_that_is_not_ambiguous(form):
    dates = pd.Series(pd.to_datetime(["2024-02-01", None, "2024-01-31"]), name="admitted")
    found = as_dates(dates.dt.strftime(form), None)
    pd.testing.assert_series_equal(found, dates, check_dtype=False)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["01/02/2024", "03/03/2024"], "may come first"),
        (["13/02/2024", "02/13/2024"], "not a date"),
    ],
)
def test_dates_that_could_be_read_two_ways_are_refused(texts, message):
    with pytest.raises(ValueError, match=message):
        as_dates(pd.Series(texts, name="admitted"), None)
