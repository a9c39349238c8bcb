"""gluonnlp 0.x, without MXNet."""
