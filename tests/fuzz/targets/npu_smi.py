from tests.probe import samples
from tests.probe.fuzzing import feed_to_probe as feed

__all__ = ["SEEDS", "feed"]

SEEDS = [
    output.encode()
    for output in (
        samples.a2_info("910B3", "910B4vir05_1c_8g"),
        samples.A3_INFO + samples.A3_CHIP_BOARD,
        samples.A950_INFO + samples.A950_BOARD,
        samples.DUO_INFO,
        samples.A3_MAP,
        samples.CARD_LIST,
        samples.A3_CARD_BOARD,
        samples.IN_USE + samples.NO_LIBRARY,
    )
]
