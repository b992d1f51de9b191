"""Tables about samples or patients: labels, sex, age, purity and the like."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from tfcancer.errors import UserError
from tfcancer.readers.columns import PATIENT, SAMPLE, Layout, simplified
from tfcancer.readers.copy_number.segments import SEGMENTS
from tfcancer.readers.mutations.maf import MUTATIONS
from tfcancer.readers.reading import Reading
from tfcancer.readers.tables import MOST_TITLE_LINES, TextTable, cells, lines
from tfcancer.readers.values import MISSING, numbers

KEYS = ("sample", "patient", "phenotype")
SEX_WORDS = {"female": "f female woman w xx", "male": "m male man xy", "": "u unk notreported notavailable other"}
SEXES = {word: sex for sex, words in SEX_WORDS.items() for word in words.split()}
NO_VALUE = (*MISSING, "not reported", "[not applicable]", "[unknown]", "[not evaluated]", "[discrepancy]")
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


def read_sample_text(text: TextTable) -> Reading:
    path = text.path
    # A sample's name may start with #, so a line is a comment only if it is not parted into cells.
    body = [line for line in list(lines(path))[text.header_line + 1 :] if text.is_data(line) or text.delimiter in line]
    rows = [cells(line, text.delimiter) for line in body]
    text.require_whole_last_row(min(map(len, rows[:-1]), default=0))
    if any("\ufffd" in cell for row in rows for cell in row):
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, `CSV UTF-8`).")
    return _from_rows(path, "text", text.header, rows)


def read_sample_workbook(path: Path) -> Reading:
    from openpyxl.utils.exceptions import InvalidFileException

    try:
        sheet = pd.read_excel(path, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    except (InvalidFileException, ValueError, KeyError, OSError, EOFError, BadZipFile) as error:
        raise UserError(f"{path} is not a whole xlsx workbook. Save it again, or as CSV.") from error
    rows = [[cell.strip() for cell in row] for row in sheet.fillna("").to_numpy().tolist()]
    for number, row in enumerate(rows[:MOST_TITLE_LINES]):
        if {"chromosome", "start"} <= SEGMENTS.match(row).keys() or not MUTATIONS.lacks(MUTATIONS.match(row)):
            raise UserError(f"{path} holds mutations or segments, and only sample tables may be xlsx. Save it as CSV.")
        if not SAMPLES.lacks(SAMPLES.match(row)):
            return _from_rows(path, "xlsx", row, rows[number + 1 :])
    raise UserError(f"{path} has no column `sample` on its first sheet. Name the column of samples so.")


def _from_rows(path: Path, form: str, header: list[str], rows: list[list[str]]) -> Reading:
    names = [name.lstrip("#") for name in header]
    for meaning, place in SAMPLES.match(header).items():
        names[place] = meaning
    # cBioPortal's panel matrix names each sample's panel under the kind of data.
    if "mutations" in names and simplified(header[0]) == "sampleid" and "assay" not in names and len(names) <= 5:
        names[names.index("mutations")] = "assay"
    table = pd.DataFrame(_whole_rows(path, header, rows), columns=names, dtype=object)
    table = table.loc[:, (table.columns != "") & (table.columns != "sequenced") & ~table.columns.duplicated()]
    key = next(name for name in KEYS if name in table)
    if table.empty:
        raise UserError(f"{path} has a header but no samples. Add them.")
    if (table[key] == "").any():
        raise UserError(f"{path} has {(table[key] == '').sum()} rows with an empty {key}. Fill or remove them.")
    for name in table.columns.difference([key]):
        table[name] = _values(path, name, table[name].where(~table[name].str.lower().isin(NO_VALUE), ""))

    reading = Reading(path, "samples", form, table)
    reading.drop(table.duplicated(), "repeats another row")
    if "cosmicsampleid" in map(simplified, header):
        # It lists every sample that COSMIC has, so it only adds to those that have data.
        reading.format, reading.table = "COSMIC", reading.table.drop_duplicates(key)
    elif (twice := reading.table[key].duplicated()).any():
        raise UserError(f"{path} lists {reading.table[key][twice].iloc[0]} twice, with other values. Keep one row.")
    elif key == "sample":
        reading.samples = reading.table[key].tolist()
    return reading


def _whole_rows(path: Path, header: list[str], rows: list[list[str]]) -> Iterator[list[str]]:
    for row in rows:
        if any(row[len(header) :]):
            raise UserError(f"{path} has a row with more cells than its header, for {row[0]}. Mend that row.")
        is_comment = bool(row) and row[0].startswith("#") and not any(row[1:])
        if any(row) and row != header and not is_comment:
            yield (row + [""] * len(header))[: len(header)]


def _values(path: Path, name: str, texts: pd.Series) -> pd.Series:
    if name == "sex":
        sexes = texts.map({text: SEXES.get(simplified(text) or "u") for text in texts.unique()})
        if sexes.isna().any():
            raise UserError(f"{path} has {texts[sexes.isna()].iloc[0]!r} as a sex. Write female, male or nothing.")
        return sexes
    if name == "fold":
        return texts.map(lambda text: re.sub(r"[.,]0+$", "", text))
    if name not in ("age", "purity", "ploidy"):
        return texts
    # Studies hide great ages as ">89".
    values = numbers(pa.array([text.strip("<>=%+ ") for text in texts]), path, name)
    if name == "purity" and (np.sum(values > 1) > np.sum(values <= 1) or texts.str.endswith("%").any()):
        values = values / 100
    highest = {"age": 125, "purity": 1, "ploidy": 20}[name]
    if (wrong := (values < 0) | (values > highest)).any():
        raise UserError(f"{path} has {texts[wrong].iloc[0]} as {name}, which runs from 0 to {highest}. Mend that row.")
    return pd.Series(values if name == "age" else np.where(values > 0, values, np.nan), texts.index)
