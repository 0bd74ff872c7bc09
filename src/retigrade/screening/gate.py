"""What happens to a photograph before any model sees it."""

from retigrade.errors import NotFundusError, UnreadableError
from retigrade.photos.crop import Crop, Cropper
from retigrade.photos.quality import QUALITY_CROP, Quality, assess_quality
from retigrade.screening.finding import DECIMALS, Finding, Status


def through_gate(crops: Cropper) -> tuple[Crop, Quality] | Finding:
    """The crop and its quality, or the finding of a file that gives no crop."""
    try:
        crop = crops(QUALITY_CROP)
    except UnreadableError as error:
        return Finding("unreadable", str(error))
    except NotFundusError as error:
        return Finding("not_fundus", str(error))
    return crop, assess_quality(crop)


def refusal(quality: Quality) -> Finding:
    status: Status = "ungradable" if quality.is_fundus else "not_fundus"
    return Finding(status, quality.fault, quality=round(quality.value, DECIMALS))
