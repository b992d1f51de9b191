"""Tables of mutations, and what they share with VCFs."""
