"""Encoding against scikit-learn's, and the kinds that columns are given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from riskbook.tabular.encoding import Encoder
from riskbook.tabular.schema import Schema


def encoder(frame, **options):
    return Encoder.learn(Schema.learn(frame), frame, **options)


def test_new_rows_are_encoded_by_the_training_rows_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"bmi": rng.gamma(9, 3, 90), "site": rng.choice(list("abc"), 90)})
    train, test = frame[:60], frame[60:]
    scaled = StandardScaler().fit(train[["bmi"]]).transform(test[["bmi"]])
    levels = OneHotEncoder(sparse_output=False).fit(train[["site"]]).transform(test[["site"]])
    np.testing.assert_allclose(encoder(train).transform(test), np.hstack([scaled, levels]))


@pytest.mark.parametrize(
    ("values", "kind", "fill"),
    [
        (pd.array([True, None, True, False], dtype="boolean"), "binary", 1),
        (pd.array([1, 5, None, 2], dtype="Int64"), "continuous", 2),
        (np.array([1, 2.5, None, 4], dtype=object), "continuous", 2.5),
        (pd.Categorical([3, 1, 2, 2], categories=[1, 2, 3, 4]), "categorical", 2),
        (["F", "M", None, "M"], "binary", "M"),
        ([None] * 4, "binary", 0),
    ],
)
def test_kinds_and_fills(values, kind, fill):
    frame = pd.DataFrame({"a": values})
    column = Schema.learn(frame)["a"]
    assert (column.kind, column.fill) == (kind, fill)
    assert np.isfinite(encoder(frame).transform(frame)).all()


def test_raw_inputs_follow_the_papers_imputation():
    frame = pd.DataFrame(
        {"bmi": [20.5, 20.5, 34, None], "score": [0, 0, 9, None], "area": ["b", "c", "c", None]}
    )
    assert encoder(frame, raw=True).transform(frame)[-1].tolist() == [25, 0, 1]


@pytest.mark.parametrize(
    ("train", "later", "message"),
    [
        ({"a": [1.5, 2]}, {"a": [">89"]}, "'a' should hold numbers.*>89"),
        ({"a": ["no", "yes"]}, {"a": [0, 1]}, "'a' holds numbers, but in training"),
        ({"a": [1.5, 2]}, {"b": [1]}, "needs column 'a'"),
        ({"a": [f"id{i}" for i in range(1001)]}, {}, "'a' has 1,001 different"),
        ({"a": [1, ">89"]}, {}, "'a' mixes kinds of value, such as '>89'"),
    ],
)
def test_errors_name_the_column(train, later, message):
    with pytest.raises((ValueError, TypeError), match=message):
        encoder(pd.DataFrame(train)).transform(pd.DataFrame(later))
