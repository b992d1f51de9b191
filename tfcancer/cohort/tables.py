"""A cohort in memory: the one form that every reader ends in and every model family starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tfcancer.cohort.sites import BIOPSY_SITES
from tfcancer.errors import UserError
from tfcancer.genome.chromosomes import LENGTHS, Y, repeated_places, sample_locus
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.genome.spectra import CHANNELS

CONSEQUENCES = ("unknown", "silent", "missense", "nonsense", "frameshift", "inframe", "splice", "noncoding")
SEXES = ("female", "male")
WHOLE_ASSAYS = ("exome", "genome")
CALL_WORDS = {2: "amplification", 1: "gain", -1: "shallow deletion", -2: "deep deletion"}

SAMPLE_DEFAULTS: dict[str, Any] = {
    "sex": "",
    **dict.fromkeys(("age", "purity", "ploidy"), np.nan),
    **dict.fromkeys(("assay", "patient", "study", "biopsy_site"), ""),
}
MUTATION_COLUMNS = ("sample", "chromosome", "position", "ref", "alt", "consequence")
SEGMENT_COLUMNS = ("sample", "chromosome", "start", "end", "log2", "copies")
PROTEIN_CHANGE_COLUMNS = ("sample", "gene", "change", "consequence", "chromosome", "position", "residue")
GENE_CALL_COLUMNS = ("sample", "gene", "call")
REARRANGEMENT_COLUMNS = ("sample", "gene", "partner")
# The tables whose rows each belong to one sample.
ROW_TABLES = ("mutations", "segments", "protein_changes", "gene_calls", "rearrangements")
# For the tables that list events only, the sample table's column that says whether any were looked for.
LOOKED_FOR = {"mutations": "sequenced", "gene_calls": "gene_calls_assayed", "rearrangements": "rearrangements_assayed"}


@dataclass(frozen=True)
class Cohort:
    """Tumours and what was measured in them. Make one with `Cohort.of`, which validates and sorts.

    Chromosomes are numbers (X is 23, Y is 24). Positions are 1-based, inclusive and on GRCh37. Genes have the symbols
    of `tfcancer.genome.genes`. Every table of rows is sorted by sample, and its `sample` is categorical.

    Attributes:
        samples: a row a tumour. `sample`, `patient` and `study`; `sex` (female, male or empty); `age`, `purity` and
            `ploidy` (NaN if unknown); `assay` (exome, genome, a panel's name or empty); `biopsy_site` (one of
            BIOPSY_SITES for a metastasis, or empty). `sequenced`, `gene_calls_assayed` and `rearrangements_assayed`
            tell "none found" from "not looked for". Further columns, such as labels and `fold`, are text.
        mutations: MUTATION_COLUMNS, and `protein`: the file's own protein change, to show in reports, or empty.
            Alleles are as in a MAF: bases that both share are trimmed, an empty allele is "-", and an insertion
            stands at the base before it.
        segments: SEGMENT_COLUMNS, disjoint within a sample. `log2` is the ratio to a normal sample and `copies` the
            absolute number, as the file gave them; either may be NaN.
        spectra: substitution counts, a row for each sample that has them and a column for each of the 96 channels.
        protein_changes: PROTEIN_CHANGE_COLUMNS, for mutations that came without coordinates. `change` is like G12D,
            and empty where a gene is only said to be mutated. `position` is the first base of the codon as the gene
            reads, or the base itself in the TERT promoter; it and `chromosome` are 0 where that is unknown. `residue`
            is the new amino acid of a substitution, `*` for a stop, and else empty.
        gene_calls: GENE_CALL_COLUMNS. `call` is 2 (amplification), 1 (gain), -1 (loss) or -2 (deep deletion).
        rearrangements: REARRANGEMENT_COLUMNS. `partner` is empty where only one gene is known or broken.
        panels: the genes of each of the user's own panels, by the name that `assay` gives it.
        notes: what was read and dropped, as (sample, sentence); the sample is empty for a sentence about them all.
    """

    samples: pd.DataFrame
    mutations: pd.DataFrame
    segments: pd.DataFrame
    spectra: pd.DataFrame
    protein_changes: pd.DataFrame
    gene_calls: pd.DataFrame
    rearrangements: pd.DataFrame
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
        *,
        protein_changes: pd.DataFrame | None = None,
        gene_calls: pd.DataFrame | None = None,
        rearrangements: pd.DataFrame | None = None,
    ) -> "Cohort":
        """Validate and sort tables that have the attributes' columns. Only `samples` is needed.

        Raises:
            UserError: a row breaks its table's rules.
        """
        samples = _checked_samples(samples, panels or {})
        names = pd.Index(samples["sample"])
        mutations = _table(mutations, (*MUTATION_COLUMNS, "protein"), {"consequence": "unknown", "protein": ""})
        spectra = pd.DataFrame(columns=CHANNELS) if spectra is None else spectra[list(CHANNELS)].rename_axis(None)
        _require(spectra.index.isin(names) & ~spectra.index.duplicated(), "spectra", "belongs to one listed sample")
        counts = spectra.to_numpy(np.float64)
        # Larger counts would overflow when a model adds them up.
        _require(((counts >= 0) & (counts < 1e12)).all(axis=1), "spectra", "holds finite counts of 0 or more")
        cohort = cls(
            samples,
            _checked_mutations(mutations, names),
            _checked_segments(_table(segments, SEGMENT_COLUMNS, {"log2": np.nan, "copies": np.nan}), names),
            pd.DataFrame(counts.astype(np.float32), spectra.index, spectra.columns),
            _checked_protein_changes(protein_changes, names),
            _checked_gene_calls(gene_calls, names),
            _by_gene(_table(rearrangements, REARRANGEMENT_COLUMNS, {"partner": ""}), "rearrangements", names),
            dict(panels or {}),
            tuple(notes),
        )
        for table, column in (LOOKED_FOR | {"protein_changes": "sequenced"}).items():
            samples[column] = samples[column] | (cohort.counts(table) > 0)
        return cohort

    def __len__(self) -> int:
        return len(self.samples)

    def counts(self, *tables: str) -> NDArray[np.int64]:
        """How many rows each sample has in these ROW_TABLES together; without any, in all of them."""
        each = [_rows_per_sample(getattr(self, name)) for name in tables or ROW_TABLES]
        return np.asarray(np.sum(each, axis=0))

    @property
    def mutation_counts(self) -> NDArray[np.int64]:
        return self.counts("mutations")

    @property
    def segment_counts(self) -> NDArray[np.int64]:
        return self.counts("segments")

    def genes_of(self, assay: str) -> tuple[str, ...]:
        """The genes of the panel that `assay` names; none for an exome, a genome or an unknown assay."""
        return self.panels.get(assay) or (panel_genes(assay) if assay in PANELS else ())

    def without(self, *tables: str) -> "Cohort":
        """The same tumours, as if these tables had never been measured. `mutations` covers protein changes too."""
        tables += ("protein_changes",) if "mutations" in tables else ()
        samples = self.samples.assign(**{LOOKED_FOR[name]: False for name in tables if name in LOOKED_FOR})
        return replace(self, samples=samples, **{name: getattr(self, name).iloc[:0] for name in tables})

    def take(self, rows: NDArray[Any] | Sequence[int]) -> "Cohort":
        """The samples at these distinct row numbers, in this order."""
        rows = np.asarray(rows, np.int64)
        samples = self.samples.iloc[rows].reset_index(drop=True)
        names = pd.Index(samples["sample"])
        as_names = pd.CategoricalDtype(names)

        def theirs(table: pd.DataFrame) -> pd.DataFrame:
            codes = table["sample"].array.codes
            first = np.searchsorted(codes, rows.astype(codes.dtype), side="left")
            counts = np.searchsorted(codes, rows.astype(codes.dtype), side="right") - first
            owner = np.repeat(np.arange(len(rows)), counts)
            kept = table.iloc[np.arange(len(owner)) + (first - (np.cumsum(counts) - counts))[owner]]
            return kept.assign(sample=pd.Categorical.from_codes(owner, dtype=as_names)).reset_index(drop=True)

        tables = {name: theirs(getattr(self, name)) for name in ROW_TABLES}
        return replace(self, samples=samples, spectra=self.spectra[self.spectra.index.isin(names)], **tables)


def _rows_per_sample(table: pd.DataFrame) -> NDArray[np.int64]:
    return np.bincount(table["sample"].array.codes, minlength=len(table["sample"].array.categories))


def _require(holds: Any, table: str, rule: str) -> None:
    if broken := int(np.count_nonzero(~np.asarray(holds, bool))):
        raise UserError(f"Each row of the {table} table {rule}, but {broken:,} do not. Mend or remove them.")


def _table(table: pd.DataFrame | None, columns: tuple[str, ...], defaults: dict[str, Any]) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(columns=columns)
    absent = {name: value for name, value in defaults.items() if name not in table}
    # A constant text is stored once, not in each of a million rows.
    codes = np.zeros(len(table), np.int8)
    table = table.assign(
        **{
            name: pd.Categorical.from_codes(codes, [value]) if isinstance(value, str) else value
            for name, value in absent.items()
        }
    )
    if missing := [name for name in columns if name not in table]:
        raise UserError(f"A table lacks the columns {', '.join(missing)}. It needs {', '.join(columns)}.")
    return table[list(columns)]


def _checked_samples(samples: pd.DataFrame, panels: Mapping[str, tuple[str, ...]]) -> pd.DataFrame:
    if "sample" not in samples:
        raise UserError("The samples table lacks the column sample. Add it.")
    defaults = SAMPLE_DEFAULTS | dict.fromkeys(LOOKED_FOR.values(), False)
    samples = samples.assign(**{name: value for name, value in defaults.items() if name not in samples})
    types = {"age": float, "purity": float, "ploidy": float} | dict.fromkeys(LOOKED_FOR.values(), bool)
    cells = samples.to_numpy(object)
    columns = dict(zip(samples.columns, np.where(pd.isna(cells), "", cells).T, strict=True))
    columns["patient"] = np.where(columns["patient"] != "", columns["patient"], columns["sample"])
    # Made in one step, because setting thousands of columns one by one takes quadratic time.
    samples = pd.DataFrame(
        {
            name: samples[name].astype(types[name]).to_numpy() if name in types else pd.array(values, "str")
            for name, values in columns.items()
        }
    )
    _require((samples["sample"] != "") & ~samples["sample"].duplicated(), "samples", "has a name of its own")
    _require(samples.sex.isin(["", *SEXES]), "samples", "has a sex of female, male or nothing")
    _require(~((samples.purity <= 0) | (samples.purity > 1)), "samples", "has a purity above 0 and at most 1")
    _require(~(samples.ploidy <= 0), "samples", "has a ploidy above 0")
    _require(
        samples.biopsy_site.isin(["", *BIOPSY_SITES]),
        "samples",
        f"has a biopsy_site of {', '.join(BIOPSY_SITES)} or nothing",
    )
    assays = [*WHOLE_ASSAYS, *PANELS, *panels]
    _require(samples.assay.isin(["", *assays]), "samples", f"has an assay of {', '.join(assays)} or nothing")
    return samples


def _owners(table: pd.DataFrame, kind: str, names: pd.Index) -> pd.Categorical:
    given = table["sample"].astype("category").array
    codes = np.append(names.get_indexer(given.categories), -1)[given.codes]
    _require(codes >= 0, kind, "belongs to a listed sample")
    return pd.Categorical.from_codes(codes, names)


def _with_consequences(table: pd.DataFrame, kind: str) -> pd.DataFrame:
    _require(table.consequence.isin(CONSEQUENCES), kind, f"has a consequence of {', '.join(CONSEQUENCES)}")
    return table.assign(consequence=table.consequence.astype("category").cat.set_categories(CONSEQUENCES))


def _sorted(table: pd.DataFrame, kind: str, names: pd.Index, position: str) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The table in order of sample and locus, with that order's key."""
    owners = _owners(table, kind, names)
    _require(table.chromosome.between(1, Y), kind, "has a chromosome from 1 to 24")
    table = table.astype({"chromosome": np.int8}).assign(sample=owners)
    _require(table[position].between(1, LENGTHS["GRCh37"][table.chromosome]), kind, "lies on its chromosome")
    key = sample_locus(table, position)
    order = np.argsort(key, kind="stable")
    return table.iloc[order].astype({position: np.int32}).reset_index(drop=True), key[order]


def _checked_mutations(mutations: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    mutations = _with_consequences(mutations, "mutations").astype(dict.fromkeys(("ref", "alt", "protein"), "category"))
    for allele in (mutations.ref.array, mutations.alt.array):
        valid = np.append(allele.categories.astype(str).str.fullmatch("-|[ACGTN]+"), False)
        _require(valid[allele.codes], "mutations", "has alleles made of A, C, G, T and N, or -")
    mutations, key = _sorted(mutations, "mutations", names, "position")
    # Mutations at one locus are ordered by allele, so that the order of a file's rows never matters.
    places = repeated_places(key)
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


def _by_gene(table: pd.DataFrame, kind: str, names: pd.Index) -> pd.DataFrame:
    """The table in order of sample and gene, with each row once."""
    table = table.assign(sample=_owners(table, kind, names))
    text = [name for name in ("gene", "partner", "change", "residue") if name in table]
    table = table.assign(**{name: table[name].astype(object).fillna("").astype("category") for name in text})
    if len(table):
        _require(table.gene != "", kind, "names a gene")
        table = table.drop_duplicates().sort_values(["sample", *text], kind="stable")
    return table.reset_index(drop=True)


def _checked_protein_changes(changes: pd.DataFrame | None, names: pd.Index) -> pd.DataFrame:
    defaults = {"change": "", "consequence": "unknown", "chromosome": 0, "position": 0, "residue": ""}
    changes = _with_consequences(_table(changes, PROTEIN_CHANGE_COLUMNS, defaults), "protein changes")
    _require(changes.chromosome.between(0, Y), "protein changes", "has a chromosome from 1 to 24, or 0")
    return _by_gene(changes.astype({"chromosome": np.int8, "position": np.int32}), "protein changes", names)


def _checked_gene_calls(calls: pd.DataFrame | None, names: pd.Index) -> pd.DataFrame:
    calls = _table(calls, GENE_CALL_COLUMNS, {})
    _require(calls.call.isin(CALL_WORDS), "gene calls", "has a call of -2, -1, 1 or 2")
    return _by_gene(calls.astype({"call": np.int8}), "gene calls", names)
