"""A recipe's `[search]` table: the values that `tune` may give each key."""

from typing import Self

from pydantic import model_validator

from retigrade.settings import Settings

Setting = bool | int | float | str


class Searched(Settings):
    """Either a range or a list of choices."""

    low: int | float = 0
    high: int | float = 0
    log: bool = False
    choices: tuple[Setting, ...] = ()

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.model_fields_set not in ({"low", "high"}, {"low", "high", "log"}, {"choices"}):
            raise ValueError("give either low and high, or choices")
        if "choices" in self.model_fields_set:
            if len(set(self.choices)) < max(len(self.choices), 2):
                raise ValueError("give two or more choices, each once")
        elif self.low >= self.high:
            raise ValueError("low must be below high")
        elif self.log and self.low <= 0:
            raise ValueError("on a log scale, low must be above 0")
        return self

    @property
    def extremes(self) -> tuple[Setting, ...]:
        return self.choices or (self.low, self.high)

    def nearest(self, value: object) -> Setting:
        """The allowed value that best stands for `value`."""
        if self.choices:
            return next((choice for choice in self.choices if choice == value), self.choices[0])
        return min(max(value, self.low), self.high) if isinstance(value, int | float) else self.low


DEFAULT_SEARCH = {
    "learning_rate": Searched(low=1e-5, high=3e-3, log=True),
    "new_learning_rate": Searched(low=1e-4, high=1e-2, log=True),
    "weight_decay": Searched(low=1e-5, high=1e-1, log=True),
}
