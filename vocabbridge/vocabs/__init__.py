"""Loading and saving, for files and live objects."""
