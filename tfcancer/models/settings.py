"""The settings that every family's training takes. A family adds its own, and names presets of them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from tfcancer.errors import UserError

Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: PositiveInt = Field(10, description="Passes over the training tumours.")
    steps: PositiveInt | None = Field(None, description="Train for this many batches, whatever `epochs` says.")
    batch_size: PositiveInt = Field(64, description="Tumours a step, over all devices and workers together.")
    learning_rate: PositiveFloat = Field(1e-3, description="The schedule's peak.")
    optimizer: Literal["adamw", "sgd"] = Field("adamw", description="`sgd` has momentum 0.9 and L2 weight decay.")
    schedule: Literal["cosine", "quarters", "constant"] = Field(
        "cosine", description="`cosine` warms up first; `quarters` falls tenfold after each quarter of the run."
    )
    weight_decay: NonNegativeFloat = Field(0, description="Applied to kernels, not to biases or normalisation.")
    label_smoothing: Share = Field(0, description="The share of each label spread over all classes.")
    class_weights: Literal["none", "balanced"] | dict[str, PositiveFloat] = Field(
        "none", description="`balanced`, or a weight for each named class."
    )
    validation_share: Annotated[float, Field(gt=0, le=0.5)] = Field(
        0.1, description="The share of training patients held out to watch and to calibrate on."
    )
    refit: bool = Field(False, description="After calibrating, train afresh with the validation patients included.")
    precision: Literal["auto", "float32", "mixed_bfloat16"] = Field(
        "auto", description="`auto` is mixed where the hardware has bfloat16. Exports are always float32."
    )

    def changed(self, changes: Mapping[str, Any], source: object = "The settings") -> Self:
        """These settings with some replaced, and validated."""
        # Asking for epochs means a run of that many, also in a preset that counts steps.
        implied = {"steps": None} if "epochs" in changes else {}
        try:
            return self.model_validate(self.model_dump() | implied | dict(changes))
        except ValidationError as error:
            first = error.errors()[0]
            known = ", ".join(type(self).model_fields)
            cause = f"it is no setting. Choose from {known}" if first["type"] == "extra_forbidden" else first["msg"]
            raise UserError(f"{source}: change `{first['loc'][0]}`: {cause}.") from error
