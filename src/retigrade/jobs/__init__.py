"""Many files through screening and reporting."""
