"""Tell a tumour's type from its somatic alterations.

Each name is imported when it is first used, so that reading files never waits for TensorFlow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from tfcancer.cohort import Cohort as Cohort
    from tfcancer.cohort.simulation import simulate as simulate
    from tfcancer.comparison.candidates import Candidate as Candidate
    from tfcancer.comparison.candidates import Contender as Contender
    from tfcancer.comparison.crossval import cross_validate as cross_validate
    from tfcancer.comparison.folds import assign_folds as assign_folds
    from tfcancer.comparison.papers import reproduce as reproduce
    from tfcancer.errors import UserError as UserError
    from tfcancer.evaluation.run import evaluate as evaluate
    from tfcancer.prediction.embeddings import embed as embed
    from tfcancer.prediction.table import predict as predict
    from tfcancer.readers.hic.maps import read_hic as read_hic
    from tfcancer.readers.study import read_cohort as read_cohort
    from tfcancer.report.explaining import explain as explain
    from tfcancer.report.writing import write_reports as write_reports
    from tfcancer.serving.answers import load_model as load_model
    from tfcancer.shards.store import open_shards as open_shards
    from tfcancer.training.parts import network_and_data as network_and_data
    from tfcancer.training.plan import Plan as Plan
    from tfcancer.training.preparation import prepare as prepare
    from tfcancer.training.run import train_model as train_model

_MODULES = {
    "Candidate": "comparison.candidates",
    "Cohort": "cohort",
    "Contender": "comparison.candidates",
    "Plan": "training.plan",
    "UserError": "errors",
    "assign_folds": "comparison.folds",
    "cross_validate": "comparison.crossval",
    "embed": "prediction.embeddings",
    "evaluate": "evaluation.run",
    "explain": "report.explaining",
    "load_model": "serving.answers",
    "network_and_data": "training.parts",
    "open_shards": "shards.store",
    "predict": "prediction.table",
    "prepare": "training.preparation",
    "read_cohort": "readers.study",
    "read_hic": "readers.hic.maps",
    "reproduce": "comparison.papers",
    "simulate": "cohort.simulation",
    "train_model": "training.run",
    "write_reports": "report.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULES)
