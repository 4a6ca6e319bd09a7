"""Keep a fitted model in one versioned file that holds no pickle."""

import io
import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from riskbook import __version__
from riskbook.study.archive import decode, encode

FORMAT_VERSION = 1


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted riskbook model, with its encoding, to a file that only its owner can read.

    The file is a ZIP of JSON and NumPy arrays. It appears whole or not at all, so a failure leaves
    an earlier file as it was. A model derives from patient data: share it with the same care.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from riskbook import DenseClassifier
    >>> X, y = [[40], [50], [60], [70]] * 5, [0, 0, 1, 1] * 5
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(DenseClassifier().fit(X, y), path := pathlib.Path(folder, "model.riskbook"))
    ...     load(path).predict([[45], [65]]).tolist()
    [0, 1]
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("The model comes first: save(model, path).")
    arrays: list[np.ndarray] = []
    content = encode(model, arrays)
    if isinstance(model, BaseEstimator):
        check_is_fitted(model)
    header = {"format": "riskbook model", "version": FORMAT_VERSION, "written_by": __version__}
    members = {
        "header.json": json.dumps(header | {"arrays": len(arrays)}).encode(),
        "model.json": json.dumps(content).encode(),
    }
    for number, array in enumerate(arrays):
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"arrays/{number}.npy"] = buffer.getvalue()

    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                for name, data in members.items():  # Undated, so equal models give equal files.
                    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that :func:`save` or ``riskbook report`` wrote.

    Returns
    -------
    estimator or riskbook.study.model.CohortModel
        The second, from a report, also knows how that study's file was read.

    Raises
    ------
    ValueError
        If the file is damaged, is no riskbook model, or is from a newer riskbook.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read("header.json"))
                if header["version"] <= FORMAT_VERSION:
                    arrays = [
                        np.load(io.BytesIO(archive.read(f"arrays/{i}.npy")), allow_pickle=False)
                        for i in range(header["arrays"])
                    ]
                    return decode(json.loads(archive.read("model.json")), arrays)
        except Exception as error:  # Damaged bytes can fail in any of the layers above.
            raise ValueError(
                f"{path} is damaged, or is not a riskbook model ({error}). Use another copy."
            ) from error
    raise ValueError(
        f"{path} is in format version {header['version']}, from a newer riskbook; this one "
        f"({__version__}) reads up to version {FORMAT_VERSION}. Upgrade riskbook."
    )
