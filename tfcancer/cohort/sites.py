"""The sites of metastases that a model can tell apart."""

# An export keeps its own copy of this list, and takes a site that it lacks for unknown.
BIOPSY_SITES = (
    "liver",
    "lymph node",
    "lung",
    "bone",
    "brain",
    "pleura",
    "peritoneum",
    "soft tissue",
    "skin",
    "bowel",
    "ovary",
    "adrenal gland",
    "pelvis",
    "head and neck",
    "mediastinum",
    "urinary tract",
)
