"""Tell a tumour's type from its somatic mutations and copy number."""

__version__ = "0.1.0"
