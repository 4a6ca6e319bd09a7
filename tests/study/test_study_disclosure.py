"""No count from 1 to 10 is shown or follows from a total."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.study import performance, table_one
from riskbook.study.disclosure import merge_exclusions, release, safe_groups, write_csv

quick = settings(derandomize=True, max_examples=40, deadline=None)


def small(counts):
    counts = pd.Series(np.ravel(counts)).dropna()
    return counts[counts.between(1, 10)].tolist()


@quick
@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 60)), min_size=1), st.booleans())
def test_merged_groups_have_no_small_cell(cells, ordered):
    group = np.repeat(np.arange(len(cells)), [a + b for a, b in cells])
    event = np.concatenate([[1] * a + [0] * b for a, b in cells])
    merged = safe_groups(group, np.arange(len(group)), event, ordered=ordered)
    assert len(set(merged)) == 1 or not small(pd.crosstab(merged, event))
    assert not ordered or (np.diff(merged) >= 0).all()
    assert np.min(cells) <= 10 or (merged == group).all()


def test_one_patient_with_many_rows_is_a_small_group():
    group, patient = np.repeat([0, 1], 50), np.r_[np.arange(50), np.full(50, 50)]
    assert set(safe_groups(group, patient)) == {0}


@quick
@given(st.lists(st.integers(0, 30), min_size=1, max_size=6))
def test_merged_exclusions_account_for_every_row(counts):
    merged = merge_exclusions([(f"<{i}>", count) for i, count in enumerate(counts)])
    assert sum(count for _, count in merged) == sum(counts)
    assert all(sum(f"<{i}>" in why for why, _ in merged) == 1 for i in range(len(counts)))
    assert sum(counts) <= 10 or not small([count for _, count in merged])


def test_a_lone_small_exclusion_cannot_be_worked_out(stays, cohort_of):
    stays.loc[:3, "died"] = None
    flow = release(table_one.flow(cohort_of(stays)))
    assert flow["rows"].fillna(-1).tolist() == [-1, -1, 1496]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_small_follows_from_table_one(make_stays, cohort_of, seed):
    stays, rng = make_stays(400, 400, seed), np.random.default_rng(seed)
    stays["ward"] = rng.choice(list("ABCDE"), 400, p=[0.55, 0.3, 0.09, 0.05, 0.01])
    stays.loc[: 3 + 6 * seed, ["age", "sex"]] = None
    table = release(table_one.table_one(cohort_of(stays)))
    totals = {"all": 400, "event": stays["died"].sum(), "no_event": 400 - stays["died"].sum()}
    blocks = table["variable"].mask(table["variable"] == "Diagnosis", table["level"])
    for _, block in table.groupby(blocks):
        assert (block["event_rows"].isna() == block["no_event_rows"].isna()).all()
        for part, total in totals.items():
            counts = block[f"{part}_rows"]
            assert not small([*counts, total - counts.sum()])
            assert counts.isna().sum() != 1 or len(counts) == 1
            assert (counts.isna() == block[f"{part}_percent"].isna()).all()
    a = table.set_index("level").loc["A"]
    assert a["event_rows"] == stays["died"][stays["ward"] == "A"].sum()


def test_no_two_points_of_a_curve_are_a_few_patients_apart(stays, cohort_of):
    cohort = cohort_of(stays)
    y, risk = cohort.event[cohort.test], 0.1 + stays["dose"][cohort.test].to_numpy() / 10
    curve = performance.curves(cohort, pd.DataFrame({"model": risk}))
    assert len(curve) > 3
    for row in curve.itertuples():
        acted = risk > row.threshold
        assert row.sensitivity == pytest.approx(acted[y].mean())
        assert row.specificity == pytest.approx(1 - acted[~y].mean())
    assert not small(np.diff(np.r_[curve["sensitivity"], 0] * -y.sum()).round())
    assert not small(curve["rows"] - curve["events"])


def test_a_bin_of_risk_without_events_joins_its_neighbour(stays, cohort_of):
    cohort = cohort_of(stays)
    y = cohort.event[cohort.test]
    risk = 0.3 * y + np.random.default_rng(0).random(len(y)) / 2
    curve = performance.curves(cohort, pd.DataFrame({"model": risk}))
    assert curve["rows"].sum() == len(y)
    assert curve["events"].min() > 10


def test_overlapping_counts_are_rounded():
    table = pd.DataFrame({"patients": [45, 41, 11, 10], "score": 1.0})
    shown = release(table, overlapping=True)
    assert shown["patients"].fillna(-1).tolist() == [40, 40, 20, -1]
    assert shown["score"].isna().tolist() == [False, False, False, True]


def test_exported_text_is_never_a_formula(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "+x", "-x", "@x", " =x", "plain"], "value": -1.5})
    write_csv(table, path := tmp_path / "table.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'+x", "'-x", "'@x", "' =x", "plain"]
    assert rows[1][1] == "-1.5"
