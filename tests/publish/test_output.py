"""``--out`` never costs the user a file."""

import pytest

from riskbook.publish.output import Output
from riskbook.publish.source import BuildError


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".riskbook" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_stale_files_go_and_foreign_files_stay(tmp_path):
    out = write(tmp_path / "out", {"notes.txt": "mine", "html/old/mine.txt": "mine"})
    Output(out).publish(write(tmp_path / "1", {"html/index.html": "1", "html/old/page.html": "1"}))
    Output(out).publish(write(tmp_path / "2", {"html/index.html": "2"}))
    assert contents(out) == {
        "notes.txt": "mine",
        "html/old/mine.txt": "mine",
        "html/index.html": "2",
    }


def test_someone_elses_site_is_refused_before_any_work(tmp_path):
    with pytest.raises(BuildError, match=r"index\.html is not riskbook's"):
        Output(write(tmp_path, {"html/index.html": "mine"})).check()


@pytest.mark.parametrize(("first", "second"), [("report", "book"), ("book", "report")])
def test_a_book_and_a_report_never_replace_each_other(tmp_path, first, second):
    files = {"html/index.html": "1", "models/inner.riskbook": "1"}
    Output(tmp_path / "out", first).publish(write(tmp_path / "1", files))
    other = Output(tmp_path / "out", second)
    with pytest.raises(BuildError, match=f"holds a {first}"):
        other.check()
    with pytest.raises(BuildError, match=f"holds a {first}"):
        other.publish(write(tmp_path / "2", {"html/index.html": "2"}))
    assert contents(other.folder) == files


def test_a_file_edited_since_is_kept_and_nothing_else_moves(tmp_path):
    output = Output(tmp_path / "out")
    output.publish(write(tmp_path / "1", {"a.html": "1", "lesson.ipynb": "1"}))
    write(output.folder, {"lesson.ipynb": "my answers"})
    with pytest.raises(BuildError, match=r"lesson\.ipynb has changed"):
        output.publish(write(tmp_path / "2", {"a.html": "2", "lesson.ipynb": "2"}))
    assert contents(output.folder) == {"a.html": "1", "lesson.ipynb": "my answers"}


def test_a_publication_cut_short_can_be_repeated(tmp_path, monkeypatch):
    output, moved = Output(tmp_path / "out"), []
    output.publish(write(tmp_path / "1", {"a": "1", "b": "1"}))

    def move_once(source, target):
        if moved:
            raise KeyboardInterrupt
        moved.append(source.replace(target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("shutil.move", move_once)
        output.publish(write(tmp_path / "2", {"a": "2", "b": "2"}))
    output.publish(write(tmp_path / "3", {"a": "3", "b": "3"}))
    assert contents(output.folder) == {"a": "3", "b": "3"}
