"""Translation models: their sources and targets, and translating and verifying without torch."""
