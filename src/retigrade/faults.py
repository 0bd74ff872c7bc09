"""What a learned gate can find wrong with a picture, in the order of a network's outputs."""

ADVICE = {
    "blurred": "blurred or hazy: clean the lens and focus on the vessels",
    "dark": "too dark: raise the flash, or let the pupil widen",
    "overexposed": "overexposed: lower the flash",
    "off_macula": "macula out of view or in shadow: centre on it, and let the pupil widen",
}
UNGRADABLE = "ungradable"
"""For any reason, named or not."""
NOT_FUNDUS = "not_fundus"

FAULTS = (UNGRADABLE, NOT_FUNDUS, *ADVICE)
