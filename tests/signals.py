"""Sends a real signal at a chosen moment of a call."""

import gc
import inspect
import signal
import sys


class Alarm(BaseException):
    """What the handler raises."""


def cut_short(call, moment, number=signal.SIGTERM, spared=()):
    """Make the call, with a signal at its nth moment. Returns whether it had that many.

    The moments are those at which Python runs handlers: as a function starts or a native one
    returns. Functions with a name in `spared` have none.
    """
    left, depth = moment, 0

    def count(frame, event, argument):
        nonlocal left, depth
        if frame.f_code.co_name in spared:
            depth += (event == "call") - (event == "return")
        is_start = event == "call" and not frame.f_code.co_flags & inspect.CO_GENERATOR
        is_return = event == "c_return" and frame.f_code is not cut_short.__code__
        if (is_start or is_return) and not depth:
            left -= 1
            if left == -1:
                signal.raise_signal(number)

    def handler(number, frame):
        raise Alarm

    earlier = signal.signal(number, handler)
    # Python drops what a handler raises in a finalizer, and a collection would run those of others.
    gc.disable()
    try:
        sys.setprofile(count)
        call()
    except Alarm:
        return True
    finally:
        sys.setprofile(None)
        gc.enable()
        installed = signal.signal(number, earlier)
        assert installed is handler, "the handler was not put back"
    assert left >= 0, "the signal was lost"
    return False
