"""Vocabularies that no format claims: classes and dicts of people's own.

The decisions come in this order. Their numbers are in `core.thresholds`, and the patterns for names
in `kit.name_patterns`.

`vocabs.search` goes through a file's records, the shallowest first. At each:

1. A tensor is passed over, and its shape is remembered.
2. The formats are asked, in the order of their table. What one of them reads is not guessed at.
3. A known library's object is searched further, but its own lists are options.
4. `table_shapes` gives each child a shape: tokens to numbers, ids to tokens, a list, or none. Those
   that are part of an example are dropped.

`candidates` picks among the tables of that one object or dict:

5. A table with its reverse beside it is a vocabulary, unless both are a small part of a third.
6. Of the rest, counts and text are dropped, and so is a table that repeats one already picked.
7. A pair is accepted if it has words or a vocabulary's name. A table with no reverse is accepted if
   it has such a name, a special token at one end, or ten entries, or lies beside an accepted table.
   The others, and stop words, are doubtful.

`home_made` reads each accepted one:

8. Added tokens are joined to it, and negative ids are left out.
9. The unknown id is the first of: a `defaultdict`'s default, a `default` attribute, a stated id, a
   negative id of an unknown token, and the id that a `defaultdict` has given most often.
10. The two directions are made one table, and counts and vectors are taken from beside them.
11. Stated roles come before those that spelling suggests. An id that is still in doubt is an error.

Then `vocabs.search` again:

12. The children without a shape are searched, regrouped if the two directions lie in two dicts.
13. The doubtful tables are read only if the file has no other: beside tensors, those as long as a
    matrix; otherwise the long ones, and those near the top with little else beside them.
14. `search` names what was found, or `nothing_found` says what the file holds instead.
"""
