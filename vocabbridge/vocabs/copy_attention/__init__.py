"""The small vocabulary that a copy model gives each source sentence, and batches of them."""
