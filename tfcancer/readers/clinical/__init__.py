"""What a clinical laboratory sends: protein changes, fusions, typed alterations and sample tables."""
