"""OpenNMT-py checkpoints: what they are, and how they move to the programs that came after."""
