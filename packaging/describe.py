"""Writes the manual page and the shells' completions, from what the program's help says.

Usage: describe.py PROGRAM FOLDER

The help is made from the program's own tables of commands and options, so these cannot fall behind.
"""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

_TEMPLATES = Path(__file__).parent / "templates"
_COMMON_OPTIONS = "\nOptions of every command:"
_ROW = re.compile(r"  (?P<term>\S.*?)(?: {2,}(?P<meaning>\S.*))?")
_COLUMNS = re.compile(r"^.*[Cc]olumns.*:\n((?:  .*\n)+)", re.MULTILINE)

# What may be typed, and what it means.
Words = dict[str, str]


@dataclass
class Command:
    path: str  # Such as "warren ctl status".
    help: str
    options: Words
    words: Words
    children: list["Command"]

    def family(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.family()


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def rows_of(text: str) -> Iterator[tuple[str, str]]:
    """The rows of a help's tables. A meaning may stand, or go on, below its term."""
    for line in re.sub(r"\n {7,}", "  ", text).splitlines():
        if row := _ROW.fullmatch(line):
            yield row["term"], row["meaning"] or ""


def read_command(program: str, path: list[str], inherited_options: Words) -> Command:
    text = output_of(program, *path, "--help")
    if inherited_options:
        text = text.partition(_COMMON_OPTIONS)[0]
    options, words = {}, {}
    for term, meaning in rows_of(_COLUMNS.sub("", text)):
        if term.startswith("-"):
            options.update(dict.fromkeys(re.findall(r"(?:^|, ?)(-[-\w]+)", term), meaning))
        elif path in ([], ["ctl"]):
            name, _, rest = term.partition(" ")
            words[name] = meaning or rest
    children = [read_command(program, [*path, name], options) for name in words]
    words.update(dict.fromkeys(" ".join(_COLUMNS.findall(text)).split(), "Column"))
    return Command(" ".join(["warren", *path]), text, options, words, children)


def roff(text: str) -> str:
    return r"\&" + text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")


def manual_section(command: Command) -> Iterator[str]:
    depth = command.path.count(" ")
    yield f".SH {command.path.upper()}" if depth == 1 else f".SS {command.path.split()[-1]}"
    text = _COLUMNS.sub(lambda found: " ".join(found[0].split()) + "\n\n", command.help)
    for line in re.sub(r"\n {7,}", "  ", text).splitlines():
        row = _ROW.fullmatch(line)
        if row and row["term"].split()[0] in command.words:
            continue  # It has a section of its own.
        if row:
            yield from (".TP", rf"\fB{roff(row['term'])}\fR", roff(row["meaning"] or ""))
        elif not line or line.startswith("Usage:"):
            yield from (".PP", roff(line)) if line else (".PP",)
        elif not (command.children and line.endswith(":") and not line.startswith("Options")):
            yield roff(line)


def manual(root: Command) -> dict[str, str]:
    summary = [f".TP\n.B {name}\n{roff(meaning)}" for name, meaning in root.words.items()]
    lines = [line for command in list(root.family())[1:] for line in manual_section(command)]
    sections = re.sub(r"(\.PP\n)+(?=\.(?:PP|TP|S[HS]))", "", "\n".join(lines) + "\n.SH")
    sections = re.sub(r"(\.S[HS] .*\n)\.PP\n", r"\1", sections).removesuffix("\n.SH")
    return {"summary": "\n".join(summary), "sections": sections}


def bash_case(command: Command) -> str:
    options, words = (" ".join(each) for each in (command.options, command.words))
    return f"    '{command.path}') options+=' {options}' words='{words}' ;;"


def zsh_case(command: Command) -> str:
    options, words = (
        shlex.join(f"{word}:{meaning}" for word, meaning in each.items())
        for each in (command.options, command.words)
    )
    return f"    '{command.path}') options_here+=({options}); words_here=({words}) ;;"


def fish_case(command: Command) -> str:
    options, words = (
        shlex.join(f"{word}\t{meaning}".replace("\\", "") for word, meaning in each.items())
        for each in (command.options, command.words)
    )
    return f"    case '{command.path}'; set -a options {options}; set words {words}"


class Blanks(Template):
    delimiter = "@@"


def main(program: str, folder: str) -> None:
    root = read_command(program, [], {})
    version = output_of(program, "--version").split()[-1]
    files = {"warren.1": {"version": version, **manual(root)}}
    for name, case in {"warren": bash_case, "_warren": zsh_case, "warren.fish": fish_case}.items():
        files[name] = {"cases": "\n".join(map(case, root.family()))}
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, blanks in files.items():
        template = Blanks((_TEMPLATES / f"{name}.in").read_text())
        Path(folder, name).write_text(template.substitute(blanks))


if __name__ == "__main__":
    main(*sys.argv[1:])
