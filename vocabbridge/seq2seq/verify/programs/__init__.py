"""The programs that run a migrated model: a module for each, and `table.py`."""
