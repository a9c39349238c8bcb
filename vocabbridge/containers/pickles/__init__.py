"""Pickles as inert records: read, inspected and written without looking any name up."""
