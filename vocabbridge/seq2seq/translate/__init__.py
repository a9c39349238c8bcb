"""Translating and scoring with a translation model, on onnxruntime."""
