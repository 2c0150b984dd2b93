"""A playbook that lives in the ledger."""

from dissensus.protocols.hardening.fields import check_text
from dissensus.protocols.hardening.playbooks import Bullet, Delta, Playbook, Revision
from dissensus.store.folds import Fold
from dissensus.store.ledger import Entry, Ledger
from dissensus.text.encoders import Encoder

VERSION = 1
_EVENT = "playbook.revised"


class StoredPlaybook(Playbook):
    """One agent's playbook, the same in every process that opens the ledger."""

    def __init__(self, ledger: Ledger, agent: str, encoder: Encoder | None = None) -> None:
        check_text("agent", agent, required=True)
        super().__init__(encoder)
        self._ledger, self._subject = ledger, f"playbook:{agent}"
        self._fold = Fold(ledger, _EVENT, self._apply_entry, self._clear, subject=self._subject)

    @property
    def bullets(self) -> tuple[Bullet, ...]:
        with self._fold.reading():
            return super().bullets

    def apply(self, *deltas: Delta, key: str | None = None) -> None:
        """Of the calls with one `key`, only the first counts, so a retry is safe."""
        # The length keeps one agent's keys from running into another's.
        full_key = None if key is None else f"{self._subject}:{key}:{len(self._subject)}"
        with self._fold.writing():
            if deltas and not (full_key and self._ledger.find(full_key)):
                data = {"version": VERSION, "change": self._revise(deltas)}
                self._fold.append(_EVENT, self._subject, data, full_key)

    def _apply_entry(self, entry: Entry) -> None:
        self._take(entry.read(Revision, VERSION, "change"))
