"""Screen colour fundus photographs for diabetic retinopathy, offline."""

__version__ = "0.1.0"
