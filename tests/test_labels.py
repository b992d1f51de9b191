import pandas as pd
import pytest

from tfcancer.cohort.taxonomy import tumour_types
from tfcancer.readers.clinical.labels import classes_meant, classes_meant_by, labels_not_understood

TYPES = list(tumour_types())


@pytest.mark.parametrize(
    ("label", "meant"),
    [
        ("luad", "LUAD"),
        (" Lung Adenocarcinoma ", "LUAD"),
        ("lung_adenocarcinoma", "LUAD"),
        ("Renal Clear Cell Carcinoma (CCRCC)", "KIRC"),
        ("IDC", "BRCA"),
        ("HGSOC", "OV"),
        ("LGSOC", "LGSOC"),
        ("UCEC", "UCEC"),
        ("Uterine Carcinosarcoma/Uterine Malignant Mixed Mullerian Tumor", "UCS"),
        ("Anaplastic Thyroid Carcinoma", "THAP"),
        ("Oesophageal squamous cell carcinomas", "ESCA"),
        ("Adenocarcinoma of the lung", "LUAD"),
        # Retired codes and names.
        ("AASTR", "LGG"),
        ("OAST", "LGG"),
        ("DLBCL", "DLBC"),
        ("MM", "PCM"),
        ("Anaplastic Oligodendroglioma", "LGG"),
        # TCGA and PCAWG.
        ("READ", "COADREAD"),
        ("TCGA-KIRP", "KIRP"),
        ("Ovarian serous cystadenocarcinoma", "OV"),
        ("Panc-Endocrine", "PANET"),
        # Coarse labels.
        ("NSCLC", "LUAD LUSC"),
        ("Non-Small Cell Lung Cancer", "LNET LUAD LUSC LUNE"),
        ("Lung", "LNET LUAD LUSC SCLC LUNE"),
        ("Thyroid Cancer", "THCA THAP"),
        ("Endometrial Cancer", "UCEC UCS"),
        ("Head and Neck Cancer", "HNSC"),
        ("Hepatobiliary Cancer", "CHOL GBC LIHC"),
        ("oesophagus or stomach", "ESCA STAD"),
        ("GEJ", "ESCA STAD"),
        ("MEL", "SKCM MUCM UVM"),
        # Understood, and none of the classes.
        ("other", ""),
        ("Meningioma", ""),
        ("THME", ""),
    ],
)
def test_a_label_means_the_types_that_it_allows(label, meant):
    assert classes_meant(label, TYPES) == tuple(meant.split())


@pytest.mark.parametrize(
    "label", ["", "?", "NOS", "batch 3", "CUP", "Cancer of Unknown Primary", "Adenocarcinoma, NOS"]
)
def test_a_label_that_says_nothing_is_not_understood(label):
    assert classes_meant(label, TYPES) is None


def test_every_packaged_type_and_group_means_itself():
    for one in tumour_types().values():
        for label in (one.name, *one.oncotree):
            assert classes_meant(label, TYPES) == (one.code,)
        assert classes_meant(one.group, TYPES) == tuple(
            code for code in TYPES if tumour_types()[code].group == one.group
        )


def test_a_type_that_the_model_lacks_is_none_of_its_classes():
    assert classes_meant("Small Cell Lung Cancer", ["LUAD", "LUSC"]) == ()
    assert classes_meant("Thyroid Cancer", ["LUAD", "THCA"]) == ("THCA",)


def test_a_users_own_classes_are_understood_too():
    assert classes_meant("Basal", ["basal", "luminal"]) == ("basal",)
    assert classes_meant("CUP", ["CUP", "LUAD"]) == ("CUP",)
    assert classes_meant("LUAD", ["lung", "large_intestine"]) == ("lung",)
    assert classes_meant("Colorectal Cancer", ["COAD", "READ", "STAD"]) == ("COAD", "READ")
    assert classes_meant("Breast Invasive Lobular Carcinoma", ["BRCA", "ILC"]) == ("ILC",)


@pytest.mark.parametrize(
    ("column", "name", "meant"),
    [
        (["TGCT"], None, "TGCT"),
        (["TGCT", "COAD", "LUAD"], None, "TGCT"),
        (["TGCT", "KIRC", "IDC", "ILC"], None, "TGCT"),
        (["TGCT", "IDC", "LUAD", "", "pending"], None, ""),
        (["TGCT"], "ONCOTREE_CODE", ""),
        (["Sarcoma", "Kidney Chromophobe"], None, "SARC"),
        (["sarcoma", "urothelium"], None, "SARC GIST OS ES"),
    ],
)
def test_the_column_tells_which_vocabulary_a_label_is_from(column, name, meant):
    assert classes_meant_by(pd.Series(column, name=name), TYPES)[column[0]] == tuple(meant.split())


def test_labels_that_were_not_understood_are_counted():
    labels = pd.Series(["LUAD", "tbd", "", "x1", "x1", "MNG"])
    assert list(labels_not_understood(labels, classes_meant_by(labels, TYPES)).items()) == [("x1", 2), ("tbd", 1)]


@pytest.mark.parametrize(
    ("folder", "column"), [("msk_impact", "oncotree"), ("tcga", "tcga_cohort"), ("pcawg", "histology")]
)
def test_real_studies_labels_agree_with_their_types(shared, folder, column):
    samples = pd.read_csv(shared / folder / "samples.tsv", sep="\t", dtype=str).query("cancer_type in @TYPES")
    meant = classes_meant_by(samples[column], TYPES)
    agree = [own in (meant[label] or ()) for label, own in zip(samples[column], samples.cancer_type, strict=True)]
    assert sum(agree) / len(agree) > 0.99
