"""Labels, splits and the crop cache."""
