"""What each tool calls its columns. To read another tool's table, add its headers here.

Headers are compared in lower case without punctuation. Where a table has two of one meaning, the first listed wins.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

SAMPLE = """tumor_sample_barcode tumour_sample_barcode sample_name sample sample_id icgc_sample_id sample_barcode
    tumor_sample tumour_sample tumor_id tumour_id tumor tumour gdc_aliquot gdc_aliquot_id aliquot_barcode id"""
PATIENT = "patient patient_id bcr_patient_barcode donor donor_id icgc_donor_id case case_id individual_id"
CHROMOSOME = "chromosome chrom chr contig seqnames"
BUILD = "ncbi_build assembly_version genome_build build assembly grch"


def simplified(header: str) -> str:
    return re.sub(r"[^a-z0-9]", "", header.lower())


@lru_cache(maxsize=4)
def _places(header: tuple[str, ...]) -> dict[str, int]:
    return {simplified(name): place for place, name in reversed(list(enumerate(header)))}


@dataclass(frozen=True, eq=False)
class Layout:
    """A kind of table. It must have a column for each entry of `needs`; "a|b" takes either. Any of `telltale`, with a
    second known column, shows that a table was meant to be of this kind, whatever it lacks."""

    kind: str
    headers: dict[str, str]
    needs: tuple[str, ...]
    telltale: tuple[str, ...] = ()

    def match(self, header: Sequence[str]) -> dict[str, int]:
        """The column that has each meaning."""
        places = _places(tuple(header))
        found = {}
        for meaning, names in self.headers.items():
            known = [places[name] for name in names.replace("_", "").split() if name in places]
            if known:
                found[meaning] = known[0]
        return found

    def lacks(self, found: dict[str, int]) -> list[str]:
        return [need for need in self.needs if not found.keys() & set(need.split("|"))]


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
SEGMENTS = Layout(
    "segments",
    {
        "sample": f"{SAMPLE} {PATIENT}",
        "chromosome": CHROMOSOME,
        "start": "start loc_start start_pos start_bp start_position start_position_bp chrom_start seg_start",
        "end": "end loc_end end_pos end_bp end_position end_position_bp chrom_end seg_end stop",
        "log2": """segment_mean seg_mean log2 log2_ratio logr log_ratio cnlr_median mean_log2_copy_ratio
            log2_copy_ratio_posterior_50 log2_copy_ratio seg_median_logr median_logr log2_ratio_mean seg_cn""",
        "ratio": "depth_ratio",
        "copies": """total_cn copy_number total_copy_number tumour_tcn tumor_tcn modal_total_cn modal_cn tcn_em tcn cnt
            cn ntot copies copy_nr""",
        "major": "major_cn nmajor major_copy_number nmaj1_a",
        "minor": "minor_cn nminor minor_copy_number nmin1_a",
        "build": BUILD,
    },
    needs=("chromosome", "start", "end", "log2|copies|ratio|major", "log2|copies|ratio|minor"),
    telltale=("log2", "start", "end"),
)
SPECTRA = Layout("spectra", {"channel": "mutation_type mutation_types"}, needs=("channel",))
GENE_MATRIX = Layout(
    "gene matrix",
    {"gene": "hugo_symbol gene_symbol gene", "identifier": "entrez_gene_id locus_id gene_id", "band": "cytoband"},
    needs=("gene",),
)
SAMPLES = Layout(
    "samples",
    {
        "sample": "sample sample_id " + SAMPLE.replace("tumor tumour ", ""),
        "patient": PATIENT,
        "phenotype": "cosmic_phenotype_id",
        "sex": "sex gender donor_sex",
        "age": "age age_at_diagnosis diagnosis_age age_at_initial_pathologic_diagnosis age_years",
        "purity": "purity tumor_purity tumour_purity cellularity",
        "ploidy": "ploidy tumor_ploidy tumour_ploidy average_ploidy",
        "assay": "assay panel gene_panel seq_assay_id",
        "fold": "fold",
        "cancer_type": "cancer_type tumor_type tumour_type",
        "primary_site": "primary_site",
    },
    needs=("sample|patient|phenotype",),
)
