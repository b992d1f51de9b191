"""Why the model called each tumour as it did: the findings, and the pages that show them."""
