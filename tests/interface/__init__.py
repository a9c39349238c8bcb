"""Reads the public interface off the code."""
