"""The steps of `remap`: match the tokens, choose the tensors, move their rows."""
