"""The fusion family's settings."""

from typing import Annotated, Self

from pydantic import Field as Setting
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from tfcancer.models.settings import Settings, Share


class FusionSettings(Settings):
    members: PositiveInt = Setting(default=1, description="Networks trained side by side, whose answers are averaged.")
    width: PositiveInt = Setting(
        default=256, description="Units in each hidden layer of the large branches and the head."
    )
    dropout: Share = Setting(default=0.5, description="After each hidden layer of the large branches.")
    input_dropout: Share = Setting(default=0.2, description="On genes, hotspots and copy-number bins.")
    sparse_weight_decay: NonNegativeFloat = Setting(
        default=1, description="In place of `weight_decay` for genes and hotspots, which few tumours have."
    )
    boosting_rounds: NonNegativeInt = Setting(
        default=0, description="Rounds of boosted trees to blend with the networks. It needs the `trees` extra."
    )
    forest_share: Share = Setting(default=0.4, description="The trees' share of the blend; less for a rare class.")
    extra_genes: NonNegativeInt = Setting(default=300, description="Genes enriched in some class, beyond IMPACT410's.")
    focal_genes: PositiveInt = Setting(default=400, description="Genes watched for focal gains and losses.")
    hotspot_tumours: PositiveInt = Setting(
        default=9, description="A codon is a hotspot once this many tumours have it."
    )
    study_priors: Annotated[float, Setting(ge=0, le=1)] = Setting(
        default=0.5,
        description="How far training corrects for each study's mix of types, so that the study decides nothing.",
    )
    panel_share: Share = Setting(
        default=0.25, description="The share of tumours cut down to a random panel in each epoch."
    )
    exome_share: Share = Setting(
        default=0.15,
        description="The share of panels filled out to an exome in each epoch; more for types with few exomes.",
    )
    genome_share: Share = Setting(
        default=0.15, description="The share of exomes given a simulated genome's regional density in each epoch."
    )
    report_share: Share = Setting(
        default=0.2, description="The share of tumours shown as a laboratory's list of protein changes in each epoch."
    )
    contaminated_share: Share = Setting(
        default=0.08, description="The share given simulated germline variants or artefacts."
    )

    def for_cross_fitting(self) -> Self:
        # One network is less often right than the ensemble, so thresholds fitted to it err on the safe side.
        return self.changed({"members": 1})
