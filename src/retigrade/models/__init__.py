"""The model folder, running its ONNX graph, and applying its cut points."""
