"""How the client tells people things. Each error's text is whole sentences: the cause and the next step."""

import sys

WITHOUT_THE_YARD = "To run one command without the yard, set WHEELYARD_DISABLE=1."


class Stop(Exception):
    """The work cannot go on."""


class BadInput(Stop):
    """What the user typed is wrong."""


class Unreachable(Stop):
    """Nothing answered, or what answered is no yard or does not let us in."""


class Unauthorized(Unreachable):
    """The yard wants a token, or another one."""


class Refused(Stop):
    """The yard does not have this and will not build it."""


class NoPreview(Stop):
    """The yard is too old to say what it would build without building it."""


class Busy(Stop):
    """The yard cannot take this yet, and should be asked again."""


class Malformed(Stop):
    """The yard cannot read what it was asked."""


class Forbidden(Stop):
    """The token's scope does not allow this."""


def say(text: str) -> None:
    print(f"wheelyard: {text}", file=sys.stderr, flush=True)
