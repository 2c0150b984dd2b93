"""Three role definitions. They say what to examine, never what to conclude."""

from collections.abc import Iterable

from dissensus.errors import InputError
from dissensus.protocols.hardening.dependencies import dependencies
from dissensus.protocols.hardening.records import Role
from dissensus.protocols.names import identity

FINANCE = Role(
    "finance",
    "Work out what the proposal costs, what it returns and when, and what it does to cash. Take "
    "every figure from the evidence. Say how much may be spent, and on what conditions.",
    produces=("budget_envelope", "roi_model"),
)
STRATEGY = Role(
    "strategy",
    "Work out who would buy, why now, how competitors would answer, and what is given up. Plan "
    "within the budget that finance has set, or say why it is wrong.",
    produces=("market_positioning", "go_to_market"),
    consumes=("budget_envelope",),
)
COMPLIANCE = Role(
    "compliance",
    "Find the laws, contracts and policies that the plan touches. List the risks, what would "
    "mitigate each, and which approvals must come before which steps.",
    produces=("risk_register", "mitigations"),
    consumes=("budget_envelope", "go_to_market"),
)
ROLES = (FINANCE, STRATEGY, COMPLIANCE)


def order_roles(roles: Iterable[Role]) -> tuple[Role, ...]:
    """Each role after those whose products it consumes."""
    seated: dict[str, Role] = {}
    for role in roles:
        if (key := identity(role.name)) in seated:
            raise InputError(f"two agents are named {role.name!r}")
        seated[key] = role
    order = dependencies({role.name: (role.produces, role.consumes) for role in seated.values()})
    return tuple(seated[identity(name)] for name in order)
