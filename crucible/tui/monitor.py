"""The monitor's screens and keys."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import Screen
from textual.widgets import DataTable, Footer, Static, TabbedContent, TabPane

from crucible.errors import CrucibleError
from crucible.store import Store
from crucible.store.studies import Study
from crucible.studies import steering
from crucible.tui.source import Source

_REFRESH_SECONDS = 1.0
_TABS = ("experiments", "jobs", "timeline", "log")


class Detail(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "app.pop_screen", "Back")]

    def __init__(self, study_id: int) -> None:
        super().__init__()
        self.study_id = study_id

    def compose(self) -> ComposeResult:
        yield VerticalScroll(Static(id="page"))
        yield Footer()


class Monitor(App[None]):
    """Text goes in as rich Text, which is never read as markup."""

    ENABLE_COMMAND_PALETTE = False
    CSS = """
        #summary { padding: 0 1; background: $panel; }
        TabbedContent, DataTable, VerticalScroll { height: 1fr; }
        VerticalScroll { padding: 0 1; }
        .hint { padding: 0 1; color: $text-muted; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(n), f"show('{tab}')", tab.title(), show=False) for n, tab in enumerate(_TABS, 1)),
        ("p", "pause", "Pause"),
        ("r", "resume", "Resume"),
        ("q", "quit", "Quit (the daemon goes on)"),
    ]

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def compose(self) -> ComposeResult:
        yield Static(id="summary")
        with TabbedContent():
            for n, tab in enumerate(_TABS, 1):
                with TabPane(f"{n} {tab.title()}", id=tab):
                    if tab in ("experiments", "jobs"):
                        yield DataTable[Text](cursor_type="row", id=f"{tab}-body")
                        yield Static(classes="hint", id=f"{tab}-hint")
                    else:
                        yield VerticalScroll(Static(id=f"{tab}-text"), id=f"{tab}-body")
        yield Footer()

    def on_mount(self) -> None:
        self.set_interval(_REFRESH_SECONDS, self.update)

    def on_tabbed_content_tab_activated(self) -> None:
        self.query_one(f"#{self._tab}-body").focus()
        self.update()

    async def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        await self.push_screen(Detail(int(event.row_key.value or 0)))
        self.update()

    def action_show(self, tab: str) -> None:
        self.set_focus(None)
        self.query_one(TabbedContent).active = tab

    def action_pause(self) -> None:
        self._steer(steering.pause)

    def action_resume(self) -> None:
        self._steer(steering.resume)

    def update(self) -> None:
        source, tab = self._source, self._tab
        if isinstance(self.screen, Detail):
            self.screen.query_one("#page", Static).update(Text(source.page(self.screen.study_id)))
            return
        self.query_one("#summary", Static).update(Text(source.summary()))
        if tab in ("timeline", "log"):
            self.query_one(f"#{tab}-text", Static).update(
                Text(source.timeline() if tab == "timeline" else source.log())
            )
            return
        table, hint = source.experiments() if tab == "experiments" else source.jobs()
        self.query_one(f"#{tab}-hint", Static).update(Text(hint))
        grid, chosen = self._grid, self._chosen()
        across, down = grid.scroll_x, grid.scroll_y
        grid.clear(columns=True).add_columns(*table.header)
        for row in table.body:
            grid.add_row(*map(Text, row), key=row[0])
        grid.move_cursor(row=next((n for n, row in enumerate(table.body) if row[0] == str(chosen)), 0), scroll=False)
        grid.scroll_to(across, down, animate=False)

    @property
    def _tab(self) -> str:
        return self.query_one(TabbedContent).active

    @property
    def _grid(self) -> DataTable[Text]:
        return self.query_one(f"#{self._tab}-body", DataTable)

    def _chosen(self) -> int | None:
        if isinstance(self.screen, Detail):
            return self.screen.study_id
        if self._tab in ("timeline", "log") or not self._grid.row_count:
            return None
        return int(self._grid.get_row_at(self._grid.cursor_row)[0].plain)

    def _steer(self, action: Callable[[Store, Study], Study]) -> None:
        if (chosen := self._chosen()) is None:
            return self.notify("Choose an experiment or a job first.")
        try:
            action(self._source.store, steering.find_study(self._source.store, str(chosen)))
        except CrucibleError as error:
            self.notify(str(error), severity="warning", markup=False)
        return self.update()
