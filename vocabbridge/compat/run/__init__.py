"""What `vocabbridge run` does beyond `install`: it starts a program and mends its surroundings."""
