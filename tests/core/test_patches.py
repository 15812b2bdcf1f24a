import copy
import random

from tiling_tui.core.patches import apply_patch, patch_between


def test_objects_merge_null_removes_and_lists_are_replaced():
    target = {"a": {"b": 1, "c": 2}, "list": [1, 2], "gone": 0, "number": 3}
    untouched = copy.deepcopy(target)
    patch = {"a": {"b": None, "d": 4}, "list": [3], "gone": None, "number": {"x": 1, "y": None}}
    assert apply_patch(target, patch) == {"a": {"c": 2, "d": 4}, "list": [3], "number": {"x": 1}}
    assert target == untouched


def random_document(rng, depth):
    values = [0, 1, "1", [1], *([random_document(rng, depth - 1)] * 2 if depth else [])]
    return {key: rng.choice(values) for key in rng.sample("abcd", rng.randrange(5))}


def test_the_patch_between_two_documents_turns_one_into_the_other():
    rng = random.Random(5)
    for _ in range(500):
        before, after = random_document(rng, 2), random_document(rng, 2)
        assert apply_patch(before, patch_between(before, after)) == after
        assert patch_between(after, after) == {}
    assert patch_between({"a": 1}, {"a": True}) == {"a": True}
