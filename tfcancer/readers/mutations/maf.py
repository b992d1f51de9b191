"""Mutations in a table: any MAF, an ICGC table, or plain columns of chromosome, position and alleles."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.builds import declare_build
from tfcancer.readers.columns import BUILD, CHROMOSOME, PATIENT, SAMPLE, Layout
from tfcancer.readers.mutations.consequences import severity
from tfcancer.readers.mutations.contexts import flanks
from tfcancer.readers.mutations.variants import Texts, filter_tumour_only, passes, set_variants
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import TextTable
from tfcancer.readers.values import MISSING, distinct, lenient_numbers, mapped, positions

NOT_SOMATIC = {"germline", "loh", "wildtype", "uncalled"}
DISPROVED = {"invalid", "wildtype"}
SEQUENCED = "#sequenced_samples:"
MUTATIONS = Layout(
    "mutations",
    {
        "sample": f"{SAMPLE.removesuffix(' id')} {PATIENT}",
        "chromosome": CHROMOSOME,
        "position": "start_position position pos chromosome_start start start_pos",
        "ref": "reference_allele ref reference_genome_allele ref_allele reference",
        "alt": """tumor_seq_allele2 tumour_seq_allele2 alt mutated_to_allele alt_allele variant_allele tumor_allele var
            mut""",
        "other_alt": "tumor_seq_allele1 tumour_seq_allele1",
        "consequence": "variant_classification consequence consequence_type one_consequence effect exonicfunc_refgene",
        "build": BUILD,
        "filter": "filter judgement",
        "status": "mutation_status somatic_status",
        "validation": "validation_status",
        "normal": "matched_norm_sample_barcode matched_icgc_sample_id",
        "normal_reads": "n_depth n_ref_count",
        "alt_reads": "t_alt_count mutant_allele_read_count",
        "ref_reads": "t_ref_count",
        "fraction": "vaf t_vaf tumor_vaf tumour_vaf tumor_f allele_fraction tumor_var_freq",
        "population": """gnomad_af gnomade_af gnomad_exome_af gnomad_exome_all gnomadg_af gnomad_genome_all exac_af
            exac_all max_af af_popmax 1000g_af population_af pop_af""",
        "context": "context ref_context flanking_bps trinucleotide_context",
        "icgc": "icgc_mutation_id",
    },
    needs=("chromosome", "position", "ref", "alt|other_alt"),
    telltale=("ref", "alt", "other_alt", "consequence"),
)


def read_maf(text: TextTable, columns: dict[str, int]) -> Reading:
    reading = Reading(text.path, "mutations", "ICGC" if "icgc" in columns else "MAF")
    # Further along, a column ID names variants, as in a VCF.
    cells = reading.placed_columns(text, ({"sample": 0} if text.header[0].lower() == "id" else {}) | columns)
    rows = len(cells["chromosome"])
    listed = [name for line in text.comments if line.startswith(SEQUENCED) for name in line[len(SEQUENCED) :].split()]
    reading.samples = list(dict.fromkeys([*(reading.samples if rows or not listed else []), *listed]))
    reading.lists_assayed = bool(listed)

    position = positions(cells["position"], text.path, "a position")
    if np.count_nonzero(position % 1000 == 0) > max(3, rows / 4) and "E+" in "".join(distinct(cells["position"])[0]):
        raise UserError(f"{text.path} has positions like 1.23E+08, rounded by a spreadsheet. Use the original file.")
    ref = distinct(cells["ref"])
    if "icgc" in columns:
        # ICGC puts an insertion at the base after it, and a MAF at the base before.
        position = position - np.array([allele == "-" for allele in ref[0]], bool)[ref[1]]

    def flag(name: str, test: Any) -> NDArray[np.bool_]:
        return mapped(cells[name], test, bool) if name in cells else np.zeros(rows, bool)

    table = {
        "sample": cells["sample"],
        "chromosome": cells["chromosome"],
        "position": position,
        "severity": mapped(cells["consequence"], severity, np.int8) if "consequence" in cells else severity(""),
        "grch38": declare_build(reading, text.comments, cells.get("build")),
        "filtered": flag("filter", lambda filters: not passes(filters)),
        "inherited": flag("status", lambda status: status.lower() in NOT_SOMATIC),
        "disproved": flag("validation", lambda status: status.lower() in DISPROVED),
    }
    if "context" in cells:
        table["flanks"] = mapped(cells["context"], flanks, np.int8)
    # vcf2maf writes NORMAL where there was none, so that name alone shows nothing.
    paired = flag("normal", lambda name: name.lower() not in (*MISSING, "normal", "__unknown__"))
    paired |= flag("normal_reads", lambda reads: reads.lower() not in (*MISSING, "0", "__unknown__"))
    table |= {name: np.where(paired, np.nan, values) for name, values in _frequencies(cells).items()}

    set_variants(reading, table, ref, _variant_allele(cells))
    reading.drop(reading.table.filtered, "failed the caller's filters")
    reading.drop(reading.table.inherited, "not somatic")
    reading.drop(reading.table.disproved, "disproved by validation")
    filter_tumour_only(reading)
    return reading


def _variant_allele(cells: dict[str, Any]) -> Texts:
    """Of a MAF's two tumour alleles, the one that differs from the reference."""
    if "alt" not in cells or "other_alt" not in cells:
        return distinct(cells["alt" if "alt" in cells else "other_alt"])
    unchanged = np.asarray(pc.equal(cells["alt"], cells["ref"]))
    absent = mapped(cells["alt"], lambda allele: allele != "-" and allele.lower() in MISSING, bool)
    return distinct(pc.if_else(unchanged | absent, cells["other_alt"], cells["alt"]))


def _frequencies(cells: dict[str, Any]) -> dict[str, NDArray[np.float64]]:
    found = {
        name: lenient_numbers(pc.utf8_rtrim(cells[name], "%"))
        for name in ("population", "fraction", "alt_reads", "ref_reads")
        if name in cells
    }
    if "alt_reads" in found and "ref_reads" in found:
        depth = found["alt_reads"] + found["ref_reads"]
        found["fraction"] = found["alt_reads"] / np.where(depth > 0, depth, np.nan)
    elif "fraction" in found and (
        (found["fraction"] > 1).any() or pc.any(pc.ends_with(cells["fraction"], "%")).as_py()
    ):
        found["fraction"] = found["fraction"] / 100
    return {name: found[name] for name in ("population", "fraction") if name in found}
