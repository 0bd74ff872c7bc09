"""The ranges that network options are checked against."""

from typing import Annotated

from pydantic import Field

DropRate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
