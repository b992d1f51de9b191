"""A cohort in memory: the one form that every reader ends in and every model family starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Y, sample_locus, tied
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.genome.spectra import CHANNELS

CONSEQUENCES = ("unknown", "silent", "missense", "nonsense", "frameshift", "inframe", "splice", "noncoding")
SEXES = ("female", "male")
WHOLE_ASSAYS = ("exome", "genome")

SAMPLE_DEFAULTS: dict[str, Any] = {"sex": "", "age": np.nan, "purity": np.nan, "ploidy": np.nan, "assay": ""}
MUTATION_COLUMNS = ("sample", "chromosome", "position", "ref", "alt", "consequence")
SEGMENT_COLUMNS = ("sample", "chromosome", "start", "end", "log2", "copies")


@dataclass(frozen=True)
class Cohort:
    """Tumours and what was measured in them. Make one with `Cohort.of`, which validates and sorts.

    Chromosomes are numbers (X is 23, Y is 24). Positions are 1-based, inclusive and on GRCh37.

    samples: a row a tumour. `sample` and `patient`; `sex` (female, male or empty); `age`, `purity` and `ploidy`
        (NaN if unknown); `assay` (exome, genome, a panel's name or empty); `sequenced` (mutations were looked for).
        Further columns, such as labels and `fold`, are text, and empty where unknown.
    mutations: MUTATION_COLUMNS, sorted by sample and locus. Alleles are as in a MAF: bases that both share are
        trimmed, an empty allele is "-", and an insertion stands at the base before it.
    segments: SEGMENT_COLUMNS, sorted and disjoint within a sample. `log2` is the ratio
        to a normal sample and `copies` the absolute number, as the file gave them; either may be NaN.
    spectra: substitution counts, a row for each sample that has them and a column for each of the 96 channels.
    panels: the genes of each of the user's own panels, by the name that `assay` gives it.
    notes: what was read and dropped, as (sample, sentence); the sample is empty where a sentence is about them all.
    """

    samples: pd.DataFrame
    mutations: pd.DataFrame
    segments: pd.DataFrame
    spectra: pd.DataFrame
    panels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(
        cls,
        samples: pd.DataFrame,
        mutations: pd.DataFrame | None = None,
        segments: pd.DataFrame | None = None,
        spectra: pd.DataFrame | None = None,
        panels: Mapping[str, tuple[str, ...]] | None = None,
        notes: Sequence[tuple[str, str]] = (),
    ) -> "Cohort":
        samples = _checked_samples(samples, panels or {})
        names = pd.Index(samples["sample"])
        mutations = _checked_mutations(_table(mutations, MUTATION_COLUMNS, {"consequence": "unknown"}), names)
        segments = _checked_segments(_table(segments, SEGMENT_COLUMNS, {"log2": np.nan, "copies": np.nan}), names)
        spectra = pd.DataFrame(columns=CHANNELS) if spectra is None else spectra[list(CHANNELS)].rename_axis(None)
        _require(spectra.index.isin(names) & ~spectra.index.duplicated(), "spectra", "belongs to one listed sample")
        _require((spectra >= 0).all(axis=1), "spectra", "holds counts of 0 or more")
        samples["sequenced"] = samples.sequenced | (_rows_per_sample(mutations) > 0)
        return cls(samples, mutations, segments, spectra.astype(np.float32), dict(panels or {}), tuple(notes))

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def mutation_counts(self) -> NDArray[np.int64]:
        return _rows_per_sample(self.mutations)

    @property
    def segment_counts(self) -> NDArray[np.int64]:
        return _rows_per_sample(self.segments)

    def genes_of(self, assay: str) -> tuple[str, ...]:
        """The genes of the panel that `assay` names; none for an exome, a genome or an unknown assay."""
        return self.panels.get(assay) or (panel_genes(assay) if assay in PANELS else ())

    def without(self, *tables: Literal["mutations", "segments", "spectra"]) -> "Cohort":
        """The same tumours, as if these had never been measured."""
        samples = self.samples.assign(sequenced=False) if "mutations" in tables else self.samples
        return replace(self, samples=samples, **{name: getattr(self, name).iloc[:0] for name in tables})

    def take(self, rows: NDArray[Any] | Sequence[int]) -> "Cohort":
        """The samples at these distinct row numbers, in this order."""
        rows = np.asarray(rows, np.int64)
        samples = self.samples.iloc[rows].reset_index(drop=True)
        names = pd.Index(samples["sample"])

        def theirs(table: pd.DataFrame) -> pd.DataFrame:
            codes = table["sample"].array.codes
            first = np.searchsorted(codes, rows.astype(codes.dtype), side="left")
            counts = np.searchsorted(codes, rows.astype(codes.dtype), side="right") - first
            owner = np.repeat(np.arange(len(rows)), counts)
            kept = table.iloc[np.arange(len(owner)) + (first - (np.cumsum(counts) - counts))[owner]]
            return kept.assign(sample=pd.Categorical.from_codes(owner, names)).reset_index(drop=True)

        mutations, segments = theirs(self.mutations), theirs(self.segments)
        spectra = self.spectra[self.spectra.index.isin(names)]
        return replace(self, samples=samples, mutations=mutations, segments=segments, spectra=spectra)


def _rows_per_sample(table: pd.DataFrame) -> NDArray[np.int64]:
    return np.bincount(table["sample"].array.codes, minlength=len(table["sample"].array.categories))


def _require(holds: Any, table: str, rule: str) -> None:
    if broken := int(np.count_nonzero(~np.asarray(holds, bool))):
        raise UserError(f"Each row of the {table} table {rule}, but {broken:,} do not. Mend or remove them.")


def _table(table: pd.DataFrame | None, columns: tuple[str, ...], defaults: dict[str, Any]) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(columns=columns)
    table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
    if missing := [name for name in columns if name not in table]:
        raise UserError(f"A table lacks the columns {', '.join(missing)}. It needs {', '.join(columns)}.")
    return table[list(columns)]


def _checked_samples(samples: pd.DataFrame, panels: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
    if "sample" not in samples:
        raise UserError("The samples table lacks the column sample. Add it.")
    defaults = SAMPLE_DEFAULTS | {"patient": "", "sequenced": False}
    samples = samples.assign(**{name: value for name, value in defaults.items() if name not in samples})
    types = {"age": float, "purity": float, "ploidy": float, "sequenced": bool}
    text = samples.columns.difference(list(types))
    samples[text] = samples[text].astype("string").fillna("").astype(str)
    samples = samples.astype(types).reset_index(drop=True)
    samples["patient"] = samples.patient.where(samples.patient != "", samples["sample"])
    _require((samples["sample"] != "") & ~samples["sample"].duplicated(), "samples", "has a name of its own")
    _require(samples.sex.isin(["", *SEXES]), "samples", "has a sex of female, male or nothing")
    _require(~((samples.purity <= 0) | (samples.purity > 1)), "samples", "has a purity above 0 and at most 1")
    _require(~(samples.ploidy <= 0), "samples", "has a ploidy above 0")
    assays = [*WHOLE_ASSAYS, *PANELS, *panels]
    _require(samples.assay.isin(["", *assays]), "samples", f"has an assay of {', '.join(assays)} or nothing")
    return samples


def _sorted(table: pd.DataFrame, kind: str, names: pd.Index, position: str) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The table in order of sample and locus, with that order's key."""
    given = table["sample"].astype("category").array
    codes = np.append(names.get_indexer(given.categories), -1)[given.codes]
    _require(codes >= 0, kind, "belongs to a listed sample")
    _require(table.chromosome.between(1, Y), kind, "has a chromosome from 1 to 24")
    table = table.astype({"chromosome": np.int8}).assign(sample=pd.Categorical.from_codes(codes, names))
    _require(table[position].between(1, LENGTHS["GRCh37"][table.chromosome]), kind, "lies on its chromosome")
    key = sample_locus(table, position)
    order = np.argsort(key, kind="stable")
    return table.iloc[order].astype({position: np.int32}).reset_index(drop=True), key[order]


def _checked_mutations(mutations: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    _require(mutations.consequence.isin(CONSEQUENCES), "mutations", f"has a consequence of {', '.join(CONSEQUENCES)}")
    mutations = mutations.astype({"ref": "category", "alt": "category", "consequence": "category"})
    mutations["consequence"] = mutations.consequence.cat.set_categories(CONSEQUENCES)
    for allele in (mutations.ref.array, mutations.alt.array):
        valid = np.append(allele.categories.astype(str).str.fullmatch("-|[ACGTN]+"), False)
        _require(valid[allele.codes], "mutations", "has alleles made of A, C, G, T and N, or -")
    mutations, key = _sorted(mutations, "mutations", names, "position")
    # Mutations at one locus are ordered by allele, so that the order of a file's rows never matters.
    places = tied(key)
    ties = mutations.iloc[places].astype({"ref": str, "alt": str}).assign(key=key[places])
    order = np.arange(len(mutations))
    order[places] = ties.sort_values(["key", "ref", "alt"]).index
    return mutations.iloc[order].reset_index(drop=True)


def _checked_segments(segments: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    segments, key = _sorted(segments.astype({"log2": np.float32, "copies": np.float32}), "segments", names, "start")
    _require(segments.end.between(segments.start, LENGTHS["GRCh37"].max()), "segments", "ends at or after its start")
    segments = segments.astype({"end": np.int32})
    _require(
        key[1:] > (key + segments.end.to_numpy() - segments.start.to_numpy())[:-1], "segments", "overlaps no other"
    )
    _require(np.isfinite(segments.log2) | np.isfinite(segments.copies), "segments", "has a log2 ratio or copies")
    _require(~(segments.copies < 0), "segments", "has 0 copies or more")
    return segments
