"""Cross-validation that resumes, and that several jobs can share.

Each contender's fold is a file that appears when it is whole, and is never computed twice.
"""

import json
import logging
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.comparison.contenders import Arena, Contender
from tfcancer.comparison.results import Results
from tfcancer.errors import UserError
from tfcancer.storage.staging import require_free, staged, written

log = logging.getLogger(__name__)

MARKER = "folds"


def cross_validate(
    cohort: Cohort,
    contenders: Sequence[Contender],
    folds: pd.DataFrame,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    genes: pd.DataFrame | None = None,
    others: Mapping[str, pd.DataFrame] | None = None,
) -> Results:
    """Run each contender on the `folds` of `assign_folds`, or on `only` some. `others` are other tools' predictions.

    The results cover every fold that all contenders have finished, by this job or another.
    """
    out, names = Path(out), sorted(folds.fold.unique())
    if unknown := sorted(set(only) - set(names)):
        raise UserError(f"There is no fold {', '.join(unknown)}. Choose from {', '.join(names)}.")
    if not (out / MARKER).exists():
        require_free(out)
    stated = folds.set_index("sample").reindex(cohort.samples["sample"], fill_value="").reset_index(drop=True)
    samples = cohort.samples.assign(truth=stated.truth, fold=stated.fold)

    identities = [contender.identity() for contender in contenders]
    (out / MARKER).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tfcancer-") as scratch:
        arena = Arena(replace(cohort, samples=samples), Path(scratch), genes)
        data = arena.digest()
        for contender, identity in zip(contenders, identities, strict=True):
            _claim(_folder(out, contender) / "run.json", identity | {"data or folds": data})
        for fold in only or names:
            for contender in contenders:
                if not (path := _fold_file(out, contender, fold)).exists():
                    log.info("%s, fold %s", contender.name, fold)
                    table = arena.predict_fold(contender, fold, path.with_suffix(".training"))
                    with staged(path) as draft:
                        table.to_parquet(draft)

    finished = [fold for fold in names if all(_fold_file(out, one, fold).exists() for one in contenders)]
    tumours = samples.loc[samples.fold.isin(finished), ["sample", "patient", "truth", "fold"]].reset_index(drop=True)
    tables = {}
    for contender in contenders:
        table = pd.concat(pd.read_parquet(_fold_file(out, contender, fold)) for fold in finished).set_index("sample")
        for variant, rows in table.groupby("variant", sort=False):
            tables[f"{contender.name} {variant}".strip()] = rows.drop(columns="variant")
    tables |= others or {}
    log.info("The results cover %d tumours, in fold %s.", len(tumours), ", ".join(finished))
    return Results(
        tumours, {name: one.reindex(tumours["sample"]).reset_index(drop=True) for name, one in tables.items()}
    )


def _folder(out: Path, contender: Contender) -> Path:
    return out / MARKER / re.sub(r"[^\w-]+", "_", contender.name)


def _fold_file(out: Path, contender: Contender, fold: str) -> Path:
    return _folder(out, contender) / f"fold-{quote(fold, safe='')}.parquet"


def _claim(path: Path, identity: dict[str, Any]) -> None:
    if not any(path.parent.glob("fold-*")):
        with written(path, overwrite=True) as stream:
            json.dump(identity, stream, indent=1)
    earlier = json.loads(path.read_text())
    if changed := [name for name, value in identity.items() if earlier.get(name) != value]:
        raise UserError(f"{path.parent} holds folds that were run with other {', '.join(changed)}. Name another --out.")
