"""Which of a VCF's columns are samples, which of those are tumours, and which their normals."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow.compute as pc

from tfcancer.errors import UserError
from tfcancer.readers.mutations.evidence import POOLED_NORMAL
from tfcancer.readers.reading import is_placeholder
from tfcancer.readers.tables import MOST_TITLE_LINES, TextTable, cells

FORMAT = 8
# How a sample's cell starts, with and without GT. Since VCF 4.4, a genotype may start with its phase.
GENOTYPE, OTHER_FIELDS = re.compile(r"[/|]?(\d+|\.)([/|](\d+|\.))*(:|$)"), re.compile(r"[\d.,eE+%-]+$|[^:]*:")
NUMBERS = re.compile(r"[\d.,]+")
# How headers name a sample: Mutect2's lines, the specification's and bcbio's, and then the command lines of MuTect 1,
# TNscope, DRAGEN, Octopus and SvABA.
TUMOUR_TAGS = (
    r"##(?i:tumou?r_sample)=(.+)",
    r"##PEDIGREE=<.*Derived=([^,>\n]+)",
    r"##SAMPLE=<ID=([^,\n]+),Genomes=Tumou?r",
    r'tumor_sample(?:_name=| )([^\s"]+)',
    r'--RGSM-tumor[ =]([^\s"]+)',
    r"##source=svaba.* -t (\S+)",
)
NORMAL_TAGS = (
    r"##(?i:normal_sample)=(.+)",
    r"##PEDIGREE=<.*Original=([^,>\n]+)",
    r"##SAMPLE=<ID=([^,\n]+),Genomes=Germline",
    r'normal[_-]sample(?:_name=|s? )([^\s"]+)',
    r'##octopus=.* -N ([^\s"]+)',
    r"##source=svaba.* -n (\S+)",
)
# A merged file keeps such lines from its first file alone.
MERGED_HEADER = re.compile(
    r"##(bcftools_mergeCommand|source.*=vcf-merge|(GATKCommandLine\W+(ID=)?|source=)?CombineVariants)"
)
TUMOUR_NAME = re.compile(r"(?i:tumou?r|primary|metasta|relapse|recurren)|(^|[-_.\d])T\d*$|^TCGA-\w\w-\w{4}-0\d")
# VarDict calls the normal NAME-match.
NORMAL_NAME = re.compile(r"(?i:(?<!ab)normal|non.?tumou?r|germline|-match$)|(^|[-_.\d])N\d*$|^TCGA-\w\w-\w{4}-1\d")
# A cell line's matched blood line has its name with BL added.
BLOOD_LINE = re.compile(r"\dBL(?![A-Za-z])")
# Blood is the tumour in leukaemia, and R ends a reference sample's name or a relapse's. These count only where nothing
# else does, and only if the calls agree.
LIKELY_NORMAL_NAMES = (
    re.compile(rf"(?i:blood|control|pbmc|buffy|wbc|buccal|saliva)|{BLOOD_LINE.pattern}"),
    re.compile(r"(^|[-_.\d])R\d*$"),
)
# A lone T or N anywhere in a name, as in P-0001-T01-IM6 and n_p1.bam.
INITIAL = re.compile(r"(?<![a-z])[tn](?![a-z])", re.IGNORECASE)
ROLE_WORDS = re.compile(r"(?i:tumou?r|normal|germline|-match)|(?<![A-Za-z])[TN]\d*$|(?<=^TCGA-\w\w-\w{4})-.*")
RNA_NAME = re.compile(r"(?<![a-z])rna(?![a-z])", re.IGNORECASE)
# Without a normal, the first MuTect still writes a column for it.
NO_SAMPLE = "none"
# Where the column is just called TUMOR, MuSE, the GDC and Sanger's callers give the real name in the header.
REAL_NAME = re.compile(r'##(?:TUMOR="Sample=([^,"\n]+)|SAMPLE=<ID=(?:DNA_)?TUMOU?R,.*?(?:SampleName|NAME)=([^,>\n]+))')
DRAGEN_SOMATIC = r"DRAGENCommandLine=(?=.*--tumor-)"
DRAGEN_NORMAL = r'.*[ "](--(bam-input|cram-input|fastq-list|fastq-file1)|-[1b])[ =]'
# Header lines of calls made against a normal: a column that was cut away, PCAWG's consensus, ClairS, DeepSomatic and
# DRAGEN.
PAIRED_HEADER = re.compile(
    r"##(normal_sample=|SAMPLE=<ID=NORMAL|TumourInNormalEstimate|source=ClairS\n"
    rf'|FILTER=<ID=GERMLINE,Description="Non somatic|{DRAGEN_SOMATIC}{DRAGEN_NORMAL})'
)
# And of callers that say "somatic" without one: DRAGEN and Octopus, and DeepSomatic with a panel of normals.
TUMOUR_ONLY_HEADER = re.compile(
    r"##(INFO=<ID=GermlineStatus|FILTER=<ID=PON,|octopus=(?!.*(--normal-sample| -N ))"
    rf"|{DRAGEN_SOMATIC}(?!{DRAGEN_NORMAL}))"
)
# Octopus's cancer model passes inherited variants too, and tells them apart only by leaving out this mark.
MARKS_ALL_SOMATIC = ("##octopus=", "##INFO=<ID=SOMATIC,")


class Roles(NamedTuple):
    """How to read a VCF's sample columns, each given by its place in the header.

    Attributes:
        tumours: the tumours' columns.
        normals: for each tumour, the columns of its normals.
        paired: whether the calls were made against a normal; None where only the lines can tell.
        guessed: the names only suggest which is which, so the calls must agree.
        marks_all_somatic: a line that is not marked SOMATIC is inherited.
    """

    tumours: tuple[int, ...]
    normals: tuple[tuple[int, ...], ...]
    paired: bool | None
    guessed: bool = False
    marks_all_somatic: bool = False

    @property
    def columns(self) -> list[int]:
        return sorted({*self.tumours, *(place for normals in self.normals for place in normals)})


def sample_columns(text: TextTable) -> dict[str, int]:
    """The columns after FORMAT, up to the first that an annotator has appended."""
    if len(text.header) <= FORMAT + 1 or text.header[FORMAT].upper() != "FORMAT":
        return {}
    rows = [cells(line, "\t") for line in text.top[text.header_line + 1 :] if line.count("\t") > FORMAT]
    rows = [row for row in rows if not row[0].startswith("#")]
    found = {
        place: [
            (row[FORMAT], row[FORMAT + 1], row[place]) for row in rows if "".join(row[place : place + 1]).strip(".")
        ]
        for place in range(FORMAT + 2, len(text.header))
    }
    # In a merged file, most of a sample's cells are a dot, so its first call may lie far down.
    if rows and (unseen := [place for place, seen in found.items() if not seen]):
        whole = text.read({str(place): place for place in (FORMAT, FORMAT + 1, *unseen)})
        for place in unseen:
            filled = pc.indices_nonzero(pc.match_substring_regex(whole[str(place)], r"[^.]"))[:MOST_TITLE_LINES]
            columns = (whole[str(one)].take(filled).to_pylist() for one in (FORMAT, FORMAT + 1, place))
            found[place] = [row for row in zip(*columns, strict=True) if row[0].upper() != "FORMAT"]

    others = [place for place, seen in found.items() if not text.header[place] or (seen and not _is_sample(seen))]
    end = min(others, default=len(text.header))
    # A last column without any call is a tumour's only if it has dots, and no annotator's column follows.
    while end - 1 in found and not found[end - 1] and (others or (rows and rows[0][end - 1 : end] != ["."])):
        end -= 1
    names = text.header[FORMAT + 1 : end]
    if len(set(names)) < len(names):
        raise UserError(f"{text.path} has two sample columns of one name. Give each a name of its own.")
    return {name: place for place, name in enumerate(names, FORMAT + 1)}


def _is_sample(rows: Sequence[tuple[str, ...]]) -> bool:
    """Any cell may lack its last fields, but every cell must start as FORMAT says, and one must be unmistakable."""
    unmistakable = False
    for keys, first_sample, cell in rows:
        if not (GENOTYPE if keys.startswith("GT") else OTHER_FIELDS).match(cell):
            return False
        # A lone number could be an annotator's score, unless the first sample's cell is one too.
        is_whole = cell.count(":") == keys.count(":") and (":" in cell or bool(NUMBERS.fullmatch(first_sample)))
        unmistakable |= is_whole or bool(re.match(r"[\d.]*[/|]", cell))
    return unmistakable


def roles_of(path: Path, meta: str, columns: dict[str, int], chosen: Sequence[str]) -> Roles:
    """Tell tumours from normals by the user's choice, then the header, then the columns' names.

    Args:
        path: the VCF, for a message.
        meta: its header's lines.
        columns: its `sample_columns`.
        chosen: the names given to --tumour.

    Raises:
        UserError: nothing says which column is the tumour.
    """
    names = _of_dna(list(columns), chosen)
    tagged_tumours, tagged_normals = (_tagged(tags, meta, list(columns)) for tags in (TUMOUR_TAGS, NORMAL_TAGS))
    picked = [name for name in names if name in chosen]
    normals = [name for name in tagged_normals if name not in (picked or tagged_tumours)]
    if len(names) <= 1 and not normals:
        tumours, guessed = names, False
    elif tagged_tumours and MERGED_HEADER.search(meta) and not picked:
        tumours, normals = _of_merged_file(path, names, tagged_tumours, normals)
        guessed = False
    else:
        tumours, normals, guessed = _by_names(path, names, picked or tagged_tumours, tagged_tumours, normals)

    # A column that is neither chosen nor like a tumour's may be the normal.
    unnamed = any(name not in (*tumours, *tagged_tumours) and not _is_like_tumour(name) for name in names)
    paired = None
    if normals and all(map(POOLED_NORMAL.search, normals)):
        paired = False
    elif normals or unnamed or "##normal_sample=" in meta:
        paired = True
    elif NO_SAMPLE in columns or TUMOUR_ONLY_HEADER.search(meta):
        paired = False
    elif PAIRED_HEADER.search(meta):
        paired = True
    own = tuple(tuple(columns[name] for name in _own_normals(tumour, normals)) for tumour in tumours)
    marks_all = all(line in meta for line in MARKS_ALL_SOMATIC)
    return Roles(tuple(columns[name] for name in tumours), own, paired, guessed, marks_all)


def _of_dna(names: list[str], chosen: Sequence[str]) -> list[str]:
    """The columns without those of RNA, unless no other could be a tumour's."""
    dna = [name for name in names if name in chosen or not (name == NO_SAMPLE or RNA_NAME.search(name))]
    if all(map(NORMAL_NAME.search, dna)):
        return [name for name in names if name != NO_SAMPLE] or names
    return dna


def _tagged(tags: Sequence[str], meta: str, names: list[str]) -> list[str]:
    found = {name.strip() for tag in tags for name in re.findall(tag, meta)}
    return [name for name in names if name in found]


def _is_like_tumour(name: str) -> bool:
    return bool(TUMOUR_NAME.search(name) and not NORMAL_NAME.search(name) and not BLOOD_LINE.search(name))


def _of_merged_file(path: Path, names: list[str], tagged: list[str], normals: list[str]) -> tuple[list[str], list[str]]:
    """The tumours and normals, where the header may name only the first file's."""
    normals = [name for name in names if name in normals or (name not in tagged and NORMAL_NAME.search(name))]
    tumours = [name for name in names if name not in normals]
    if normals and not all(name in tagged or _is_like_tumour(name) for name in tumours):
        raise unclear_tumour(path, names)
    return tumours, normals


def _by_names(
    path: Path, names: list[str], tumours: list[str], tagged: list[str], normals: list[str]
) -> tuple[list[str], list[str], bool]:
    """The tumours, the normals, and whether that is a guess.

    Args:
        path: the VCF, for a message.
        names: its columns.
        tumours, normals: those that the user or the header names, if any.
        tagged: the header's tumours, which are no normals even if the user chose another.
    """
    like_tumours = [name for name in names if name in tagged or _is_like_tumour(name)]
    others = [name for name in names if name not in (*tumours, *like_tumours)]
    guessed = False
    for pattern in (NORMAL_NAME, *LIKELY_NORMAL_NAMES):
        if not normals and (normals := list(filter(pattern.search, others))):
            guessed = not tumours and pattern is not NORMAL_NAME
    if not tumours:
        tumours = [name for name in names if name not in normals] if normals else like_tumours
        if not tumours or (not normals and others and len(names) > 2):
            return *_by_initials(path, names), True
        guessed |= not normals
    if len(names) == 2 and not normals:
        normals = others
    return tumours, normals, guessed and bool(normals)


def _by_initials(path: Path, names: list[str]) -> tuple[list[str], list[str]]:
    """The tumours and normals, if every name has one INITIAL and both kinds occur."""
    initials = {name: "".join(INITIAL.findall(name)).upper() for name in names}
    if set(initials.values()) != {"T", "N"}:
        raise unclear_tumour(path, names)
    return [name for name in names if initials[name] == "T"], [name for name in names if initials[name] == "N"]


def _own_normals(tumour: str, normals: list[str]) -> list[str]:
    """In a file of several patients, the normals named like the tumour: P1_N for P1_T. Otherwise all."""
    if len(normals) <= 1:
        return normals
    patient = ROLE_WORDS.sub("", tumour)
    return [name for name in normals if ROLE_WORDS.sub("", name) == patient] or normals


def unclear_tumour(path: Path, names: Sequence[str]) -> UserError:
    return UserError(
        f"{path} does not say which of its samples ({', '.join(names[:6])}) is the tumour. Name each tumour "
        "with --tumour."
    )


def real_name(column: str, meta: str) -> str | None:
    """The tumour's name, or None where the file has only a placeholder for it."""
    if not is_placeholder(column):
        return column
    names = ("".join(groups) for groups in REAL_NAME.findall(meta))
    return next((name for name in names if not is_placeholder(name)), None)
