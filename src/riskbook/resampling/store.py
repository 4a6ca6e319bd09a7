"""The folder of finished results: one checked file for each task."""

from __future__ import annotations

import os
import pickle
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import cloudpickle

_CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Store:
    """Results by key. They are pickles, so use only a folder that you wrote yourself."""

    folder: Path

    def __getitem__(self, key: str) -> Any:
        """Return a result. One that is absent, cut short or altered raises KeyError."""
        try:
            content = memoryview((self.folder / key).read_bytes())
        except FileNotFoundError:
            raise KeyError(key) from None
        checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != sha256(body).digest():
            raise KeyError(key)
        return pickle.loads(body)

    def __setitem__(self, key: str, result: Any) -> None:
        """Write a result whole or not at all, readable by its owner alone."""
        body = cloudpickle.dumps(result)
        self.folder.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=self.folder, suffix=".partial", delete=False) as file:
            file.write(sha256(body).digest())
            file.write(body)
        os.replace(file.name, self.folder / key)
