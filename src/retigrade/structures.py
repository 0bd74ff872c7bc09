"""What the shipped models find in a retina."""

LESIONS = ("microaneurysms", "haemorrhages", "hard_exudates", "soft_exudates")
VESSELS = "vessels"
OPTIC_DISC = "optic_disc"
FOVEA = "fovea"
"""A point. It is learned as a small disc, and gets no mask file."""

OUTLINED = (VESSELS, *LESIONS, OPTIC_DISC)
STRUCTURES = (*OUTLINED, FOVEA)
