"""One description of each vocabulary format, used for files and live objects alike."""
