"""`tiling-tui probe` and `tiling-tui completion`."""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.probe import samples
from tests.probe.stand_ins import Host, prints
from tiling_tui.chips.table import all_chips
from tiling_tui.cli.main import main
from tiling_tui.core.catalogue import UNKNOWN_FIGURE


def test_json_of_this_host_loads_again(tmp_path, monkeypatch, capsys):
    Host(tmp_path).npu_smi({"info": prints(samples.a2_info("910B3"))})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    assert main(["probe", "--json"]) == 0
    printed = capsys.readouterr().out
    assert json.loads(printed).keys() >= {"arch", "glibc", "soc", "soc_source", "devices", "hardware", "findings"}
    (tmp_path / "host.json").write_text(printed, encoding="utf-16")
    assert main(["probe", str(tmp_path / "host.json")]) == 0
    assert "Ascend910B3, Atlas A2, from npu-smi" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("language", "words"), [("en", "built-in table, less 256 B"), ("zh", "内置表，已减去预留的 256 B")]
)
def test_text_shows_where_each_figure_came_from(tmp_path, capsys, language, words):
    (tmp_path / "npu-smi.txt").write_text(samples.a2_info("910B3", "910B3\x1b]0;x\x07"))
    assert main(["probe", str(tmp_path / "npu-smi.txt"), "--lang", language]) == 0
    printed = capsys.readouterr().out
    assert words in printed
    assert "\x1b" not in printed and UNKNOWN_FIGURE not in printed


def test_unusable_input_still_prints_json(tmp_path, capsys):
    assert main(["probe", "--json", str(tmp_path / "absent")]) == 2
    assert json.loads(capsys.readouterr().out)["status"] == "error"


def test_the_fixes_for_a_loaded_host_work_on_a_machine_with_no_npu(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my host.txt").write_text(samples.a2_info("910B3vir05_1c_16g", "910B4"))
    (tmp_path / "input.json").write_text('{"type": "vector", "total_length": 16384}')
    main(["probe", "my host.txt", "--json"])
    findings = json.loads(capsys.readouterr().out)["findings"]
    solve, choose = (shlex.split(finding["fixes"][0]["commands"][0])[1:] for finding in findings)
    assert (main(solve), json.loads(capsys.readouterr().out)["soc"]) == (0, "Ascend910B3")
    assert (main([*choose, "--json"]), json.loads(capsys.readouterr().out)["soc"]) == (0, "Ascend910B4")


def test_the_verdict_on_a_program_is_not_buried(tmp_path, capsys):
    (tmp_path / "npu-smi.txt").write_text(samples.a2_info("910B3", "910B3"))
    (tmp_path / "tiling_solver").write_text("<html>")
    assert main(["probe", str(tmp_path / "npu-smi.txt"), "--binary", str(tmp_path / "tiling_solver")]) == 1
    printed = capsys.readouterr().out
    assert "not-a-program" in printed and "UB_SIZE" not in printed and "several-devices" not in printed


def test_the_chip_list(capsys):
    assert main(["probe", "--chips"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 1 + len(all_chips())


BASH = (
    'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_tiling_tui; printf "%s\\n" "${COMPREPLY[@]}"'
)
# zsh completes only at a prompt, so one is run on a pseudo-terminal, and what it is about to offer is noted.
ZSH = """print -r 'autoload -U compinit; cp script _tiling-tui; fpath=($PWD $fpath); compinit -u -D
compadd() {
    (( ${@[(I)-[OAD]]} )) || { local -a seen; builtin compadd -O seen "$@"; print -l -- $seen >>offered }
    builtin compadd "$@"
}
offer() { zle complete-word; kill -9 $$ }; zle -N offer; bindkey "^I" offer' >.zshrc
shift; : >offered; zmodload zsh/zpty; zpty shell "ZDOTDIR=. zsh -d -i"; zpty -wn shell "$*"$'\\t'
while zpty -r shell >/dev/null; do :; done; sort -u offered | tr -d '\\\\'"""
FISH = 'source $argv[1]; complete -C (string join -- " " $argv[2..])'
DRIVERS = {"bash": ["-c", BASH, "bash"], "zsh": ["-f", "-c", ZSH, "zsh"], "fish": ["--no-config", "-c", FISH, "--"]}


@pytest.mark.parametrize("shell", DRIVERS)
def test_completion(shell, tmp_path, capsys):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    assert main(["completion", shell, "--lang", "zh"]) == 0
    (tmp_path / "script").write_text(capsys.readouterr().out, encoding="utf-8")
    (tmp_path / "my input.json").touch()

    def offered(line):
        command = [shell, *DRIVERS[shell], "./script", "tiling-tui", *line.split(" ")]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.stderr == ""
        return sorted(entry.partition("\t")[0] for entry in done.stdout.splitlines() if entry)

    assert offered("pro") == ["probe"]
    assert offered("--lang zh probe --bin") == ["--binary"]
    assert offered("solve --emit ") == ["cpp", "project", "pyasc"]
    assert offered("solve --soc Ascend910B4") == ["Ascend910B4", "Ascend910B4-1"]
    assert offered("solve my") == ["my input.json"]
    assert offered("explain l0c-over") == ["l0c-overflow"]
    assert offered("probe --device ") == []
