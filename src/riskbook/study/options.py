"""The options of a study, from the command line, a ``study.toml`` or both."""

import datetime
import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def as_version(value: Any) -> Any:
    """Read ``"9"`` and ``"10"`` as ICD versions; other text names a column."""
    return int(value) if value in ("9", "10") else value


Value = bool | int | float | str
Values = Annotated[tuple[Value, ...], BeforeValidator(_listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Version = Annotated[Literal[9, 10] | str, BeforeValidator(as_version)]
Bound = int | float | datetime.date


class _Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                near = difflib.get_close_matches(key, cls.model_fields, 1)
                known = f"The keys here are {', '.join(cls.model_fields)}."
                hint = f"Did you mean {near[0]!r}?" if near else known
                raise ValueError(f"unknown key {key!r}. {hint}")
        return given


class Filter(_Options):
    """A rule for rows. A row without a value passes ``drop`` and fails the other conditions."""

    column: str
    keep: Values = ()
    drop: Values = ()
    min: Bound | None = None
    max: Bound | None = None
    reason: str | None = None

    @model_validator(mode="after")
    def _has_condition(self) -> Self:
        if not (self.keep or self.drop) and self.min is None and self.max is None:
            raise ValueError(f"the filter on {self.column!r} needs keep, drop, min or max.")
        return self


class Split(_Options):
    """The held-out rows: a random share of patients, some sites, or all from a time onwards."""

    test_size: float = Field(default=0.25, ge=0.05, le=0.8)
    column: str | None = None
    test: Values = ()
    test_from: Bound | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.test) + (self.test_from is not None) != (self.column is not None):
            raise ValueError("give column together with either test or test_from.")
        if self.column is not None and "test_size" in self.model_fields_set:
            raise ValueError("give test_size or column, not both.")
        return self


class Diagnoses(_Options):
    """A long table with a row for each dated diagnosis, and the window before each index date."""

    file: Path
    code: str
    date: str
    index_date: str
    patient: str | None = None
    lookback_days: int = Field(default=365, ge=1)
    icd_version: Version | None = None
    encoding: str | None = None
    sheet: str | None = None


class Study(_Options):
    """All that decides a report. The manual's page on reports describes each option."""

    file: Path
    outcome: str
    event: Values = ()
    non_event: Values = ()
    exposure: str | None = None
    patient: str | None = None
    codes: Names = ()
    icd_version: Version | None = None
    min_prevalence: float = Field(default=0.01, ge=0, le=0.5)
    max_codes: int = Field(default=200, ge=1, le=2000)
    diagnoses: Diagnoses | None = None

    predictors: Names = ()
    keep: Names = ()
    drop: Names = ()
    categories: Names = ()
    subgroups: Names | None = None
    missing: dict[str, Values] = {}
    replace: dict[str, dict[str, Value]] = {}
    reference: dict[str, Value] = {}
    filter: tuple[Filter, ...] = ()
    split: Split = Split()
    patient_intervals: bool = False
    seed: int = Field(default=0, ge=0)

    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=1)
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None


def load_study(config: Path | None = None, **given: Any) -> Study:
    """Join a study file with options that override it; ``keep`` and ``drop`` add to its lists.

    Paths in the file are relative to its folder.

    Examples
    --------
    >>> load_study(file="stays.csv", outcome="died", codes=["dx*"], patient=None).codes
    ('dx*',)
    """
    options: dict[str, Any] = {}
    if config is not None:
        try:
            options = tomllib.loads(Path(config).read_text("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeError) as error:
            raise ValueError(f"{config} is not TOML in UTF-8: {error}") from None
        for table in (options, options.get("diagnoses")):
            if isinstance(table, dict) and isinstance(table.get("file"), str):
                table["file"] = Path(config).parent / Path(table["file"]).expanduser()
    if given.get("outcome") not in (None, options.get("outcome")):
        options.pop("event", None)
        options.pop("non_event", None)
    for key, value in given.items():
        if key in ("keep", "drop"):
            options[key] = [*_listed(options.get(key, [])), *_listed(value or [])]
        elif value not in (None, [], ()):
            options[key] = value
    try:
        return Study(**options)
    except ValidationError as error:
        raise ValueError(_explained(error, str(config or "The options"))) from None


def _explained(error: ValidationError, source: str) -> str:
    problem = error.errors()[0]
    place = ".".join(part for part in problem["loc"][:3] if isinstance(part, str))
    if problem["type"] == "missing":
        ways = {"file": "Name it after the command", "outcome": "Give --outcome"}
        fix = f"{ways[place]}, or set it in a study file" if place in ways else "Add it"
        return f"{source}: {place} is missing. {fix}."
    if problem["type"] == "value_error":
        return f"{source}: {f'in {place}, ' if place else ''}{problem['ctx']['error']}"
    return f"{source}: {place} is {problem['input']!r}. {problem['msg']}."
