"""What the commands and the Python calls add to the time of their SQL, in one warm process.

python benchmarks/commands.py [--rows 100000]
"""

import argparse
import os
import tempfile
from contextlib import chdir

import pandas as pd
from click.testing import CliRunner
from common import print_header, print_row, timed
from residents import add_one_table, add_two_tables
from scale import add_documents

import gemsql
from gemsql.cli import main

JOBS = {
    "join": (["l.csv", "r.csv"], "SELECT unnest(l), unnest(r), score FROM gem_join('l.csv', 'r.csv')"),
    "dedupe": (["records.csv"], "FROM gem_dedupe('records.csv')"),
    "enrich": (["gaps.csv", "notes.csv"], "FROM thor_enrich('gaps.csv', 'notes.csv')"),
    "search": (["people", "new.csv"], "SELECT *, gem_search('people', t, k := 1) FROM 'new.csv' t"),
}


def command(*arguments: str) -> float:
    def run() -> None:
        result = CliRunner().invoke(main, [*arguments, "-o", "out.csv", "--force"])
        assert result.exit_code == 0, result.output

    return timed(run, 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        con = add_one_table(add_two_tables(gemsql.connect(), rows), rows)
        add_documents(con, 0)
        con.execute("CREATE VIEW new AS FROM r LIMIT 10_000")
        for table in ("l", "r", "records", "gaps", "notes", "new"):
            con.execute(f"COPY (FROM {table}) TO '{table}.csv'")
        gemsql.index(con, "l.csv", name="people")
        print_header("Job", "gemsql sql, s", "Its command", "With --report", "Report, kB", "On pandas frames")
        for name, (files, query) in JOBS.items():
            sql, call = command("sql", query), getattr(gemsql, name, None)
            times = [command(name, *files), command(name, *files, "--report", "report.html")]
            frames = list(map(pd.read_csv, files)) if call else []
            on_frames = f"{timed(lambda: call(*frames), 2) / sql:.2f}×" if call else ""  # noqa: B023
            size = os.path.getsize("report.html") // 1000
            print_row(name, f"{sql:.2f}", *(f"{seconds / sql:.2f}×" for seconds in times), size, on_frames)
