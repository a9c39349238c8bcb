"""Translating and scoring with an OpenNMT-py model, on onnxruntime."""
