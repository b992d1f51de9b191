"""The TCGA tumour types in words, and the families within which they are often confused."""

NAMES = {
    "ACC": "adrenocortical carcinoma",
    "BLCA": "bladder urothelial carcinoma",
    "BRCA": "breast carcinoma",
    "CESC": "cervical carcinoma",
    "CHOL": "cholangiocarcinoma",
    "COADREAD": "colorectal adenocarcinoma",
    "DLBC": "diffuse large B-cell lymphoma",
    "ESCA": "oesophageal carcinoma",
    "GBM": "glioblastoma",
    "HNSC": "head and neck squamous cell carcinoma",
    "KICH": "chromophobe renal cell carcinoma",
    "KIRC": "clear cell renal cell carcinoma",
    "KIRP": "papillary renal cell carcinoma",
    "LAML": "acute myeloid leukaemia",
    "LGG": "lower-grade glioma",
    "LIHC": "hepatocellular carcinoma",
    "LUAD": "lung adenocarcinoma",
    "LUSC": "lung squamous cell carcinoma",
    "MESO": "mesothelioma",
    "OV": "ovarian serous carcinoma",
    "PAAD": "pancreatic adenocarcinoma",
    "PCPG": "phaeochromocytoma or paraganglioma",
    "PRAD": "prostate adenocarcinoma",
    "SARC": "soft-tissue sarcoma",
    "SKCM": "cutaneous melanoma",
    "STAD": "stomach adenocarcinoma",
    "TGCT": "testicular germ cell tumour",
    "THCA": "thyroid carcinoma",
    "THYM": "thymoma",
    "UCEC": "endometrial carcinoma",
    "UCS": "uterine carcinosarcoma",
    "UVM": "uveal melanoma",
}
RELATED_TYPES = {
    "glioma": ("GBM", "LGG"),
    "upper gastrointestinal carcinoma": ("ESCA", "STAD"),
    "squamous carcinoma": ("CESC", "ESCA", "HNSC", "LUSC"),
    "non-small-cell lung carcinoma": ("LUAD", "LUSC"),
    "renal cell carcinoma": ("KICH", "KIRC", "KIRP"),
    "pancreatic or biliary carcinoma": ("CHOL", "PAAD"),
    "primary liver cancer": ("CHOL", "LIHC"),
    "ovarian or uterine carcinoma": ("OV", "UCEC", "UCS"),
}
MERGED = {"COAD": "COADREAD", "READ": "COADREAD"}


def full_name(code: str) -> str:
    return NAMES.get(code, code)


def class_named(name: str, classes: list[str]) -> str | None:
    """The class that a user means by a code or a full name, in any case."""
    if name in classes:
        return name
    spellings = {spelling.lower(): code for code in classes for spelling in (full_name(code), code)}
    return spellings.get(name.lower()) or spellings.get(MERGED.get(name.upper(), "").lower())
