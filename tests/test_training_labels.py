"""Labels as studies spell them, and the classes that `train` makes of them."""

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer import UserError
from tfcancer.training.splits import split

CODES = [("tcga", "LUAD", "")] * 3 + [("tcga", "LUSC", "")] * 3
PORTAL = [
    *[("portal", "Non-Small Cell Lung Cancer", "LUAD")] * 2,
    ("portal", "Non-Small Cell Lung Cancer", "NSCLC"),
    *[("portal", "Breast Cancer", "IDC")] * 3,
    ("portal", "Thyroid Cancer", "THME"),
    ("portal", "Penile Cancer", "PSCC"),
    ("portal", "Cancer of Unknown Primary", "CUP"),
]


def read(rows, *arguments, label="cancer_type", **options):
    """The split, and what each tumour is trained as."""
    samples = pd.DataFrame(rows, columns=["study", "cancer_type", "ONCOTREE_CODE"])
    parts = split(samples.assign(patient=samples.index.astype(str)), label, *arguments, open_set=True, **options)
    outcomes = np.array([*parts.classes, "OTHER"])
    return parts, ["|".join(outcomes[parts.label_sets[one]]) if one >= 0 else "" for one in parts.labels]


def test_a_downloaded_study_beside_one_with_the_packaged_codes_is_read_onto_them():
    parts, trained_as = read(CODES + PORTAL)
    assert parts.classes == ["BRCA", "LUAD", "LUSC"]
    assert trained_as[6:] == ["LUAD", "LUAD", "LUAD|LUSC", "BRCA", "BRCA", "BRCA", "OTHER", "OTHER", ""]
    assert "'Breast Cancer' as BRCA (3)" in parts.notes[0]
    assert "not understood: 'Cancer of Unknown Primary' (1)" in parts.notes[-1]


def test_a_study_with_oncotree_codes_alone_is_read_by_them():
    assert read(CODES + [("portal", "", "ILC")] * 3)[1][6:] == ["BRCA"] * 3


@pytest.mark.parametrize("names", [["Breast Cancer", "Thyroid Cancer"], ["IDC", "ILC", "LUAD"], ["COAD", "READ"]])
def test_one_study_keeps_its_own_labels_as_classes(names):
    parts, trained_as = read([("mine", name, "LUAD") for name in names] * 3)
    assert (parts.classes, trained_as, parts.notes) == (names, names * 3, ())


def test_the_word_packaged_reads_any_study_onto_the_types_and_lists_what_it_cannot():
    parts, trained_as = read(PORTAL * 2 + [("portal", "my type", "")] * 3, ["packaged"])
    assert parts.classes == ["BRCA", "LUAD"]
    assert trained_as[-3:] == [""] * 3
    assert "not understood: 'my type' (3)" in parts.notes[-1]


def test_named_classes_take_their_other_spellings():
    rows = [("mine", name, "") for name in ("Lung Adenocarcinoma", "IDC", "breast cancer", "PRAD", "xyz")] * 3
    parts, trained_as = read(rows, ["BRCA", "LUAD"])
    assert trained_as[:5] == ["LUAD", "BRCA", "BRCA", "", ""]
    assert "none of the classes: 'PRAD' (3)" in parts.notes[1]


def test_a_parents_classes_take_their_spellings_and_other_labels_become_classes():
    names = ["Lung Adenocarcinoma", "Gastrointestinal Stromal Tumor", "my type", "Glioma", "Unknown"]
    parts, trained_as = read([("mine", name, "") for name in names] * 3, inherited=["GBM", "LGG", "LUAD"])
    assert parts.classes == ["GBM", "GIST", "LGG", "LUAD", "my type"]
    assert trained_as[:5] == ["LUAD", "GIST", "my type", "GBM|LGG", ""]


def test_a_new_class_needs_three_patients_and_an_inherited_one_does_not():
    assert read([("mine", "LUAD", "")], inherited=["LGG", "LUAD"])[0].training.all()
    with pytest.raises(UserError, match="GIST has 2"):
        read([("mine", "GIST", "")] * 2, inherited=["LGG", "LUAD"])


def test_a_cbioportal_folder_trains_beside_another_study(study, shared):
    cohort = tfcancer.read_cohort(study, shared / "formats" / "cbioportal_thyroid_mskcc_2016")
    parts = tfcancer.Plan().split(cohort.samples)
    assert parts.classes == ["COADREAD", "LGG", "LUAD", "SKCM", "THAP"]
    assert (parts.labels == 4).sum() == 117
