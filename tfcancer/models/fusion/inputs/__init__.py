"""The fusion model's inputs. Adding one takes a module that defines an `Input`, and a row here."""

from collections.abc import Collection

from tfcancer.models.fusion.inputs.base import Input
from tfcancer.models.fusion.inputs.density import Density
from tfcancer.models.fusion.inputs.gene_calls import GeneCalls
from tfcancer.models.fusion.inputs.mutations import Mutations
from tfcancer.models.fusion.inputs.mutations.protein_changes import ProteinChanges
from tfcancer.models.fusion.inputs.patient import Age, BiopsySite, Sex
from tfcancer.models.fusion.inputs.rearrangements import Rearrangements
from tfcancer.models.fusion.inputs.segments import Segments
from tfcancer.models.fusion.inputs.spectrum import Spectrum

INPUTS: list[type[Input]] = [
    Mutations,
    ProteinChanges,
    Density,
    Spectrum,
    Segments,
    GeneCalls,
    Rearrangements,
    Sex,
    Age,
    BiopsySite,
]


def with_fields(declared: Collection[str]) -> list[type[Input]]:
    """The inputs whose fields an export takes: those that it declares, and those that no request may lack.

    With none declared, all of them.
    """
    return [
        one
        for one in INPUTS
        if not len(declared) or one.name in declared or not all(field.optional for field in one.fields.values())
    ]
