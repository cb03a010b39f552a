"""Writes folders for fresh readers to judge, and the key beside them. docs/benchmarks.md gives the method.

briefs   two unlabelled briefs, then what really happened next
lines    a /compact line, the turns before it, and what happened next
resets   a reset that led, what it would have kept, and the next three prompts
detours  each session in short, to mark its real dead ends in
whole    prints only how often the latest words are whole, and how well the brief's size is foretold
"""

import argparse
import os
import random
import shlex
import subprocess
import tempfile
from pathlib import Path

from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.rewind import REWIND
from scripts import corpus
from scripts.reading import detours
from scripts.reading.moments import Moment, in_half, moments_in, spread
from scripts.reading.sheet import Sheet, write_sheets

_LARGE = 100_000
_LONG = 150_000


def _kind(moment: Moment) -> str:
    inputs = moment.advice.inputs
    if moment.is_compaction:
        return "compaction"
    if inputs.cache.lost_history and inputs.context >= _LARGE // 2:
        return "cold return"
    if inputs.context >= _LONG:
        return "long session"
    return ""


def _rival_brief(moment: Moment, command: str | None) -> tuple[str, str]:
    """Returns the author and the text of the brief that ours is compared with."""
    if moment.summary or not command:
        return "summary", moment.summary
    with tempfile.TemporaryDirectory() as home:
        cut = Path(home, moment.path.name)
        cut.write_bytes(moment.path.read_bytes()[: moment.offset])
        scratch = {"HOME": home, "CLAUDE_CONFIG_DIR": home, "PATH": os.defpath}
        done = subprocess.run([*shlex.split(command), cut], env=scratch, capture_output=True, text=True, check=True)
        return "rival", done.stdout


def _brief_sheet(moment: Moment, command: str | None) -> Sheet:
    briefs = [("ours", moment.advice.brief.text), _rival_brief(moment, command)]
    briefs = [(author, text) for author, text in briefs if text]
    random.Random(moment.at).shuffle(briefs)
    sheet = Sheet(files={}, key={"kind": _kind(moment)})
    for letter, (author, text) in zip("AB", briefs, strict=False):
        sheet.files[f"{letter}.md"] = text
        sheet.key[letter] = author
    return sheet


def _line_sheet(moment: Moment) -> Sheet:
    line = moment.advice.prices[COMPACT].command or ""
    return Sheet(files={"before.md": moment.before, "line.md": line}, key={"kind": _kind(moment)})


def _reset_sheet(moment: Moment) -> Sheet:
    advice = moment.advice
    chosen = advice.recommendation
    said = f"{chosen.move.name.upper()}: {chosen.reason}\nIt loses: {advice.loses(chosen.move)}\n{chosen.command}\n"
    if chosen.move is REWIND and advice.target:
        said += f"Back to before: {advice.target.prompt}\nFiles edited since: {', '.join(advice.target.edited)}\n"
    files = {"advice.md": said}
    if chosen.move is HANDOFF:
        files["brief.md"] = advice.brief.text
    else:
        files["before.md"] = moment.before
    return Sheet(files, key={"move": chosen.move.name})


def _print_wholeness(moments: list[Moment]) -> None:
    large = [each for each in moments if each.advice.inputs.context > _LARGE]
    uncut = sum(each.advice.brief.is_whole for each in large)
    whole = 0
    errors = []
    for moment in large:
        text = moment.advice.brief.text
        if all(said in text for said in (*moment.prompts, moment.reply)):
            whole += 1
        errors.append(abs(moment.advice.brief.size / len(text.encode()) - 1))
    rows = {
        "Briefs past 100k of context": f"{len(large):,}",
        "The last ten prompts and the last reply are whole": corpus.percent(whole, len(large), 1),
        "Nothing at all is cut": corpus.percent(uncut, len(large)),
        "Largest error in the size that was priced": f"{max(errors, default=0):.1%}",
    }
    corpus.print_table(("Measure", "Result"), rows.items())


def _sheets_of(moments: list[Moment], arguments: argparse.Namespace) -> list[Sheet]:
    if arguments.what == "resets":
        at_prompts = [each for each in moments if not each.is_compaction]
        resets = [each for each in at_prompts if each.advice.recommendation.move is not CONTINUE]
        chosen = spread(resets, arguments.count, lambda each: each.advice.recommendation.move.name, arguments.seed)
    else:
        candidates = [each for each in moments if _kind(each) and each.after]
        chosen = spread(candidates, arguments.count, _kind, arguments.seed)

    sheets = []
    for moment in chosen:
        if arguments.what == "resets":
            sheet = _reset_sheet(moment)
        elif arguments.what == "briefs":
            sheet = _brief_sheet(moment, arguments.rival)
        else:
            sheet = _line_sheet(moment)
        sheet.files["next.md"] = "\n".join(moment.after)
        sheet.key.update(project=moment.project, session=moment.path.stem, at=str(moment.at))
        sheets.append(sheet)
    return sheets


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("what", choices=("briefs", "lines", "resets", "detours", "whole"))
    parser.add_argument("--into", type=Path, default=Path("reading"), metavar="FOLDER")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--half", type=int, choices=(0, 1), help="only that half of the sessions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rival", metavar="COMMAND", help="given a transcript, prints the brief to set against ours")
    arguments = parser.parse_args()
    paths = [path for path in corpus.sessions(arguments.folder) if in_half(path, arguments.half)]
    if arguments.what == "detours":
        sheets = [detours.sheet(path) for path in paths]
        write_sheets([sheet for sheet in sheets if sheet], arguments.into)
        return
    moments = [each for path in paths for each in moments_in(path)]
    if arguments.what == "whole":
        _print_wholeness(moments)
    else:
        write_sheets(_sheets_of(moments, arguments), arguments.into)


if __name__ == "__main__":
    main()
