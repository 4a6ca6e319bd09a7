import numpy as np
import pytest

from riskbook.cohorts.simulation import correct_model, misspecified_model


@pytest.mark.parametrize("generator", [correct_model, misspecified_model])
@pytest.mark.parametrize(("p", "snr"), [(16, 0.2), (16, 0.8), (16, 3.2), (8, 3.2), (18, 3.2)])
def test_signal_to_noise_by_the_papers_definition(generator, p, snr):
    data = generator(100_000, p=p, snr=snr)
    signal = data.risk().var()
    assert signal / (data.y.var() - signal) == pytest.approx(snr, rel=0.03)


@pytest.mark.parametrize(("snr", "prevalence"), [(0.2, 0.654), (0.8, 0.639), (3.2, 0.591)])
def test_prevalence_is_that_of_the_authors_data(snr, prevalence):
    assert misspecified_model(snr=snr).risk().mean() == pytest.approx(prevalence, abs=0.01)


def test_intercept_and_slope_make_the_log_odds():
    data = correct_model(100)
    truth = data.tendencies()
    np.testing.assert_allclose(
        truth["log_bot"] + truth["log_pot"] * data.X["x"], data.log_odds(data.X)
    )


def test_noise_columns_change_nothing_else():
    plain, noisy = correct_model(200), correct_model(200, noise=8)
    assert noisy.X.shape == (200, 25)
    assert noisy.y.equals(plain.y)
    np.testing.assert_array_equal(
        correct_model(5, seed=9).log_odds(noisy.X), plain.log_odds(plain.X)
    )


def test_a_ratio_out_of_reach_is_refused():
    with pytest.raises(ValueError, match="can only reach ratios between"):
        correct_model(snr=0.01)
