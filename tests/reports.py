"""What the tests of reports share."""

import re
from html import unescape

import numpy as np

from tfcancer.report.findings import tumour_page

GLIOMA = 31
TYPED = "KRAS G12D, TP53 R175H, ERBB2 amplification, MYC gain, EML4::ALK"


class Altered:
    """A model whose answers have some outputs replaced. It counts the tumours that it is asked about."""

    def __init__(self, model, **outputs):
        self.model, self.outputs, self.name, self.description, self.asked = model, outputs, "a", model.description, 0

    def answer(self, records):
        answer = self.model.answer(records)
        self.asked += len(answer["kind"])
        return answer | {name: np.full_like(answer[name], value) for name, value in self.outputs.items()}


def text_of(findings):
    return unescape(re.sub("<[^>]*>", "", tumour_page(findings).partition("<body>")[2]))
