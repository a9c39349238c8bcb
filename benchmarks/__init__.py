"""Our speed and memory as ratios to the real frameworks, measured in the same run."""
