"""The ``riskbook`` command. Each subcommand imports what it needs, so ``--help`` is instant."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

app = typer.Typer(
    help="Interpretable clinical risk models: build the book, or run its methods on your cohort.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # a traceback's local variables could hold patients' data
    rich_markup_mode=None,
)


class Profile(StrEnum):
    """How much of the published protocols to run."""

    smoke = "smoke"
    laptop = "laptop"
    paper = "paper"


Only = Annotated[
    list[str] | None, Option(metavar="PART", help="A part (covid) or one page (covid/02_cohort).")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="[PART.]NAME=VALUE", help="Override a parameter.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the experiments on a Dask cluster.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate the cost, and run nothing.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Workers; by default one a core.")]
File = Annotated[
    Path | None, Argument(metavar="FILE", help="The cohort: a row for each stay or patient.")
]
Config = Annotated[
    Path | None, Option(metavar="TOML", help="A study file; other options override it.")
]
Outcome = Annotated[
    str | None, Option(metavar="COL[=VALUE]", help="The outcome, and which value is the event.")
]
Exposure = Annotated[
    str | None, Option(metavar="COL", help="Numbers or two levels; its effect may vary by patient.")
]
Codes = Annotated[
    list[str] | None, Option(metavar="PATTERN", help="Columns of diagnosis codes, such as 'dx*'.")
]
Patient = Annotated[
    str | None, Option(metavar="COL", help="Keeps each patient's rows on one side of a split.")
]
Keep = Annotated[
    list[str] | None, Option(metavar="COL", help="Keep a column that the checks question.")
]
Drop = Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as cp1252.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
IcdVersion = Annotated[
    str | None, Option(metavar="9|10|COL", help="Of the diagnosis codes, or a column that says.")
]
HeaderRow = Annotated[int | None, Option(min=1, metavar="N", help="The row that names columns.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Of the splits and the fits.")]


@app.command()
def build(
    profile: Annotated[
        Profile, Option(help="smoke for a first look, paper for the full protocols.")
    ] = Profile.laptop,
    only: Only = None,
    settings: Settings = None,
    out: Annotated[Path, Option(metavar="DIR", help="The site goes to DIR/html.")] = Path("_build"),
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
) -> None:
    """Run the notebooks and render the book."""
    choices = {"profile": profile.value, "only": only or (), "settings": settings or ()}
    _build(out, jobs, scheduler, dry_run, **choices)


@app.command()
def record(
    only: Only = None,
    settings: Settings = None,
    out: Annotated[Path, Option(metavar="DIR", help="For the cache and this run's pages.")] = Path(
        "_build/record"
    ),
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
) -> None:
    """Make the long run whose tables later builds show beside their own. It takes hours."""
    choices = {"only": only or ("inner", "comorbidity", "covid"), "settings": settings or ()}
    _build(out, jobs, scheduler, dry_run, profile="paper", record=True, **choices)


def _build(
    out: Path, jobs: int | None, scheduler: str | None, dry_run: bool, **choices: Any
) -> None:
    with _plain_errors():
        _require("book", "jupyter_book", "papermill")
        from riskbook.publish.build import build, forecast

        if dry_run:
            return typer.echo(forecast(**choices))
        if scheduler:
            _require("cluster", "distributed")
            from riskbook.resampling.cluster import check_address

            check_address(scheduler)
        typer.echo(f"Open {build(out, jobs=jobs, scheduler=scheduler, **choices)}")


@app.command()
def check(
    file: File = None,
    outcome: Outcome = None,
    exposure: Exposure = None,
    codes: Codes = None,
    patient: Patient = None,
    keep: Keep = None,
    drop: Drop = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    icd_version: IcdVersion = None,
    seed: Seed = None,
    config: Config = None,
) -> None:
    """Show how each column of a cohort is understood, and which rows a report would use."""
    options = dict(locals())
    with _plain_errors():
        from riskbook.study.check import overview
        from riskbook.study.cohort import prepare
        from riskbook.study.options import load_study

        cohort = prepare(load_study(**options))
        typer.echo(overview(cohort))
        cohort.require_answers()


@app.command()
def report(
    file: File = None,
    outcome: Outcome = None,
    exposure: Exposure = None,
    codes: Codes = None,
    patient: Patient = None,
    keep: Keep = None,
    drop: Drop = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    icd_version: IcdVersion = None,
    seed: Seed = None,
    config: Config = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets html/ and models/.")] = Path("_build"),
    jobs: Annotated[
        int | None, Option(min=1, metavar="N", help="Workers; one a core, or 1 for a large cohort.")
    ] = None,
) -> None:
    """Run the book's methods on your cohort, and write a report that holds no patient rows."""
    options = {name: value for name, value in locals().items() if name not in ("out", "jobs")}
    with _plain_errors():
        _require("book", "jupyter_book", "papermill")
        from riskbook.publish.report import report
        from riskbook.study.options import load_study

        front_page = report(load_study(**options), out, jobs=jobs)
    typer.echo(f"Open {front_page}")


@app.command()
def predict(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A model saved by report or riskbook.save.")
    ],
    file: Annotated[Path, Argument(metavar="FILE", help="The patients to score.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the risks.")],
    encoding: Encoding = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
    decimal: Decimal = None,
    icd_version: IcdVersion = None,
    diagnoses: Annotated[
        Path | None,
        Option(metavar="FILE", help="Their long table of diagnoses, if the study had one."),
    ] = None,
) -> None:
    """Score a new file with a saved model, keeping its rows in order."""
    options = dict(locals())
    with _plain_errors():
        from riskbook.study.predict import predict_file

        typer.echo(predict_file(**options))


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ValueError(
            f"This needs the '{extra}' extra. In riskbook's folder, run: pip install \".[{extra}]\""
        )


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with a message in place of a traceback, and clean up after a kill as after Ctrl-C."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        typer.echo("Interrupted.", err=True)
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
