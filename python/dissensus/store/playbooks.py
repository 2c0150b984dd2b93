"""A playbook that lives in the ledger."""

from dissensus.protocols.hardening.fields import check_text
from dissensus.protocols.hardening.playbooks import Bullet, Delta, Playbook, Revision
from dissensus.store.journal import Journal
from dissensus.store.ledger import Ledger
from dissensus.text.encoders import Encoder


class StoredPlaybook(Playbook):
    """One agent's playbook, the same in every process that opens the ledger."""

    def __init__(self, ledger: Ledger, agent: str, encoder: Encoder | None = None) -> None:
        check_text("agent", agent, required=True)
        super().__init__(encoder)
        self._ledger, self._subject = ledger, f"playbook:{agent}"
        self._journal = Journal(
            ledger, "playbook.revised", self._subject, Revision, self._take, self._clear
        )

    @property
    def bullets(self) -> tuple[Bullet, ...]:
        with self._journal.reading():
            return super().bullets

    def apply(self, *deltas: Delta, key: str | None = None) -> None:
        """Of the calls with one `key`, only the first counts, so a retry is safe."""
        # The length keeps one agent's keys from running into another's.
        full_key = None if key is None else f"{self._subject}:{key}:{len(self._subject)}"
        with self._journal.writing():
            if deltas and not (full_key and self._ledger.find(full_key)):
                self._journal.append(self._revise(deltas), full_key)
