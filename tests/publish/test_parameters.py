"""Profiles, ``--set`` and ``--only``."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from riskbook.cli import app
from riskbook.publish.parameters import resolve
from riskbook.publish.source import ROOT, BuildError, Chapter, Contents


def chapter(folder, name, parameters):
    path = folder / f"{name}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'# %% tags=["parameters"]\n{parameters}\n')
    return Chapter(path)


@pytest.fixture
def chapters(tmp_path):
    a = chapter(tmp_path, "a/01", "seed = 0\nsplits = 10\nrate = 0.1\nsizes = (1, 2)\nrule = 'opt'")
    (tmp_path / "a" / "profiles.toml").write_text("[smoke]\nsplits = 2\n[paper]\nsplit = 9\n")
    return a, chapter(tmp_path, "b/01", "seed: int = 0\nsplits = 5\nfull = False")


@pytest.mark.parametrize(
    ("profile", "settings", "expected"),
    [
        ("laptop", [], [{}, {}]),
        ("smoke", [], [{"splits": 2}, {}]),
        ("smoke", ["splits=7"], [{"splits": 7}, {"splits": 7}]),
        ("laptop", ["seed=1", "b.seed=2"], [{"seed": 1}, {"seed": 2}]),
        ("laptop", ["rule=1se", "full=true"], [{"rule": "1se"}, {"full": True}]),
        ("laptop", ["sizes=5", "rate=1"], [{"sizes": [5], "rate": 1.0}, {}]),
        ("laptop", ["sizes=5,6", "rule=007"], [{"sizes": [5, 6], "rule": "007"}, {}]),
    ],
)
def test_settings_override_the_profile(chapters, profile, settings, expected):
    assert list(resolve(chapters, profile, settings).values()) == expected


@pytest.mark.parametrize(
    ("profile", "setting", "message"),
    [
        ("laptop", "sed=1", "no parameter 'sed'. Did you mean 'seed'"),
        ("laptop", "b.sizes=1", "no parameter 'b.sizes'"),
        ("laptop", "seed", "Write --set seed=VALUE"),
        ("laptop", "splits=many", "like its default, 10"),
        ("laptop", "splits=2.5", "like its default, 10"),
        ("paper", "seed=1", r"profiles.toml, \[paper\].*Did you mean 'splits'"),
    ],
)
def test_a_bad_setting_is_named(chapters, profile, setting, message):
    with pytest.raises(BuildError, match=message):
        resolve(chapters, profile, [setting])


def test_a_derived_parameter_is_refused(tmp_path):
    with pytest.raises(BuildError, match="Move `half = n // 2`"):
        resolve([chapter(tmp_path, "a/01", "n = 4\nhalf = n // 2")], "laptop", [])


@pytest.mark.parametrize("profile", ["smoke", "laptop", "paper"])
def test_every_profile_of_the_book_resolves(profile):
    contents = Contents(ROOT)
    chapters = resolve(contents.chapters(contents.pages), profile, ["seed=7"])
    assert {chapter.part for chapter in chapters} == {"inner", "comorbidity", "covid", "beyond"}
    assert all(values["seed"] == 7 for values in chapters.values())


def test_the_command_suggests_the_nearest_part(tmp_path):
    result = CliRunner().invoke(app, ["build", "--only", "covd", "--out", str(tmp_path / "out")])
    assert result.exit_code == 1
    assert result.output == "Error: There is no part or page 'covd'. Did you mean 'covid'?\n"
    assert not (tmp_path / "out").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "riskbook", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "report" in result.stdout
    assert "typer" in result.stderr
    assert "numpy" not in result.stderr
