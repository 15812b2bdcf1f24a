from tests.rule_examples.kernel import follow

BUFFERS = "pipe.InitBuffer(buf, 8192); auto all = buf.Get<float>(); "


def faults(body, **options):
    """Each as `cause` for an error and `cause?` for anything milder. The whole kernel must have been followed."""
    outcome = follow(body, **options).outcome
    assert outcome.not_followed == ()
    return named(outcome.faults)


def named(found):
    return [fault.cause + "?" * (fault.severity != "error") for fault in found]
