import csv
import shlex
from pathlib import Path

TABLES = ("products.csv", "listings.json")


def label(cli, keys, *arguments):
    return cli("label", *(arguments or (*TABLES, "--labels", "new.csv")), input="".join(f"{key}\n" for key in keys))


def saved(name="new.csv"):
    return list(csv.reader(Path(name).read_text("utf-8").splitlines()))[1:]


def test_answers_are_saved_and_a_second_run_goes_on(cli):
    label(cli, "y?ns")
    first = saved()
    assert [row[2] for row in first] == ["1", "0", ""]
    assert "1 yes, 1 no, 1 skipped" in label(cli, "ynq").stdout
    assert saved()[:3] == first
    assert len({tuple(row[:2]) for row in saved()}) == 5


def test_undo_asks_the_same_pair_again(cli):
    label(cli, "n", *TABLES, "--labels", "plain.csv")
    result = label(cli, "uysuun")
    assert "Nothing to undo" in result.stdout
    assert saved() == saved("plain.csv")


def test_quitting_at_once_writes_nothing(cli):
    assert "[y]es" in label(cli, "q").stdout
    assert not Path("new.csv").exists()


def test_a_users_own_file_keeps_its_layout_and_the_next_command_trains(cli):
    rows = "".join(f"\r\n{answer};checked;{right};{left}" for left, right, answer in saved("labels.csv"))
    before = f"\ufeffLabel;note;RIGHT_ID;left_id{rows}".encode()
    Path("new.csv").write_bytes(before)
    command = label(cli, "nn").stdout.splitlines()[-1]
    added = Path("new.csv").read_bytes().removeprefix(before).split(b"\r\n")
    assert [line[:4] for line in added] == [b"", b"0;;L", b"0;;L", b""]
    assert "86 labels" in cli(*shlex.split(command)[1:], "--recipe", "instant").stdout


def test_a_file_that_is_not_labels_is_left_alone(cli):
    before = Path("products.csv").read_bytes()
    assert "no column 'left_id'" in cli("label", *TABLES, "--labels", "products.csv", input="y\n", code=1).stderr
    assert Path("products.csv").read_bytes() == before


def test_records_and_keys_stay_text_in_one_table(cli):
    Path("t.csv").write_text("id,[b]n\n=1+1,[red]kettle :smile: \x1b[2J\n@x,[red]kettle :smile: \x1b[2J lid\n")
    shown = label(cli, "yy", "t.csv", "--labels", "new.csv").stdout
    assert "[b]n" in shown
    assert r"[red]kettle :smile: \x1b[2J" in shown
    assert "\x1b" not in shown
    assert "no more pairs" in shown
    assert [sorted(row) for row in saved()] == [["'=1+1", "'@x", "1"]]
    assert "1 yes" in label(cli, "", "t.csv", "--labels", "new.csv").stdout
