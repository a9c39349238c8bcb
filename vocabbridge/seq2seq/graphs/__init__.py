"""A translation model as two ONNX graphs: the encoder, and one step of the decoder.

Between layers a value has one row for each source position, or for each hypothesis, so that every
linear layer is one matrix product. Only attention groups the rows by sentence.
"""
