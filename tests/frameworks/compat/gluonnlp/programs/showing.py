"""How the programs print, so that results, errors and warnings can all be compared."""

import hashlib
import warnings


def outcome(action, *args, **kwargs):
    """The result or the type of error, and the types of warning if there were any."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = action(*args, **kwargs)
        except Exception as error:
            return type(error).__name__
    kinds = sorted({warning.category.__name__ for warning in caught})
    return (result, kinds) if kinds else result


def show(label, action, *args, **kwargs):
    print(f"{label}: {outcome(action, *args, **kwargs)!a}")


def show_digest(label, results):
    """Many results as one line."""
    results = list(results)
    print(f"{label}: {len(results)} cases, {hashlib.sha256(ascii(results).encode()).hexdigest()}")
