"""What `migrate` makes of a translation model."""
