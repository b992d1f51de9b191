"""The settings that every family's training takes. A family adds its own, and names presets of them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from tfcancer.errors import UserError

Share = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: PositiveInt = Field(default=10, description="Passes over the training tumours.")
    steps: PositiveInt | None = Field(default=None, description="Train for this many batches, whatever `epochs` says.")
    batch_size: PositiveInt = Field(default=64, description="Tumours a step, over all devices and workers together.")
    learning_rate: PositiveFloat = Field(default=1e-3, description="The schedule's peak.")
    optimizer: Literal["adamw", "sgd"] = Field(
        default="adamw", description="`sgd` has momentum 0.9 and L2 weight decay."
    )
    schedule: Literal["cosine", "quarters", "constant"] = Field(
        default="cosine", description="`cosine` warms up first; `quarters` falls tenfold after each quarter of the run."
    )
    weight_decay: NonNegativeFloat = Field(default=0, description="Applied to kernels, not to biases or normalisation.")
    label_smoothing: Share = Field(default=0, description="The share of each label spread over all classes.")
    class_weights: Literal["none", "tempered", "balanced"] | dict[str, PositiveFloat] = Field(
        default="none",
        description="`balanced` evens the classes out, `tempered` a third of the way; or a weight for each by name.",
    )
    validation_share: Annotated[float, Field(gt=0, le=0.5)] = Field(
        default=0.1, description="The share of training patients held out to watch and to calibrate on."
    )
    calibration_folds: Annotated[int, Field(ge=1, le=20)] = Field(
        default=1,
        description="Above 1, calibrate by cross-fitting, with whole studies and types held out, and then refit.",
    )
    refit: bool = Field(
        default=False, description="After calibrating, train afresh with the validation patients included."
    )
    precision: Literal["auto", "float32", "mixed_bfloat16"] = Field(
        default="auto", description="`auto` is mixed where the hardware has bfloat16. Exports are always float32."
    )
    xla: bool = Field(default=False, description="Let XLA compile the network on GPUs. It suits fixed shapes.")

    def weights_of(self, classes: Sequence[str], labels: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each class's weight in the loss, and last that of OTHER tumours. Coarse `labels` are not counted."""
        labels = labels[labels <= len(classes)]
        if isinstance(self.class_weights, dict):
            if unknown := sorted(set(self.class_weights) - set(classes)):
                raise UserError(f"class_weights names {', '.join(unknown)}. Choose from {', '.join(classes)}.")
            return np.array([*(self.class_weights.get(name, 1) for name in classes), 1], np.float32)
        counts = np.maximum(np.bincount(labels, minlength=len(classes) + 1), 1)
        weights = counts ** -{"none": 0.0, "tempered": 1 / 3, "balanced": 1.0}[self.class_weights]
        return np.asarray(weights / weights[labels].mean(), np.float32)

    def for_cross_fitting(self) -> Self:
        """The settings of the networks that are trained only to calibrate."""
        return self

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
