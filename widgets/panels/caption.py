"""The panel that labels the demo and tells its story. A real session has no caption, so the panel is hidden."""

from textual.app import ComposeResult

from advisor.widgets.panels.base import STRONG, GrowingPanel, Words


class CaptionPanel(GrowingPanel):
    def compose(self) -> ComposeResult:
        self._text = Words()
        yield self._text

    def redraw(self) -> None:
        caption = self.state.caption
        self.display = caption is not None
        if caption is None:
            return
        label = f" DEMO {caption.number}/{caption.of} "
        parts: list[str | tuple[str, str]] = [(label, "bold reverse $text-accent"), (f" {caption.title}", STRONG)]
        for line in caption.lines:
            parts += ["\n", (line.lead, "bold $text-accent"), line.text]
        self._text.say(*parts)
