"""What a photographer or a grader may ask for, checked."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from retigrade.photos.identity import EYE_WORDS, Eye
from retigrade.tables import plain_word, tidy


def _printable(text: str) -> str:
    return tidy("".join(letter if letter.isprintable() else " " for letter in text))


def _eye_word(text: object) -> object:
    return EYE_WORDS.get(plain_word(text), text or None) if isinstance(text, str) else text


Name = Annotated[str, Field(max_length=60), AfterValidator(_printable)]
Patient = Annotated[str, Field(max_length=64), AfterValidator(_printable)]
Visit = Annotated[str, Field(max_length=120), AfterValidator(_printable)]
AnyEye = Annotated[Eye | None, BeforeValidator(_eye_word)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class PhotoReview(_Request):
    id: int
    grade: Annotated[int, Field(ge=0, le=4)] | None = Field(description="null for ungradable.")
    dme: bool | None = Field(default=None, description="Left out, it stays as it is.")


class Review(_Request):
    version: int = Field(description="The case's, as you saw it. A case that has changed is a 409.")
    grader: Name = Field(description="Who makes these changes.")
    photos: list[PhotoReview] = Field(default_factory=list)
    eyes: dict[Eye, Literal["present", "absent", "impossible"]] = Field(default_factory=dict)
    refer_other: bool | None = Field(default=None, description="Refer for another reason.")
    note: Annotated[str, Field(max_length=1000), AfterValidator(_printable)] | None = None
    sign: bool = Field(default=False, description="Also confirms each photograph not reviewed.")


class Filing(_Request):
    patient: Patient
    eye: AnyEye
    visit: Visit = Field(default="", description="Left out, that patient's visit of the same day.")
    by: Name = ""
