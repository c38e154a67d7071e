"""Tells an author which wall a bot met, from the words in which its language reported the failure."""

import re

_EXPLANATIONS = {
    r"MemoryError|[Cc]annot allocate memory|[Oo]ut of memory|bad_alloc|allocation failed|ENOMEM": (
        "The bot asked for more memory than a hosted bot may have."
    ),
    r"[Pp]ermission denied|EACCES|No usable temporary directory": (
        "A hosted bot may read only its own bundle and its language's libraries, and may write no file. "
        "Put its data in the bundle, and print what you want to keep."
    ),
    r"[Oo]peration not permitted|EPERM|name resolution|EAI_AGAIN": (
        "A hosted bot may not use the network, start or signal another process, share memory, or change "
        "a file. It may use threads."
    ),
}


def explain(text: str) -> str | None:
    """What is not allowed, if `text`, a traceback or the end of a log, shows that the sandbox refused it."""
    return next((why for signs, why in _EXPLANATIONS.items() if re.search(signs, text)), None)
