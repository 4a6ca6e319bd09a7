import numpy as np
from statsmodels.datasets import randhie

from riskbook.cohorts.public import nhefs, rand
from riskbook.evaluate.metrics import auc


def test_nhefs_decodes_missing_values_and_leaks_no_outcome():
    cohort = nhefs()
    assert cohort.X["diabetes"].isna().sum() == 791
    assert cohort.X["sex"].value_counts().to_dict() == {"female": 830, "male": 799}
    # A column from the follow-up would predict death by its value or by its absence.
    for _, column in cohort.X.drop(columns="age").select_dtypes("number").items():
        assert abs(auc(cohort.y, column.isna()) - 0.5) < 0.1
        assert abs(auc(cohort.y, column.fillna(0)) - 0.5) < 0.35


def test_rand_agrees_with_statsmodels_own_loader():
    cohort, theirs = rand(), randhie.load_pandas().data
    np.testing.assert_array_equal(cohort.y, theirs["mdvis"])
    np.testing.assert_allclose(np.log1p(100 * cohort.X["coinsurance"]), theirs["lncoins"], 1e-5)
    np.testing.assert_array_equal(cohort.X["self_rated_health"] == "fair", theirs["hlthf"])
    assert cohort.X.groupby(cohort.groups)["coinsurance"].nunique().max() == 1
    assert cohort.years.between(0, 1, inclusive="right").all()
