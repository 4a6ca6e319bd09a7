"""Files as people save them give the clean result, or a message that names the cause."""

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbook.tabular import limits
from riskbook.tabular.codes import describe, label, normalise_code
from riskbook.tabular.reading import read_table

CLEAN = "age,bmi,smoker,dx\n61,21.5,Yes,288.00\n47,,No,V58.11\n80,30.25,Yes,038\n"
EXPECTED = pd.DataFrame(
    {
        "age": [61, 47, 80],
        "bmi": [21.5, None, 30.25],
        "smoker": ["Yes", "No", "Yes"],
        "dx": ["288.00", "V58.11", "038"],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "cohort.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, **options):
        rows = "".join(f'{i},"{cell}"\n' for i, cell in enumerate(cells))
        return read("row,x\n" + rows, **options)["x"]

    return column


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        "Ward 3, all stays\n\n" + CLEAN,
        "Ward 3,,,\nExported:,today,,\n,,,\n" + CLEAN,
        "age;bmi;smoker;dx\n61;21,5;yes;28800\n47;NA;N;v5811\n80;30,25;Y;038\n",
    ],
)
def test_text_files_as_people_save_them(read, content):
    pd.testing.assert_frame_equal(read(content, codes=["dx*"]), EXPECTED)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        *[(f".csv.{z}", lambda f, p: f.to_csv(p, index=False)) for z in ("gz", "zip", "xz", "bz2")],
        (".xlsx", lambda f, p: f.to_excel(p, index=False, startrow=2, startcol=1)),
        (".parquet", lambda f, p: f.astype({"smoker": "category"}).to_parquet(p)),
        (".dta", pyreadstat.write_dta),
        (".sav", pyreadstat.write_sav),
        (".xpt", pyreadstat.write_xport),
    ],
)
def test_every_format_gives_the_same_table(tmp_path, suffix, write):
    path = tmp_path / f"cohort{suffix}"
    write(EXPECTED, str(path))
    pd.testing.assert_frame_equal(read_table(path, codes="dx"), EXPECTED)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(ValueError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("before", [0, 5000])
def test_another_encoding_names_the_option(read, encoding, before):
    content = ("age,town\n" + "1,Lyon\n" * before + "61,Orléans\n").encode(encoding)
    with pytest.raises(ValueError, match="option encoding"):
        read(content)
    assert read(content, encoding=encoding)["town"].iloc[-1] == "Orléans"


def test_zeros_tell_codes_apart(column):
    codes = ["018.82", "188.2", "288.0", "288.00"]
    assert column(codes, codes="x").tolist() == codes


def test_spellings_of_one_code(column):
    codes = column(["28800", "288.00", " v58.11 ", "V5811", "I10.", "I10"], codes="x")
    assert [label(code) for code in codes.unique()] == [
        "Neutropenia, unspecified (288.00)",
        "Encounter for antineoplastic chemotherapy (V58.11)",
        "Essential (primary) hypertension (I10)",
    ]


def test_dotted_codes_get_their_leading_zeros_back(column):
    assert column(["38", "8.45", "250.83"], codes="x").tolist() == ["038", "008.45", "250.83"]


def test_padding_is_not_part_of_a_code(column):
    assert column(["486-", "0389"], codes="x").tolist() == ["486", "038.9"]


@pytest.mark.parametrize(
    "codes", [["4280", "42"], ["4280.0", "25000.0"], ["486.0", "250.83"], ["4280", "9953", "845"]]
)
def test_codes_that_went_through_a_number_type(column, codes):
    if codes[-1] == "845":  # A parent among full codes, which is 008.45 without its zeros.
        codes = codes + [f"250{a}{b}" for a in range(5) for b in range(4)]
    with pytest.raises(ValueError, match=r"column 'x'.*stored as numbers.*as text"):
        column(codes, codes="x")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_codes_stored_as_numbers(tmp_path, suffix):
    frame = pd.DataFrame({"age": [1, 2], "dx": [288.0, 18.82]})
    path = tmp_path / f"cohort.{suffix}"
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
    with pytest.raises(ValueError, match=r"column 'dx' is stored as numbers.*as text"):
        read_table(path, codes="dx")


def test_parents_and_unknown_codes_borrow_no_label(column):
    codes = column(["428", "428.7", "428.0", "I10.9"], codes="x")
    assert codes.tolist() == ["428", "428.7", "428.0", "I10.9"]
    titles = ["Heart failure", None, "Congestive heart failure, unspecified", None]
    assert [describe(code) for code in codes] == titles


def test_codes_of_both_versions_are_never_guessed(read):
    content = "dx,icd\n4280,9\nI10,10\nE8801,9\nE8801,10\nV100,9\nV100,10\n"
    with pytest.raises(ValueError, match=r"'E8801', 'V100' exist in both.*icd_version"):
        read(content, codes="dx")
    codes = read(content, codes="dx", icd_version="icd")["dx"].tolist()
    assert codes == ["428.0", "I10", "E880.1", "E88.01", "V10.0", "V10.0 (ICD-10)"]
    assert "sidewalk" in describe(codes[2])
    assert "antitrypsin" in describe(codes[3])
    assert read("dx\nE8801\n", codes="dx", icd_version=10)["dx"].tolist() == ["E88.01"]
    with pytest.raises(ValueError, match="'icd' must say 9 or 10"):
        read(content + "I10,\n", codes="dx", icd_version="icd")


def test_several_codes_in_a_cell(column):
    with pytest.raises(ValueError, match="not one code"):
        column(["428.0", "I10", "428.0; 250.00"], codes="x")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.from_regex(r"[0-9]{3,5}|[A-Z][0-9]{2,4}", fullmatch=True), st.sampled_from([9, 10, None]))
def test_normal_form_is_stable_and_loses_nothing(code, version):
    normal = normalise_code(code, version)
    assert normalise_code(normal, version) == normal
    assert normal.removesuffix(" (ICD-10)").replace(".", "") == code


def test_none_is_a_level(column):
    assert column(["None", ">7", ">8", "Norm"]).tolist() == ["None", ">7", ">8", "Norm"]


def test_missing_marks_leave_a_column_numeric(column):
    read = column(["1.5", "?", ".", "NA", "", " ", ".a", ".Z", "2"])
    assert (read.dtype, read.isna().sum(), read.sum()) == (float, 7, 3.5)


def test_special_missing_values_and_labels(tmp_path):
    frame = pd.DataFrame({"age": [61.0, "a", 47.0], "sex": [1, 2, 1]})
    path = str(tmp_path / "cohort.dta")
    labels = {"sex": {1: "Female", 2: "Male"}}
    pyreadstat.write_dta(
        frame, path, missing_user_values={"age": ["a"]}, variable_value_labels=labels
    )
    read = read_table(path)
    assert read["age"].fillna(0).tolist() == [61, 0, 47]
    assert read["sex"].tolist() == ["Female", "Male", "Female"]


@pytest.mark.parametrize("odd", [">89", "<0.1", "90+", "refused", "7O", "12 kg", "A12"])
def test_text_among_numbers_is_never_silently_a_category(column, odd):
    with pytest.raises(ValueError, match="Column 'x' holds numbers") as error:
        column(["61", "47", odd])
    assert odd in str(error.value)
    assert column(["61", odd], replace={"x": {odd: 90}}).tolist() == [61, 90]
    assert column(["61", odd], missing={"x": [odd]}).isna().tolist() == [False, True]
    assert column(["61", odd], categories="x").tolist() == ["61", odd]


def test_missing_codes_apply_to_their_column_only(read):
    frame = read("age,smoker\n98,98\n61,1\n", missing={"smoker": [98]})
    assert frame.isna().sum().to_dict() == {"age": 0, "smoker": 1}


def test_thousands_or_decimals(read, column):
    assert column(["1,234.5", "2,000"]).tolist() == [1234.5, 2000]
    assert read("a;b\n1.234;0,5\n")["a"].tolist() == [1234]
    for content in ('a,b\n"1,234",1\n', "a;b\n1.234;1\n"):
        with pytest.raises(ValueError, match="option decimal"):
            read(content)
    assert read("a;b\n1.234;1\n", decimal=".")["a"].tolist() == [1.234]


def test_case_is_merged_except_in_genotypes(column):
    assert column(["Male", "male ", "Male", "F"]).tolist() == ["Male", "Male", "Male", "F"]
    assert column(["O'Hare", "O’Hare", "O'Hare."]).nunique() == 1
    assert column(["AA", "Aa", "aa"]).nunique() == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "More than one column"),
        ("a,,c\n1,2,3\n", "no name"),
        (CLEAN + "5,6\n", "row of 2 cells"),
        (CLEAN + CLEAN, "header is repeated"),
        (CLEAN + "Total,51.75,,\n", "a total or a note"),
        ('a,b,c\n1,2,x\n1,2,x\n1,2,"x\n3,4,y\n5,6,z\n', "quotation mark"),
        (",".join(map(str, range(limits.MAX_COLUMNS + 1))), "10,000 columns"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_tables_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_workbooks_with_several_sheets(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "cohort.xlsx") as book:
        pd.DataFrame({"Read me": ["Adults only"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"a": [1, "2,5"], "b": [0.125, "?"]}).to_excel(book, sheet_name="2020")
    assert read_table(path)[["a", "b"]].sum().tolist() == [3.5, 0.125]
    with pd.ExcelWriter(path, mode="a") as book:
        EXPECTED.to_excel(book, sheet_name="2021", index=False)
    with pytest.raises(ValueError, match="option sheet"):
        read_table(path)
    assert len(read_table(path, codes="dx", sheet="2021")) == 3


def test_too_many_rows(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(ValueError, match="more than 2 rows"):
        read(CLEAN)


def test_a_misspelled_column_gets_a_suggestion(read):
    with pytest.raises(ValueError, match="Did you mean 'smoker'"):
        read(CLEAN, categories="Smokr")
