"""One entry of a comparison, and how it predicts a fold after training on the rest."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tfcancer.cohort import Cohort
from tfcancer.comparison.baselines import BY_NAME
from tfcancer.genome.contacts import ContactMap
from tfcancer.models.deepcna import DeepCna, DeepCna1D, HiCChannels
from tfcancer.shards.store import Shards
from tfcancer.training.plan import Plan
from tfcancer.training.preparation import prepare
from tfcancer.training.run import train_model
from tfcancer.training.splits import FEWEST_PATIENTS


@dataclass(frozen=True)
class Contender:
    """`plan.model` is a family or one of BASELINES. A baseline reads DeepCNA's input, at every `gene_step`th gene."""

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


@dataclass
class Arena:
    """A cohort whose samples have `truth` and `fold`, with the shards that its contenders share."""

    cohort: Cohort
    scratch: Path
    genes: pd.DataFrame | None = None
    _shards: dict[str, Shards] = field(default_factory=dict)

    def digest(self) -> str:
        tables = (self.cohort.samples, self.cohort.mutations, self.cohort.segments, self.cohort.spectra, self.genes)
        rows = (pd.util.hash_pandas_object(table).to_numpy() for table in tables if table is not None)
        return hashlib.sha256(b"".join(one.tobytes() for one in rows)).hexdigest()

    def predict_fold(self, contender: Contender, fold: str, work: Path) -> pd.DataFrame:
        """`variant`, `sample` and `p_<CLASS>` for the fold's tumours."""
        tables = self._baseline(contender, fold) if contender.is_baseline else self._network(contender, fold, work)
        table = pd.concat(tables, names=["variant", "sample"])
        return table.add_prefix("p_").reset_index()

    def _network(self, contender: Contender, fold: str, work: Path) -> dict[str, pd.DataFrame]:
        family = contender.plan.family
        if family.needs not in self._shards:
            folder, genes = self.scratch / str(len(self._shards)), self.genes if family.takes_maps else None
            self._shards[family.needs] = prepare(self.cohort, contender.plan.model, folder, genes=genes)
        shards = self._shards[family.needs]
        if contender.hic:
            shards = replace(shards, tables=family.reference(self.genes, contender.hic))
        # A class that the other folds barely have cannot be learned, and its tumours count as wrong.
        patients = self._training(shards.samples, fold).groupby("truth").patient.nunique()
        classes = patients.index[(patients >= FEWEST_PATIENTS) & (patients.index != "")].tolist()
        trained = train_model(shards, work, replace(contender.plan, label="truth", classes=classes, test_folds=[fold]))
        assert trained is not None
        shutil.rmtree(work)
        return {"": trained.held_out}

    def _baseline(self, contender: Contender, fold: str) -> dict[str, pd.DataFrame]:
        tables = DeepCna1D.reference(self.genes, contender.hic)
        channels, samples = HiCChannels(tables), self.cohort.samples[DeepCna.usable(self.cohort)]

        def features(rows: pd.Index) -> Any:
            parts = np.array_split(rows.to_numpy(), len(rows) // 256 + 1)
            images = (channels(DeepCna.facts(self.cohort.take(part), tables)["copies"]).numpy() for part in parts)
            return np.concatenate([image[:, :: contender.gene_step].reshape(len(image), -1) for image in images])

        train, test = self._training(samples, fold).query("truth != ''"), samples[samples.fold == fold]
        variants = BY_NAME[contender.plan.model](features(train.index), train.truth.to_numpy(str), features(test.index))
        return {name: pd.DataFrame(values, test["sample"], np.unique(train.truth)) for name, values in variants}

    @staticmethod
    def _training(samples: pd.DataFrame, fold: str) -> pd.DataFrame:
        return samples[~samples.patient.isin(samples.patient[samples.fold == fold])]
