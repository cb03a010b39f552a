"""`/advise back`, or `/advise warm`: asks when the user will be back, shows the plan's total, and starts it."""

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.keep_warm import back_at, return_time, stored_run
from advisor.plugin_link.protocol import NO, Menu, MenuOption, PluginResponse


def respond(advice: Advice, arguments: list[str], setup: Setup) -> PluginResponse:
    """Raises AdvisorError or OSError."""
    now = advice.inputs.now
    match arguments:
        case ["stop"]:
            return PluginResponse(text=back_at.cancel(advice.session.id, now))
        case []:
            return PluginResponse(menu=_first_menu(advice))
        case ["yes", "this" | "all" as scope, until, ways, cents] if until.isdecimal() and cents.isdecimal():
            advices = back_at.live_sessions(advice, setup) if scope == "all" else [advice]
            absence = back_at.plan_for(advices, int(until), setup)
            if absence.differs_from(ways, int(cents) / 100):
                return PluginResponse(text="The plan has changed.", menu=_plans_menu(advice, int(until), setup))
            started = back_at.start(absence, setup, now)
            return PluginResponse(text=f"{started} /advise back stop cancels the plan of this session.")
    return PluginResponse(menu=_plans_menu(advice, return_time.parse(" ".join(arguments), now), setup))


def _first_menu(advice: Advice) -> Menu:
    run = stored_run.load(advice.session.id)
    if run and run.is_planned:
        text = f"There is a plan until {words.clock(run.until or run.began)}. Stop it? You can also type another time."
        return Menu(text, [MenuOption("Stop", "back stop"), NO], typed_prefix="back ")
    options = [MenuOption(f"In {length}", f"back {length}") for length in return_time.usual_lengths(advice)]
    return Menu("When will you be back? You can also type a time, such as 14:00.", [*options, NO], typed_prefix="back ")


def _plans_menu(advice: Advice, until: float, setup: Setup) -> Menu:
    absence = back_at.plan_for([advice], until, setup)
    lines = absence.lines
    options = [_option("This session", "this", absence)]
    advices = back_at.live_sessions(advice, setup)
    if len(advices) > 1:
        everywhere = back_at.plan_for(advices, until, setup)
        lines = [*lines, f"\nFor all {len(advices)} live sessions:", *everywhere.lines[1:]]
        options.append(_option(f"All {len(advices)} sessions", "all", everywhere))
    return Menu("\n".join([*lines, "Use this plan?"]), [*options, NO])


def _option(label: str, scope: str, absence: back_at.Absence) -> MenuOption:
    cents = round(100 * (absence.usd or 0))
    return MenuOption(
        f"{label}: {words.usd(absence.usd)}", f"back yes {scope} {int(absence.until)} {absence.ways} {cents}"
    )
