"""Reads the public interface off the code. `python -m tests.interface` pins what is new."""
