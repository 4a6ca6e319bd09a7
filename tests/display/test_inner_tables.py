import pandas as pd

from riskbook.display import inner_tables as tables
from riskbook.papers.inner import descriptions

PAPER = pd.DataFrame({"A": [0.5, 0.6], "B": [0.7, 0.8]}, index=["first", "second"])
RUNS = pd.DataFrame(
    [("second", "A", 0.70), ("second", "A", 0.72), ("first", "extra", 0.9)],
    columns=["row", "column", "value"],
)


def test_cells_not_run_say_so_and_one_run_has_no_error():
    means, errors = tables.means_and_errors(RUNS, PAPER)
    table = tables.one_above_other(means, tables.as_printed(PAPER), errors).fillna("")
    assert table.T.to_dict("list") == {
        ("first", "Ours"): ["(not run)", "(not run)", "0.900"],
        ("first", "Paper"): ["0.50", "0.70", ""],
        ("second", "Ours"): ["0.710", "(not run)", "(not run)"],
        ("second", "SE"): ["0.010", "", ""],
        ("second", "Paper"): ["0.60", "0.80", ""],
    }


def test_table_3_is_written_back_as_the_paper_prints_it():
    text = tables.described(
        descriptions.published_description("Table 3"), descriptions.published_sizes("Table 3")
    )["Opioid Use"]
    rows = ["Patients", "Pain score", "Pain score, SD", "Tobacco use: Yes", "Race: Asian"]
    assert text[rows].tolist() == ["7,894", "5.39", "2.64", "55.1%", "0.5%"]
    assert "Tobacco use: No" not in text
