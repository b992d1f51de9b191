"""Derive tfcancer/genome/data/panels.tsv from the panels' gene lists.

    python scripts/derive_panels.py FOLDER

FOLDER has a file NAME.txt of gene symbols for each panel. The lists are their makers', mostly as cBioPortal's datahub
(https://github.com/cBioPortal/datahub) gives them. Genes that `tfcancer.genome.genes` lacks are left out.
"""

import sys
from pathlib import Path

from tfcancer.genome.genes import DATA, TERT_PROMOTER, symbols_of

# Gene lists do not say whether the promoter is covered. Where that is in doubt it counts as not covered, so that the
# lack of a promoter mutation is never taken as evidence.
WITH_TERT_PROMOTER = """IMPACT341 IMPACT410 IMPACT468 IMPACT505 ACCESS129 Bait_UCSF500 FoundationOne FoundationOne_CDx
    GUARDANT_73 TSO500 Tempus_xT_596""".split()  # noqa: SIM905


def main(folder: Path) -> None:
    rows = []
    for path in sorted(folder.glob("*.txt"), key=lambda path: path.stem.lower()):
        symbols = sorted(set(symbols_of(path.read_text().split())) - {""})
        rows.append(f"{path.stem}\t{' '.join(symbols + [TERT_PROMOTER] * (path.stem in WITH_TERT_PROMOTER))}\n")
    (DATA / "panels.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
