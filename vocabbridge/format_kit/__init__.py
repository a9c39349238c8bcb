"""What a format is written with."""
