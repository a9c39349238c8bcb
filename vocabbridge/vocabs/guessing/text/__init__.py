"""Text that no framework's format claims: a table, or a token to a line.

1. `layout.py` finds the separator, the header and the token's column in the first lines.
2. `table.py` reads every row by that layout, and decides which numbers are ids and which counts.
3. `lines.py` reads what is no table.
4. `misreadings.py` checks the result of either.

Where two readings are likely, the result is one of them, with an error that lists the flags for
each. So `inspect` can describe the file, and everything else refuses it.
"""
