"""Shell completion scripts, generated from the argument parsers so that they cannot fall behind."""

import argparse
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tiling_tui.chips.table import all_chips
from tiling_tui.cli.main import COMMANDS, PROGRAM, parser_for
from tiling_tui.core.rulebook import rule_book

_PATH_METAVARS = ("FILE", "PATH", "DIR", "OUT", "LOG")


class Values(NamedTuple):
    """What can be offered for an argument."""

    words: tuple[str, ...] = ()
    paths: bool = False


class Option(NamedTuple):
    flags: tuple[str, ...]
    help: str
    values: Values | None
    """None for a switch."""


class Command(NamedTuple):
    name: str
    """Empty for the program itself."""
    help: str
    options: tuple[Option, ...]
    operands: Values


def commands() -> list[Command]:
    return [_command(name) for name in (*COMMANDS, "")]


def _command(name: str) -> Command:
    parser = parser_for(name or None)
    actions = [action for action in parser._actions if action.help != argparse.SUPPRESS]
    options = tuple(
        Option(tuple(action.option_strings), action.help or "", None if action.nargs == 0 else _values(name, action))
        for action in actions
        if action.option_strings
    )
    operands = [_values(name, action) for action in actions if not action.option_strings]
    words = tuple(word for values in operands for word in values.words) if name else COMMANDS
    return Command(name, parser.description or "", options, Values(words, any(values.paths for values in operands)))


def _values(command: str, action: argparse.Action) -> Values:
    if action.choices:
        return Values(tuple(map(str, action.choices)))
    if action.dest == "soc":
        return Values(("auto", *(chip.soc for chip in all_chips())))
    if command == "explain" and not action.option_strings:
        return Values(tuple(sorted(rule_book().causes())))
    return Values(paths=str(action.metavar or action.dest).upper().startswith(_PATH_METAVARS))


def _case_on_command(commands: Sequence[Command], offer: Callable[[Values], str]) -> str:
    """The part that bash and zsh share. It reads $command, $previous and $current."""
    lines = ['    case "$command" in']
    for command in commands:
        lines += [f"    {command.name or '*'})", '        case "$previous:$current" in']
        for option in command.options:
            if option.values is not None:
                lines.append(f"        {'|'.join(f'{flag}:*' for flag in option.flags)}) {offer(option.values)} ;;")
        flags = tuple(flag for option in command.options for flag in option.flags)
        lines += [
            f"        *:-*) {offer(Values(flags))} ;;",
            f"        *) {offer(command.operands)} ;;",
            "        esac ;;",
        ]
    return "\n".join([*lines, "    esac"])


def bash_script(commands: Sequence[Command]) -> str:
    def offer(values: Values) -> str:
        return f"offered={shlex.quote(' '.join(values.words))} paths={'yes' if values.paths else ''}"

    return f"""\
_tiling_tui() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} command= word offered= paths=
    # bash splits --option=value into three words.
    [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
    [[ $current == = ]] && current=
    for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
        case "$word" in {"|".join(COMMANDS)}) command=$word; break ;; esac
    done
{_case_on_command(commands, offer)}
    COMPREPLY=($(compgen -W "$offered" -- "$current"))
    if [[ $paths ]]; then
        compopt -o filenames 2>/dev/null
        while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
    fi
}}
complete -F _tiling_tui {PROGRAM}"""


def zsh_script(commands: Sequence[Command]) -> str:
    def offer(values: Values) -> str:
        steps = [f"compadd -- {shlex.join(values.words)}"] * bool(values.words) + ["_files"] * values.paths
        return "; ".join(steps) or ":"

    return f"""\
#compdef {PROGRAM}
_tiling_tui() {{
    local current=$words[CURRENT] previous=$words[CURRENT-1] command= word
    if [[ $current == --*=* ]]; then
        previous=${{current%%=*}}
        compset -P 1 '*='
    fi
    for word in $words[2,CURRENT-1]; do
        case "$word" in {"|".join(COMMANDS)}) command=$word; break ;; esac
    done
{_case_on_command(commands, offer)}
    (( compstate[nmatches] ))
}}
# The file works both on $fpath and when it is sourced.
if [[ $funcstack[1] == _{PROGRAM} ]]; then _tiling_tui; else compdef _tiling_tui {PROGRAM}; fi"""


def fish_script(commands: Sequence[Command]) -> str:
    return "\n".join([f"complete -c {PROGRAM} -f", *(line for each in commands for line in _fish_lines(each))])


def _fish_lines(command: Command) -> Iterator[str]:
    before_command = f"complete -c {PROGRAM} -n 'not __fish_seen_subcommand_from {' '.join(COMMANDS)}'"
    start = f"complete -c {PROGRAM} -n '__fish_seen_subcommand_from {command.name}'" if command.name else before_command
    if command.name:
        yield f"{before_command} -a {command.name} -d {_fish_quote(command.help)}"
        if command.operands.words:
            yield f"{start} -a {_fish_quote(' '.join(command.operands.words))}"
    if command.operands.paths:
        yield f"{start} -F"
    for option in command.options:
        parts = [f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}" for flag in option.flags]
        if option.values is not None:
            parts.append("-r -F" if option.values.paths else f"-x -a {_fish_quote(' '.join(option.values.words))}")
        yield f"{start} {' '.join(parts)} -d {_fish_quote(option.help)}"


def _fish_quote(content: str) -> str:
    return "'" + content.replace("\\", "\\\\").replace("'", "\\'") + "'"


SCRIPTS = {"bash": bash_script, "zsh": zsh_script, "fish": fish_script}
