"""Live objects from a file's records, with nothing that the file names imported or called.

Four rules keep it safe:

- A name is only ever a key, into `fixed_lists.py` or into the caller's `allow`.
- Items and state go only into an object that was just made, and never through `setattr`.
- A library's `__setstate__` gets only a state that `states.py` has checked.
- A function or class that is stored as a value is one that the caller allowed, a listed one that
  touches nothing but its arguments, or a `Placeholder`.
"""
