"""Cross-validation that resumes, and that several jobs can share.

Each candidate's fold is a file that appears when it is whole, and is never computed twice.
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
from tfcancer.comparison.candidates import Candidate, Comparison
from tfcancer.comparison.results import Results
from tfcancer.errors import UserError
from tfcancer.storage.staging import require_free, staged, written

log = logging.getLogger(__name__)

FOLDS_FOLDER = "folds"


def cross_validate(
    cohort: Cohort,
    candidates: Sequence[Candidate],
    folds: pd.DataFrame,
    out: str | Path,
    *,
    only: Sequence[str] = (),
    genes: pd.DataFrame | None = None,
    others: Mapping[str, pd.DataFrame] | None = None,
) -> Results:
    """Have each candidate predict each fold, after training on the other folds.

    Args:
        cohort: The tumours.
        candidates: The models to compare.
        folds: What `assign_folds` gave.
        out: A folder for the finished folds. Give it again to resume, or to share the work among jobs.
        only: The folds for this job, if not all.
        genes: The user's own genes, for DeepCNA and the baselines.
        others: Other tools' predictions by name, each with `p_<CLASS>` columns and indexed by sample.

    Returns:
        The results of every fold that all candidates have finished, by this job or another.
    """
    out, names = Path(out), sorted(folds.fold.unique())
    if unknown := sorted(set(only) - set(names)):
        raise UserError(f"There is no fold {', '.join(unknown)}. Choose from {', '.join(names)}.")
    if not (out / FOLDS_FOLDER).exists():
        require_free(out)
    stated = folds.set_index("sample").reindex(cohort.samples["sample"], fill_value="").reset_index(drop=True)
    samples = cohort.samples.assign(truth=stated.truth, fold=stated.fold)

    identities = [candidate.identity() for candidate in candidates]
    (out / FOLDS_FOLDER).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="tfcancer-") as scratch:
        comparison = Comparison(replace(cohort, samples=samples), Path(scratch), genes)
        data = comparison.digest()
        for candidate, identity in zip(candidates, identities, strict=True):
            _require_same_run(_folder(out, candidate) / "run.json", identity | {"data or folds": data})
        for fold in only or names:
            for candidate in candidates:
                if not (path := _fold_file(out, candidate, fold)).exists():
                    log.info("%s, fold %s", candidate.name, fold)
                    table = comparison.predict_fold(candidate, fold, path.with_suffix(".training"))
                    with staged(path) as draft:
                        table.to_parquet(draft)

    finished = [fold for fold in names if all(_fold_file(out, one, fold).exists() for one in candidates)]
    tumours = samples.loc[samples.fold.isin(finished), ["sample", "patient", "truth", "fold"]].reset_index(drop=True)
    tables = {}
    for candidate in candidates:
        table = pd.concat(pd.read_parquet(_fold_file(out, candidate, fold)) for fold in finished).set_index("sample")
        for variant, rows in table.groupby("variant", sort=False):
            tables[f"{candidate.name} {variant}".strip()] = rows.drop(columns="variant")
    tables |= others or {}
    log.info("The results cover %d tumours, in fold %s.", len(tumours), ", ".join(finished))
    return Results(
        tumours, {name: one.reindex(tumours["sample"]).reset_index(drop=True) for name, one in tables.items()}
    )


def _folder(out: Path, candidate: Candidate) -> Path:
    return out / FOLDS_FOLDER / re.sub(r"[^\w-]+", "_", candidate.name)


def _fold_file(out: Path, candidate: Candidate, fold: str) -> Path:
    return _folder(out, candidate) / f"fold-{quote(fold, safe='')}.parquet"


def _require_same_run(path: Path, identity: dict[str, Any]) -> None:
    """Record what a candidate is run with, and refuse to add to folds that were run with anything else."""
    if not any(path.parent.glob("fold-*")):
        with written(path, overwrite=True) as stream:
            json.dump(identity, stream, indent=1)
    earlier = json.loads(path.read_text())
    if changed := [name for name, value in identity.items() if earlier.get(name) != value]:
        raise UserError(f"{path.parent} holds folds that were run with other {', '.join(changed)}. Name another --out.")
