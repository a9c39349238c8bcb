"""How text becomes a vocabulary's tokens. `table.py` lists the kinds of step."""
