"""What the tests of VCFs and mutation tables share."""

from tfcancer import read_cohort
from tfcancer.readers.detect import read_file

HEADER = "##fileformat=VCFv4.2\n##contig=<ID=1,length=249250621>\n"
COLUMNS = "#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO"
BRAF = 140453136


def rows(*paths, **options):
    return list(read_cohort(*paths, **options).mutations.drop(columns="protein").itertuples(index=False, name=None))


def outcome(path, **options):
    """How many calls are kept, and why the others are not."""
    reading = read_file(path, **options)
    return len(reading.table), dict(reading.dropped)


def vcf_text(records, samples="", meta=""):
    return f"{HEADER}{meta}{COLUMNS}{samples and ' | FORMAT | ' + samples}\n" + "".join(f"{one}\n" for one in records)


def in_braf(*ends):
    """Records of A>T at successive positions, given from FILTER on."""
    return [f"7 | {BRAF + number} | . | A | T | . | {end}" for number, end in enumerate(ends)]
