from tests.rule_examples.kernel import follow
from tiling_tui.core.catalogue import UNKNOWN_FIGURE, word

BUFFERS = "pipe.InitBuffer(buf, 8192); auto all = buf.Get<float>(); "


def faults(body, **options):
    """Each as `cause` for an error and `cause?` for anything milder. The whole kernel must have been followed."""
    outcome = follow(body, **options).outcome
    assert outcome.not_followed == ()
    return named(outcome.faults)


def named(found):
    assert not any(UNKNOWN_FIGURE in word(fault.message) for fault in found)
    return [fault.cause + "?" * (fault.severity != "error") for fault in found]
