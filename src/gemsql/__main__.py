"""`python -m gemsql`."""

from gemsql.cli import main

main(prog_name="gemsql")
