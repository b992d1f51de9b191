"""The fusion family's settings."""

from pydantic import Field as Setting
from pydantic import NonNegativeInt, PositiveInt

from tfcancer.models.settings import Settings, Share


class FusionSettings(Settings):
    members: PositiveInt = Setting(default=1, description="Networks trained side by side, whose answers are averaged.")
    width: PositiveInt = Setting(default=256, description="Units in each hidden layer.")
    dropout: Share = Setting(default=0.5, description="After each hidden layer of the two branches.")
    input_dropout: Share = Setting(default=0.2, description="On genes, hotspots and copy-number bins.")
    boosting_rounds: NonNegativeInt = Setting(
        default=0, description="Rounds of boosted trees to blend with the networks. It needs the `trees` extra."
    )
    forest_share: Share = Setting(default=0.33, description="The trees' share of the blend.")
    extra_genes: NonNegativeInt = Setting(default=300, description="Genes enriched in some class, beyond IMPACT410's.")
    focal_genes: PositiveInt = Setting(default=400, description="Genes watched for focal gains and losses.")
    hotspot_tumours: PositiveInt = Setting(
        default=9, description="A position is a hotspot once this many tumours have it."
    )
    panel_share: Share = Setting(
        default=0.25, description="The share of tumours cut down to a random panel in each epoch."
    )
    contaminated_share: Share = Setting(
        default=0.08, description="The share given simulated germline variants or artefacts."
    )
