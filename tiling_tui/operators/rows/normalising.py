"""Softmax and the norms, over the last axis."""

from tiling_tui.operators.rows.passes import Apply, PassProblem, Statistic


class SoftmaxProblem(PassProblem):
    type = "softmax"
    is_measured = True
    steps = (Statistic("peak", "max"), Apply("Sub", "peak"), Apply("Exp"), Statistic("total"), Apply("Div", "total"))


class RmsNormProblem(PassProblem):
    type = "rms_norm"
    is_measured = True
    steps = (Statistic("rms", of_squares=True, is_mean=True, is_root=True), Apply("Div", "rms"), Apply("Mul", "gamma"))


class LayerNormProblem(PassProblem):
    type = "layer_norm"
    steps = (
        Statistic("mean", is_mean=True),
        Apply("Sub", "mean"),
        Statistic("deviation", of_squares=True, is_mean=True, is_root=True),
        Apply("Div", "deviation"),
        Apply("Mul", "gamma"),
        Apply("Add", "beta"),
    )
