"""The 15 settings of Tables 1 and 2, and the simulated data of one repetition."""

from dataclasses import dataclass, replace

from riskbook.cohorts.simulation import correct_model, misspecified_model
from riskbook.cohorts.stand_in import StandIn
from riskbook.resampling.seeds import derive
from riskbook.resampling.splits import Split, holdout


@dataclass(frozen=True)
class Setting:
    """One row of the tables."""

    n: int = 40_000
    p: int = 16
    snr: float = 3.2
    noise: int = 0


SETTINGS = {
    **{f"snr={snr}": Setting(snr=snr) for snr in (0.2, 0.8, 3.2)},
    **{f"noise={noise}": Setting(noise=noise) for noise in (8, 12, 16)},
    **{f"p={p}; n={n}": Setting(n, p) for p in (8, 16, 18) for n in (5000, 10_000, 20_000)},
}
GENERATORS = {"Table 1": correct_model, "Table 2": misspecified_model}


@dataclass(frozen=True)
class Trial:
    """One method on one data set. The last three fields are the paper's unless reduced."""

    exhibit: str
    row: str
    method: str
    repetition: int = 0
    epochs: int = 60
    forest_share: float = 1.0
    row_share: float = 1.0

    @property
    def setting(self) -> Setting:
        """The row's setting, with its number of rows reduced by ``row_share``."""
        return replace(SETTINGS[self.row], n=round(SETTINGS[self.row].n * self.row_share))

    def draw(self, seed: int) -> tuple[StandIn, Split, int]:
        """Return the data and their 80/20 split, which all methods share, and the method's seed."""
        seed = derive(seed, self.exhibit, self.row, self.repetition)
        data = GENERATORS[self.exhibit](**vars(self.setting), seed=seed)
        return data, holdout(data.y, 0.2, derive(seed, "split")), derive(seed, self.method)
