"""The sites of metastases that a model can tell apart."""

# Exports store weights by place in this list, so a new site goes at its end.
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
