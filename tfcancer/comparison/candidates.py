"""The candidates of a comparison, and how each predicts a fold after training on the rest."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.cohort.tables import ROW_TABLES
from tfcancer.comparison.baselines import BY_NAME
from tfcancer.genome.contacts import ContactMap
from tfcancer.models.deepcna import DeepCna, DeepCna1D, HiCChannels
from tfcancer.shards.store import Shards
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import prepare
from tfcancer.training.run import train_model
from tfcancer.training.splits import FEWEST_PATIENTS

# A baseline's input is made for this many tumours at a time, to bound memory.
TUMOURS_AT_ONCE = 256
OPTIONAL_COLUMNS = ("biopsy_site", "gene_calls_assayed", "rearrangements_assayed")


@dataclass(frozen=True)
class Candidate:
    """A model with its settings, to be compared with others by `cross_validate`.

    Attributes:
        name: What the results call it.
        plan: How it is trained. `plan.model` is a family or one of BASELINES, which read DeepCNA's input.
        hic: Hi-C maps, for the DeepCNA families and the baselines.
        gene_step: A baseline reads one gene in this many.
    """

    name: str
    plan: Plan
    hic: Sequence[ContactMap] = ()
    gene_step: int = 1

    @property
    def is_baseline(self) -> bool:
        return self.plan.model in BY_NAME

    @property
    def takes_maps(self) -> bool:
        return self.is_baseline or self.plan.family.takes_maps

    def identity(self) -> dict[str, Any]:
        """What must be unchanged for its finished folds to count."""
        settings = {"gene_step": self.gene_step} if self.is_baseline else self.plan.settings.model_dump(mode="json")
        return settings | {"model": self.plan.model, "seed": self.plan.seed, "hic": [one.name for one in self.hic]}


# Its name in release 0.1.0, whose notebooks must keep running.
Contender = Candidate


@dataclass
class Comparison:
    """A cohort whose samples have `truth` and `fold`, with the shards that its candidates share."""

    cohort: Cohort
    scratch: Path
    genes: pd.DataFrame | None = None
    _shards: dict[str, Shards] = field(default_factory=dict)

    def digest(self) -> str:
        """Tells whether finished folds were run on these data.

        Empty tables and optional columns that say nothing add nothing to it, so folds stay valid when the Cohort gains
        a table or a column that they did not use.
        """
        cohort = self.cohort
        unused = [name for name in OPTIONAL_COLUMNS if not cohort.samples[name].astype(bool).any()]
        unused += ["study"] if cohort.samples.study.nunique() == 1 else []
        # A mutation's `protein` is only shown, and no model reads it.
        measured = (getattr(cohort, name).drop(columns="protein", errors="ignore") for name in ROW_TABLES)
        tables = (cohort.samples.drop(columns=unused), *measured, cohort.spectra, self.genes)
        rows = (pd.util.hash_pandas_object(table).to_numpy() for table in tables if table is not None)
        return hashlib.sha256(b"".join(one.tobytes() for one in rows)).hexdigest()

    def predict_fold(self, candidate: Candidate, fold: str, work: Path) -> pd.DataFrame:
        """Train a candidate on the other folds, and predict this one.

        Args:
            candidate: The model.
            fold: A value of the column `fold`.
            work: A folder to train in, which is removed afterwards.

        Returns:
            `variant`, `sample` and `p_<CLASS>` for the fold's tumours.
        """
        tables = self._baseline(candidate, fold) if candidate.is_baseline else self._network(candidate, fold, work)
        table = pd.concat(tables, names=["variant", "sample"])
        return table.add_prefix("p_").reset_index()

    def _network(self, candidate: Candidate, fold: str, work: Path) -> dict[str, pd.DataFrame]:
        family = candidate.plan.family
        # Families that make their records with one function can share shards.
        key = family.records.__qualname__
        if key not in self._shards:
            folder, genes = self.scratch / str(len(self._shards)), self.genes if family.takes_maps else None
            self._shards[key] = prepare(self.cohort, candidate.plan.model, folder, genes=genes)
        shards = self._shards[key]
        # A checkpoint is tied to the manifest, so that must not depend on which family happened to prepare the shards.
        shards = replace(shards, manifest=shards.manifest.model_copy(update={"family": candidate.plan.model}))
        if candidate.hic:
            shards = replace(shards, tables=family.reference(self.genes, candidate.hic))
        # A class that the other folds barely have cannot be learned, and its tumours count as wrong.
        patients = self._training(shards.samples, fold).groupby("truth").patient.nunique()
        classes = patients.index[(patients >= FEWEST_PATIENTS) & (patients.index != "")].tolist()
        trained = train_model(shards, work, replace(candidate.plan, label="truth", classes=classes, test_folds=[fold]))
        assert trained is not None
        shutil.rmtree(work)
        return {"": trained.held_out}

    def _baseline(self, candidate: Candidate, fold: str) -> dict[str, pd.DataFrame]:
        tables = DeepCna1D.reference(self.genes, candidate.hic)
        channels, samples = HiCChannels(tables), self.cohort.samples[DeepCna.usable(self.cohort)]

        def features(rows: pd.Index) -> Any:
            parts = np.array_split(rows.to_numpy(), len(rows) // TUMOURS_AT_ONCE + 1)
            images = (channels(DeepCna.records(self.cohort.take(part), tables)["copies"]).numpy() for part in parts)
            return np.concatenate([image[:, :: candidate.gene_step].reshape(len(image), -1) for image in images])

        train, test = self._training(samples, fold).query("truth != ''"), samples[samples.fold == fold]
        variants = BY_NAME[candidate.plan.model](features(train.index), train.truth.to_numpy(str), features(test.index))
        return {name: pd.DataFrame(values, test["sample"], np.unique(train.truth)) for name, values in variants}

    @staticmethod
    def _training(samples: pd.DataFrame, fold: str) -> pd.DataFrame:
        return samples[~samples.patient.isin(samples.patient[samples.fold == fold])]
