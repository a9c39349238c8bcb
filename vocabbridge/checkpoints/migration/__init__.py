"""`migrate`, its table of targets, and the targets that take any checkpoint."""
