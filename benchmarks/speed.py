"""Times every feature through each interface, with peak memory, and sets the main ones beside their alternatives.

Run it on a quiet machine. All work is done in child processes, so that none inherits another's memory or threads.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cohorts import print_table
from speed_features import feature_rows
from speed_inputs import write_inputs
from speed_ratios import NEEDS, ROWS, Bench
from timing import apart


def shown(rows: Iterable[dict[str, object]]) -> list[dict[str, object]]:
    """The whole takes a while, so each row also goes to standard error as it comes."""
    seen = []
    for row in rows:
        print(*(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row.values()), sep="\t", file=sys.stderr)
        seen.append(row)
    return seen


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=path, help="a folder with the five training cohorts, hic and formats")
    parser.add_argument("--peer", type=path, help="the boosted-tree script to race")
    parser.add_argument("--earlier", type=path, help="a checkout of 1d54e09, to race its deepcna-2d")
    parser.add_argument("--only", choices=["ratios", "features"], help="one of the two tables")
    parser.add_argument("--rows", nargs="+", choices=ROWS, metavar="NAME", help=f"only these ratios: {' '.join(ROWS)}")
    parser.add_argument("--repeats", type=int, default=3, help="a ratio's short processes are the quickest of so many")
    parser.add_argument("--feature", default="", help="only the features whose names hold this")
    options = parser.parse_args()
    if options.only != "features":
        lacking = {name: option for name, option in NEEDS.items() if not getattr(options, option)}
        for name in lacking.keys() & set(options.rows or ()):
            parser.error(f"{name} needs --{lacking[name]}")
        for name, option in () if options.rows else lacking.items():
            print(f"{name} is left out, as it needs --{option}.", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options.data, Path(folder), options.peer, options.earlier, options.repeats)
            names = [name for name in dict.fromkeys(options.rows or ROWS) if name not in lacking]
            print_table(shown(pair.cells() for name in names for pair in ROWS[name](bench)))
    if options.only == "features" or not (options.only or options.rows):
        with tempfile.TemporaryDirectory() as folder:
            inputs = apart(write_inputs, options.data, Path(folder))
            print_table(shown(feature_rows(inputs, Path(folder), options.feature)), decimals=2)


if __name__ == "__main__":
    main()
