"""A team adds a rule with one entry and no Python, and a broken one spoils nothing else."""

import json

import pytest

from tiling_tui.cli.main import main
from tiling_tui.core.files import config_folder

GOOD = """
[[rule]]
cause = "scheduler-evicted"
tiling_related = false
title = "The scheduler evicted the job"
message = "Job {job} was evicted."
when.pattern = ['evicting low-priority job (?P<job>\\d+)']
must = [{ log = "[ERROR] evicting low-priority job 42" }]
must_not = [{ log = "[INFO] job 42 started" }]

[[rule.fix]]
title = "Submit it again"
commands = ["requeue {job}"]
"""


@pytest.fixture
def run(tmp_path, capsys):
    """Runs a command with these rules in a folder of their own."""

    def run(rules, *arguments, folder=None):
        place = folder or tmp_path / "rules"
        place.mkdir(parents=True, exist_ok=True)
        (place / "team.toml").write_text(f"format = 1\n{rules}", encoding="utf-8")
        status = main([*map(str, arguments), "--json", *([] if folder else ["--rules", str(place)])])
        out, err = capsys.readouterr()
        return status, json.loads(out), err

    return run


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "job.log"
    path.write_text("[ERROR] evicting low-priority job 977\n")
    return path


@pytest.mark.parametrize("in_config", [False, True])
def test_a_new_log_signature_is_diagnosed_and_explained(run, log, in_config):
    folder = config_folder() / "rules" if in_config else None
    found = run(GOOD, "diagnose", log, folder=folder)[1]["findings"][0]
    assert (found["message"], found["fixes"][0]["commands"]) == ("Job 977 was evicted.", ["requeue 977"])
    assert "requeue JOB" in run(GOOD, "explain", "scheduler-evicted", folder=folder)[1]["text"]


def test_good_rules_pass(run):
    status, result, _ = run(GOOD, "rules")
    assert (status, result["rules"], result["passed"], result["findings"]) == (0, ["scheduler-evicted"], 2, [])


@pytest.mark.parametrize(
    ("broken", "offset"),
    [
        ('cause = "a"\ntitle = "unclosed', 2),
        ('cause = "a"\ntitle = "t"\nmesage = "m"', 3),
        ('cause = "a"\ntitle = "t"\nmessage = "m"\nwhen.pattern = ["("]', 4),
        ('cause = "a"\ntitle = "t"\nmessage = "m"\n[[rule.fix]]\nfunction = "os_system"', 5),
        ('cause = "Not Kebab"\ntitle = "t"\nmessage = "m"', 1),
    ],
)
def test_a_broken_rule_is_reported_by_file_and_line_while_the_rest_work(run, log, broken, offset):
    rules = f"[[rule]]\n{broken}\n{GOOD}"
    status, result, _ = run(rules, "rules")
    assert (status, result["passed"]) == (1, 2)
    assert f"team.toml:{2 + offset}:" in result["findings"][0]["message"]
    _, diagnosis, aside = run(rules, "diagnose", log)
    assert diagnosis["findings"][0]["cause"] == "scheduler-evicted" and "rule-file-broken" in aside


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("low-priority job 42", "job 42", 1, "must be triggered"),
        ("[INFO] job 42 started", "evicting low-priority job 1", 1, "must not be triggered"),
        ("must = [{ log", "must = [{ logg", 1, "The kinds are"),
        ('must = [{ log = "[ERROR] evicting low-priority job 42"', "must = [{ cycles = 3", 1, "cannot be run"),
        ("must_not", "# must_not", 0, "no `must_not` example"),
        ('message = "Job {job} was evicted."', 'message = { en = "{job}", zh = "{jb}" }', 0, "different figures"),
        ("Job {job}", "Job {number}", 0, "number"),
    ],
)
def test_failing_examples_are_errors_and_gaps_are_warnings(run, old, new, status, words):
    exit_status, result, _ = run(GOOD.replace(old, new), "rules")
    assert exit_status == status and words in result["findings"][0]["message"]


def test_a_rule_of_the_same_cause_replaces_ours(run):
    rules = '[[rule]]\ncause = "field-unknown"\ntitle = "t"\nmessage = "No {field} here."\n'
    rules += 'must = [{ validate = { type = "vector", total_length = 64, x = 1 } }]\n'
    result = run(rules, "rules")[1]
    assert (result["replaced"], result["passed"]) == (["field-unknown"], 1)


SIGNATURE = """
unless = ['rehearsal']

[record.ours]
below = 2
frames = true
facts = ['has (?P<kib_available>\\d+) KiB']

[[signature]]
cause = "ub-overflow"
name = "our-checker"
message = "Needs {bytes_needed} B of {bytes_available} B."
when.pattern = 'checker: needs (?P<kib_needed>\\d+) KiB'
when.record = "ours"
when.requires = 'in UB'
must = [{ log = "checker: needs 2 KiB\\nin UB, which has 1 KiB" }]
must_not = [{ log = "checker: needs 2 KiB\\nin L1" }, { log = "rehearsal checker: needs 2 KiB in UB" }]
"""


def test_a_signature_adds_a_record_of_several_lines_to_one_of_our_causes(run, log):
    status, result, _ = run(SIGNATURE, "rules")
    assert (status, result["rules"], result["passed"]) == (0, ["ub-overflow/our-checker"], 3)
    log.write_text("checker: needs 200 KiB\n  in UB, which has 192 KiB\n  at add.cpp:7\n")
    found = run(SIGNATURE, "diagnose", log)[1]["findings"][0]
    assert (found["cause"], found["message"]) == ("ub-overflow", "Needs 204800 B of 196608 B. Where: add.cpp:7.")


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ('"ub-overflow"', '"no-such"', "cause"),
        ('= "ours"', '= "x"', "record"),
        ("below", "under", "under"),
        ("has (", "((", "facts"),
    ],
)
def test_a_broken_signature_is_reported_by_its_key(run, old, new, key):
    status, result, _ = run(SIGNATURE.replace(old, new), "rules")
    assert (status, result["findings"][0]["facts"]["key"]) == (1, key)


def test_a_rule_files_suffix_may_be_in_capitals(run, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "MORE.TOML").write_text(f"format = 1\n{GOOD}")
    assert run("", "rules")[1]["rules"] == ["scheduler-evicted"]
