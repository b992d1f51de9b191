"""Derive tfcancer/cohort/data/oncotree.tsv from a release of OncoTree.

    python scripts/derive_oncotree.py oncotree.tsv

The input has a row for each of OncoTree's tumour types, with the columns code, name, main_type, parent, history,
precursors and revocations. The packaged table is from release 2025_10_03. OncoTree (https://oncotree.mskcc.org; Kundra
et al. 2021) is published by Memorial Sloan Kettering Cancer Center under CC BY 4.0.
"""

import sys
from pathlib import Path

import pandas as pd

OUT = Path(__file__).parent.parent / "tfcancer/cohort/data/oncotree.tsv"
CREDIT = (
    "# OncoTree 2025_10_03 (Kundra et al. 2021, https://oncotree.mskcc.org), CC BY 4.0. Some columns are left out.\n"
)
ROOT = "TISSUE"


def main(source: Path) -> None:
    tree = pd.read_csv(source, sep="\t", dtype=str, keep_default_na=False).query("code != @ROOT")
    earlier = (tree.history + "," + tree.precursors + "," + tree.revocations).str.upper().str.split(",")
    not_retired = {*tree.code, ""}
    tree["retired_codes"] = [" ".join(sorted(set(codes) - not_retired)) for codes in earlier]
    tree["parent"] = tree.parent.replace(ROOT, "")
    table = tree[["code", "parent", "retired_codes", "main_type", "name"]].sort_values("code")
    OUT.write_text(CREDIT + table.to_csv(sep="\t", index=False, lineterminator="\n"), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
