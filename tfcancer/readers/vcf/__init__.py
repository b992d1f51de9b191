"""VCFs of small variants."""
