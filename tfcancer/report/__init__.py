"""Why the model called each tumour as it did: the facts, and the pages that show them."""
