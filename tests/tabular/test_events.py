import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.tabular.events import followed_by, index_dates, indicators, prevalent

DAY = pd.Timestamp("2020-04-01")
INDEX = pd.Series(DAY + pd.Timedelta(hours=14), index=["a", "b"])


def long(*rows, columns=("patient", "code", "date")):
    return pd.DataFrame(list(rows), columns=list(columns))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from("xyz"), st.integers(-12, 6))),
    st.lists(st.tuples(st.integers(0, 3), st.integers(-3, 3)), min_size=1, max_size=6),
    st.integers(0, 9),
    st.booleans(),
)
def test_indicators_match_a_loop_over_every_patient_and_event(rows, anchors, days, same_day):
    events = long(*[(p, c, DAY + pd.Timedelta(days=d)) for p, c, d in rows])
    index = pd.Series([DAY + pd.Timedelta(days=d) for _, d in anchors], [p for p, _ in anchors])
    got = indicators(events, index, lookback_days=days, include_index_day=same_day)
    for i, (patient, day) in enumerate(anchors):
        expected = {c for p, c, d in rows if p == patient and day - days <= d < day + same_day}
        assert set(got.columns[got.iloc[i] == 1]) == expected


def test_a_diagnosis_dated_on_the_index_day_does_not_leak():
    events = long(("a", "J96.01", "2020-04-01"), ("a", "I10", "2020-03-31"))
    assert list(indicators(events, INDEX, lookback_days=365)) == ["I10"]


def test_a_prescription_counts_while_it_lasts():
    events = long(
        ("a", "ended", "2020-01-01", "2020-03-17"),
        ("a", "overlaps", "2020-01-01", "2020-03-18"),
        ("b", "open", "2019-01-01", None),
        columns=("patient", "code", "date", "last"),
    )
    got = indicators(events, INDEX, lookback_days=14, until="last")
    assert got.to_dict("list") == {"open": [0, 1], "overlaps": [1, 0]}


def test_spellings_merge_and_new_patients_get_the_training_columns():
    events = long(("a", "Metformin ", "2020-03-30"), ("b", "METFORMIN", "2020-03-30"))
    assert indicators(events, INDEX, lookback_days=14).to_numpy().tolist() == [[1], [1]]
    got = indicators(events, INDEX, lookback_days=14, columns=["insulin", "metformin"])
    assert got.to_dict("list") == {"insulin": [0, 0], "metformin": [1, 1]}


def test_the_prevalence_cut_counts_patients_and_keeps_exactly_the_threshold():
    index = pd.Series(DAY, index=range(100))
    rows = [(p, "seven", "2020-03-01") for p in range(7)] + [(0, "one", "2020-03-01")] * 20
    assert list(indicators(long(*rows), index, lookback_days=99, min_prevalence=0.07)) == ["seven"]
    assert prevalent(indicators(long(*rows), index, lookback_days=99), 0.07) == ["seven"]


def test_index_dates_follow_the_24_hour_rule():
    tests = pd.DataFrame({"patient": list("abcdde"), "date": "2020-04-02 09:00"})
    tests.loc[3, "date"] = "2020-04-20 09:00"
    stays = long(
        ("a", "2020-04-01 09:00", "2020-04-09 10:00"),
        ("b", "2020-04-01 08:59", None),
        ("c", "2020-03-01 08:00", "2020-04-02 08:00"),
        ("d", "2020-04-05 08:00", None),
        columns=("patient", "admitted", "discharged"),
    )
    got = index_dates(tests, stays)
    assert got["eligible"].tolist() == [True, False, True, True, True]
    assert got["inpatient"].tolist() == [True, True, False, False, False]
    assert got.loc["a", "index_date"] == pd.Timestamp("2020-04-01 09:00")
    assert got.loc["d", "index_date"] == pd.Timestamp("2020-04-02 09:00")
    admitted = followed_by(stays, got["index_date"], date="admitted", end="2020-05-15")
    assert admitted.tolist() == [True, True, False, True, False]


def test_a_death_without_a_time_of_day_counts_on_the_index_day():
    deaths = pd.DataFrame({"patient": ["a", "b"], "date": ["2020-04-01", "2020-05-02"]})
    assert followed_by(deaths, INDEX, within_days=30).tolist() == [True, False]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "I10", "03/04/2020"), "'03/04/2020', which is not a date"),
        (("a", "I10", 20200304), "holds numbers"),
        (("a", "I10", None), "has no date in 1 rows"),
        ((7, "I10", "2020-03-04"), "Read both as text"),
        (("a", "I10", "2020-03-04T10:00Z"), "time zone"),
    ],
)
def test_what_would_give_a_wrong_table_is_refused(row, message):
    with pytest.raises(ValueError, match=message):
        indicators(long(row), INDEX, lookback_days=365)


def test_whole_number_codes_read_as_floats_keep_their_names():
    events = long(("a", 250.0, "2020-03-01"), ("b", np.nan, "2020-03-01"))
    assert list(indicators(events, INDEX, lookback_days=None)) == ["250"]
