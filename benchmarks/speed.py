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
from speed_ratios import ratio_rows
from timing import apart


def shown(rows: Iterable[dict[str, object]]) -> list[dict[str, object]]:
    """The whole takes a while, so each row also goes to standard error as it comes."""
    seen = []
    for row in rows:
        print(*(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row.values()), sep="\t", file=sys.stderr)
        seen.append(row)
    return seen


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tcga, pcawg, hic and formats")
    parser.add_argument("--peer", type=Path, help="the boosted-tree script to race")
    parser.add_argument("--only", choices=["ratios", "features"], help="one of the two tables")
    parser.add_argument("--feature", default="", help="only the features whose names hold this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "features":
            print_table(shown(ratio_rows(options.data, options.peer, Path(folder))))
        if options.only != "ratios":
            inputs = apart(write_inputs, options.data, Path(folder))
            print_table(shown(feature_rows(inputs, Path(folder), options.feature)), decimals=2)
