"""The frameworks whose translation models are read."""
