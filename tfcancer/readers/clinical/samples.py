"""Tables about samples or patients: labels, sex, age, purity and the like."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from tfcancer.errors import UserError
from tfcancer.readers.columns import PATIENT, SAMPLE, Layout, simplified
from tfcancer.readers.mutations.variants import REPEATED
from tfcancer.readers.reading import Reading, name_from_path
from tfcancer.readers.tables import MOST_TITLE_LINES, TextTable
from tfcancer.readers.values import MISSING, numbers

KEYS = ("sample", "patient", "phenotype")
# H is left out: where it stands for hombre, M stands for mujer.
SEX_WORDS = {
    "female": "f female woman w xx weiblich frau femme féminin femenino feminino mujer femmina vrouw",
    "male": "m male man xy maleklinefelter männlich mann homme masculin masculino hombre maschio",
    "": "u unk notreported notavailable notcollected other unbekannt inconnu desconocido",
}
SEXES = {"": ""} | {word: sex for sex, words in SEX_WORDS.items() for word in words.split()}
NO_VALUE = {
    *MISSING,
    *("not reported", "not available", "not determined", "not done", "n.d.", "n.a.", "k.a."),
    # TCGA's.
    *("[not applicable]", "[unknown]", "[not evaluated]", "[discrepancy]"),
    # Excel's errors, and its #N/A in other languages.
    *("#value!", "#div/0!", "#nv", "#n/d", "#n/b"),
}
# Words in place of a number. Cytometry calls any other ploidy aneuploid.
NUMBER_WORDS = {"diploid": "2", "triploid": "3", "tetraploid": "4", "aneuploid": "", "nd": ""}
# Studies hide great ages as ">89".
AROUND_NUMBER = re.compile(r"^[<>=≥≤~\s]+|\s*(%|\+|y|yrs?|years?)$", re.IGNORECASE)
# Pathologists give a purity as "60-70%", and studies an age as "60-69".
RANGE = re.compile(r"(\d+(?:\.\d+)?)\s*%?\s*(?:[-\N{EN DASH}]|to)\s*(\d+(?:\.\d+)?)")
# The sheets of nf-core and the GDC have a row for each file of a sample, which differ in these.
FILE_COLUMNS = re.compile(r"lane|fastq[12]|bam|bai|cram|crai|vcf|variantcaller|file(id|name)|data(category|type)")
HIGHEST = {"age": 125, "purity": 1, "ploidy": 20}
# Among shares, a purity above 1 and below this is a slip, and no percentage.
LEAST_PERCENTAGE = 5
SAMPLES = Layout(
    "samples",
    {
        "sample": "sample sample_id " + SAMPLE.replace("tumor tumour ", ""),
        "patient": PATIENT,
        "phenotype": "cosmic_phenotype_id",
        "study": "study study_id cancer_study_identifier",
        "sex": "sex gender donor_sex geschlecht sexe sexo",
        "age": """age age_at_diagnosis diagnosis_age age_at_initial_pathologic_diagnosis age_years age_at_sequencing
            age_at_index donor_age_at_diagnosis age_at_seq_report patient_age alter edad""",
        "purity": "purity tumor_purity tumour_purity cellularity tumor_content tumour_content",
        "ploidy": "ploidy tumor_ploidy tumour_ploidy average_ploidy",
        "assay": "assay panel gene_panel seq_assay_id",
        "sample_type": "sample_type specimen_type",
        "biopsy_site": "biopsy_site site_of_biopsy metastatic_site metastasis_site",
        "fold": "fold",
        "cancer_type": "cancer_type tumor_type tumour_type",
        "primary_site": "primary_site",
        # It marks PURPLE's table of one tumour's purity, which does not name the tumour.
        "purple": "norm_factor",
    },
    needs=("sample|patient|phenotype|purple",),
)
# These may be wanted as labels, so they also stay under their own header and as they were written.
KEPT_AS_WRITTEN = ("study", "sample_type", "biopsy_site")


def read_sample_text(text: TextTable) -> Reading:
    """Read a sample table, whose header has been found."""
    return _from_rows(text.path, "text", text.header, text.rows())


def read_sample_workbook(path: Path, rows: list[list[str]]) -> Reading:
    """Read the sample table in the rows of a workbook's first sheet, as `sheet_rows` gives them."""
    for number, header in enumerate(rows[:MOST_TITLE_LINES]):
        if not SAMPLES.lacks(SAMPLES.match(header)):
            # A cell beside the table is a remark, and so is a lone one that starts with #.
            body = (row[: len(header)] + [""] * (len(header) - len(row)) for row in rows[number + 1 :])
            return _from_rows(path, "xlsx", header, (row for row in body if any(row[row[0].startswith("#") :])))
    raise UserError(f"{path} has no column `sample` on its first sheet, and no table of alterations. Mend its header.")


def details_given(sex: str | None, age: float | str | None, biopsy_site: str | None) -> dict[str, Any]:
    """What --sex, --age and --biopsy-site say, read as a sample table's cells are. Empty ones are left out."""
    given = {"sex": sex, "age": age, "biopsy_site": biopsy_site}
    texts = {name: str(text).strip() for name, text in given.items() if str(text).strip().lower() not in NO_VALUE}
    values = {name: _values(Path(f"--{name}"), name, [text])[0] for name, text in texts.items()}
    return {name: value for name, value in values.items() if value != ""}


def _from_rows(path: Path, form: str, header: list[str], rows: Iterable[list[str]]) -> Reading:
    # Tables that were joined end to end repeat their header.
    cells = np.array([row for row in rows if row != header], object)
    if not len(cells):
        raise UserError(f"{path} has a header but no samples. Add them.")
    places = _places(header, cells)
    if not places.keys() & set(KEYS):
        return _purple_fit(path, {name: cells[:1, place] for name, place in places.items()})
    key = next(name for name in KEYS if name in places)
    if empty := np.count_nonzero(cells[:, places[key]] == ""):
        raise UserError(f"{path} has {empty} rows with an empty {key}. Fill or remove them.")

    reading = Reading(path, "samples", form)
    if len(set(cells[:, places[key]])) < len(cells):
        cells[:, [bool(FILE_COLUMNS.fullmatch(simplified(name))) for name in header]] = ""
    distinct = dict.fromkeys(map(tuple, cells))
    if repeated := len(cells) - len(distinct):
        reading.dropped[REPEATED], cells = repeated, np.array(list(distinct), object)
    keys = cells[:, places[key]].tolist()
    codes, texts = pd.factorize(cells.ravel())
    cells = np.array(["" if text.lower() in NO_VALUE else text for text in texts], object)[codes].reshape(cells.shape)
    # One block of text, because a table may have thousands of columns.
    table = pd.DataFrame(cells[:, list(places.values())], columns=pd.Index(list(places), dtype=object), dtype=object)
    for name in places.keys() & {"sex", "fold", *HIGHEST}:
        table[name] = _values(path, name, table[name].tolist(), header[places[name]])
    table[key] = pd.Series(keys, dtype=object)

    reading.table = table
    if "cosmicsampleid" in map(simplified, header):
        # It lists every sample that COSMIC has, so it only adds to those that have data.
        reading.format, reading.table = "COSMIC", table.drop_duplicates(key)
    elif (twice := table[key].duplicated()).any():
        raise UserError(f"{path} lists {table[key][twice].iloc[0]} twice, with other values. Keep one row.")
    elif key == "sample":
        reading.samples = keys
    return reading


def _places(header: list[str], cells: NDArray[Any]) -> dict[str, int]:
    """The name that each column goes by, and its place."""
    meanings = {place: meaning for meaning, place in SAMPLES.match(header).items() if meaning != "purple"}
    # cBioPortal's panel matrix names each sample's panel under each kind of data. Elsewhere this column is a count.
    if "mutations" in header and simplified(header[0]) == "sampleid" and "assay" not in meanings.values():
        place = header.index("mutations")
        if not any(cell.isdecimal() for cell in cells[:, place]):
            meanings[place] = "assay"
    places: dict[str, int] = {}
    for place, name in enumerate(name.lstrip("#") for name in header):
        if meaning := meanings.get(place):
            places[meaning] = place
        if meaning is None or (meaning in KEPT_AS_WRITTEN and simplified(name) != simplified(meaning)):
            places.setdefault(name, place)
    return {name: place for name, place in places.items() if name not in ("", "sequenced")}


def _purple_fit(path: Path, columns: dict[str, NDArray[Any]]) -> Reading:
    """It lists no sample, because it only adds to one that has data."""
    tumour = path.name.partition(".purple.")[0] if ".purple." in path.name else name_from_path(path)
    known = {
        name: _values(path, name, columns[name].tolist()) for name in ("sex", "purity", "ploidy") if name in columns
    }
    return Reading(path, "samples", "PURPLE", pd.DataFrame({"sample": [tumour]} | known), named_after_file=True)


def _values(path: Path, name: str, texts: Sequence[str], header: str = "") -> Sequence[Any] | NDArray[np.float64]:
    if name == "sex":
        sexes = {text: SEXES.get(re.sub(r"[\W_]", "", text.lower())) for text in dict.fromkeys(texts)}
        if unknown := [text for text, sex in sexes.items() if sex is None]:
            raise UserError(f"{path} has {unknown[0]!r} as a sex. Write female, male or nothing.")
        return [sexes[text] for text in texts]
    if name == "fold":
        folds = {text: re.sub(r"[.,]0+$", "", text) for text in set(texts)}
        return [folds[text] for text in texts]
    if name not in HIGHEST:
        return texts
    bare = {text: _bare_number(text) for text in set(texts)}
    values = numbers(pa.array([bare[text] for text in texts], pa.string()), path, name)
    if name == "purity":
        values = _shares(values, np.array([text.endswith("%") for text in texts]), "%" in header)
    if (wrong := (values < 0) | (values > HIGHEST[name])).any():
        text = texts[int(wrong.argmax())]
        raise UserError(f"{path} has {text} as {name}, which runs from 0 to {HIGHEST[name]}. Correct it.")
    return values if name == "age" else np.where(values > 0, values, np.nan)


def _bare_number(text: str) -> str:
    """A number without its unit. A range counts as its middle."""
    text = AROUND_NUMBER.sub("", text)
    if (ends := RANGE.fullmatch(text)) and float(ends[1]) < float(ends[2]):
        return str((float(ends[1]) + float(ends[2])) / 2)
    return NUMBER_WORDS.get(text.lower(), text)


def _shares(values: NDArray[np.float64], marked: NDArray[np.bool_], in_header: bool) -> NDArray[np.float64]:
    """Purities as shares. Each cell speaks for itself; only for 1 and a little above does the column decide."""
    bare = values[~marked]
    has_percentages = np.sum(bare > 1) > (0 if in_header else np.sum((bare > 0) & (bare < 1)))
    is_percentage = marked | (values >= (1 if has_percentages else LEAST_PERCENTAGE))
    return np.where(is_percentage, values / 100, values)
