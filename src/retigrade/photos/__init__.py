"""A file becomes a photograph: decoding, identity, the crop and its enhancement."""
