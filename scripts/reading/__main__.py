"""Writes folders for fresh readers to judge, and the key beside them. docs/benchmarks.md gives the method.

briefs   two unlabelled briefs, then what really happened next
lines    a /compact line, the turns before it, and what happened next
resets   a reset that led, what it would have kept, and the next three prompts
detours  each session in short, to mark its real dead ends in
whole    prints only how often the latest words are whole, and how well the brief's size is foretold
"""

import json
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

_LARGE, _LONG = 100_000, 150_000

Sheet = tuple[dict[str, str], dict[str, str]]  # files by name, and their entry in the key


def _kind(moment: Moment) -> str:
    inputs = moment.advice.inputs
    if moment.is_compaction:
        return "compaction"
    if inputs.cache.lost_history and inputs.context >= _LARGE // 2:
        return "cold return"
    return "long session" if inputs.context >= _LONG else ""


def _rival_brief(moment: Moment, command: str | None) -> tuple[str, str]:
    if moment.summary or not command:
        return "summary", moment.summary
    with tempfile.TemporaryDirectory() as home:
        cut = Path(home, moment.path.name)
        cut.write_bytes(moment.path.read_bytes()[: moment.offset])
        scratch = {"HOME": home, "CLAUDE_CONFIG_DIR": home, "PATH": os.defpath}
        done = subprocess.run([*shlex.split(command), cut], env=scratch, capture_output=True, text=True, check=True)
        return "rival", done.stdout


def _brief_sheet(moment: Moment, command: str | None) -> Sheet:
    briefs = [each for each in (("ours", moment.advice.brief.text), _rival_brief(moment, command)) if each[1]]
    random.Random(moment.at).shuffle(briefs)
    lettered = dict(zip("AB", briefs, strict=False))
    files = {f"{letter}.md": text for letter, (_, text) in lettered.items()}
    return files, {"kind": _kind(moment)} | {letter: author for letter, (author, _) in lettered.items()}


def _line_sheet(moment: Moment) -> Sheet:
    return {"before.md": moment.before, "line.md": moment.advice.prices[COMPACT].command or ""}, {"kind": _kind(moment)}


def _reset_sheet(moment: Moment) -> Sheet:
    advice, chosen = moment.advice, moment.advice.recommendation
    said = f"{chosen.move.name.upper()}: {chosen.reason}\nIt loses: {advice.loses(chosen.move)}\n{chosen.command}\n"
    if chosen.move is REWIND and advice.target:
        said += f"Back to before: {advice.target.prompt}\nFiles edited since: {', '.join(advice.target.edited)}\n"
    kept = {"brief.md": advice.brief.text} if chosen.move is HANDOFF else {"before.md": moment.before}
    return kept | {"advice.md": said}, {"move": chosen.move.name}


def _print_wholeness(moments: list[Moment]) -> None:
    large = [(each, each.advice.brief.text) for each in moments if each.advice.inputs.context > _LARGE]
    whole = sum(all(said in text for said in (*each.prompts, each.reply)) for each, text in large)
    errors = [abs(each.advice.brief.size / len(text.encode()) - 1) for each, text in large]
    rows = {
        "Briefs past 100k of context": f"{len(large):,}",
        "The last ten prompts and the last reply are whole": corpus.percent(whole, len(large), 1),
        "Nothing at all is cut": corpus.percent(sum(each.advice.brief.is_whole for each, _ in large), len(large)),
        "Largest error in the size that was priced": f"{max(errors, default=0):.1%}",
    }
    corpus.print_table(("Measure", "Result"), rows.items())


def _write(sheets: list[Sheet], into: Path) -> None:
    for number, (files, _) in enumerate(sheets, 1):
        (into / f"{number:02}").mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (into / f"{number:02}" / name).write_text(text, encoding="utf-8")
    key = {f"{number:02}": facts for number, (_, facts) in enumerate(sheets, 1)}
    into.with_name(f"{into.name}-key.json").write_text(json.dumps(key, indent=1), encoding="utf-8")
    print(f"{len(key)} folders are in {into}")


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("what", choices=("briefs", "lines", "resets", "detours", "whole"))
    parser.add_argument("--into", type=Path, default=Path("reading"), metavar="FOLDER")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--half", type=int, choices=(0, 1), help="only that half of the sessions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rival", metavar="COMMAND", help="given a transcript, prints the brief to set against ours")
    given = parser.parse_args()
    paths = [path for path in corpus.sessions(given.folder) if in_half(path, given.half)]
    if given.what == "detours":
        _write(list(filter(None, map(detours.sheet, paths))), given.into)
        return
    moments = [each for path in paths for each in moments_in(path)]
    if given.what == "whole":
        _print_wholeness(moments)
        return
    if given.what == "resets":
        led = (each for each in moments if not each.is_compaction and each.advice.recommendation.move is not CONTINUE)
        chosen = spread(led, given.count, lambda each: each.advice.recommendation.move.name, given.seed)
        sheets = [_reset_sheet(each) for each in chosen]
    else:
        chosen = spread((each for each in moments if _kind(each) and each.after), given.count, _kind, given.seed)
        sheets = [_brief_sheet(each, given.rival) if given.what == "briefs" else _line_sheet(each) for each in chosen]
    for moment, (files, facts) in zip(chosen, sheets, strict=True):
        files["next.md"] = "\n".join(moment.after)
        facts |= {"project": moment.project, "session": moment.path.stem, "at": str(moment.at)}
    _write(sheets, given.into)


if __name__ == "__main__":
    main()
