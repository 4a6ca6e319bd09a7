"""The private folder in which a report is computed."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow

from riskbook.study.cohort import Cohort, prepare
from riskbook.study.options import Study

_LARGE = 5_000_000  # Rows times the inputs of a model.


@dataclass(frozen=True)
class Workspace:
    """A folder that only its owner can read. Only ``tables`` and ``models`` may leave it."""

    private: Path
    large: bool = False
    """Whether the cohort is so large that each further worker would take gigabytes."""

    @property
    def tables(self) -> Path:
        """The folder of tables that have passed the disclosure filter."""
        return self.private / "tables"

    @property
    def models(self) -> Path:
        """The folder of fitted models."""
        return self.private / "models"

    def store(self, cohort: Cohort) -> None:
        """Leave the cohort for the notebooks' kernel."""
        self.tables.mkdir()
        self.models.mkdir()
        (self.private / "cohort.pickle").write_bytes(pickle.dumps(cohort))

    def cohort(self) -> Cohort:
        """Return what :meth:`store` left."""
        return pickle.loads((self.private / "cohort.pickle").read_bytes())


@contextmanager
def workspace(study: Study) -> Iterator[Workspace]:
    """Prepare a study in a new private folder, and remove that afterwards, whatever happens."""
    cohort = prepare(study)
    cohort.require_answers()
    with tempfile.TemporaryDirectory(prefix="riskbook-report-") as folder:
        work = Workspace(Path(folder).resolve(), len(cohort.event) * cohort.features.width > _LARGE)
        work.store(cohort)
        del cohort
        pyarrow.default_memory_pool().release_unused()
        yield work
