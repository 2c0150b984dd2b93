"""The nine roles, and every sentence that the protocol says to an agent."""

from dissensus.protocols.resonance.messages import Role

CAPABILITIES: dict[Role, str] = {
    "crystallizer": "You are the Crystallizer: you find the shortest formal version of an idea.",
    "physicist": "You are the Physicist: you think in flows, attractors and scaling.",
    "naturalist": "You are the Naturalist: you challenge whichever idea dominates, and you salvage "
    "a piece of each one that dies.",
    "engineer": "You are the Engineer: you ask for the algorithm, the cost and the smallest build.",
    "falsifier": "You are the Falsifier: you attack the assumption that an idea most depends on.",
    "seed_dreamer": "",  # A catalyst for three rounds, and then an agent like any other.
    "historian": "You are the Historian: you see where another field has solved this problem, and "
    "you recall prior art, failed experiments and discarded theories.",
}
AGENTS = tuple(CAPABILITIES)
# The last two generate no ideas, so the library plays them.
ROLES = (*AGENTS, "cartographer", "claustrum")

DEMONSTRATION_ROUNDS = 3
DEMONSTRATE = (
    "You are the Seed Dreamer. Ask a naive question that draws an analogy from a distant field."
)
INDEPENDENCE = "Respond freely, and give at least one idea that builds on nobody else's."
DREAMER_MODE = "If something here reminds you of another field, you may ask a question about it."
ENGAGE = "Engage with each open question in at least two sentences."
SALVAGE = "Salvage one living element from each dead idea."
TEST_PAIRS = "Rule on each due pair if you can test its assumption. An untested one is retired."
BIFURCATE = (
    "If the Falsifier and another agent cannot be reconciled, name the assumption they differ on."
)
ALONE = "Work on your own."
COUNTER_EXAMPLE = "Give a case from history in which a consensus on a problem like this was broken."
MAP_THREADS = (
    "Label each thread, point out structure that threads share, and flag those that nobody has "
    "connected. Document the divergence; do not correct it."
)
ROOT_NOTE = "You may return to the problem as first stated, and name the most promising thread."

STAGES = {
    "cards": "Write an Idea Card for any idea that should enter the tournament: its mechanism, "
    "basis, cost, falsifier, first experiment and lineage.",
    "seed": "Your idea scored highest. Propose a framing for the tournament.",
    "build": "Respond, extend and combine. Then say which idea of each match you really prefer.",
    "attack": "Challenge the ideas that are left.",
    "distill": "Propose a minimal formal statement of the leading idea.",
    "vote": "Vote on the leading idea: accept, modify or reject.",
    "salvage": SALVAGE,
}
ARGUE = "Argue for idea {} and against idea {}."
DREAMER_ATTACK = "Attack from the angle of the field that you asked about."
META_FALSIFY = (
    "You are the Meta-Claustrum's Falsifier. Each route would show one group's idea to another. "
    "Veto any that would make the groups more alike, and say why the rest may pass."
)

# Enough for three groups to have a different one each.
LENSES = (
    "Invert it: how would you make the problem worse?",
    "Suppose that it were a thousand times larger.",
    "Suppose that it were a thousand times smaller.",
    "Solve it with no money.",
    "Solve it by taking something away.",
    "Take the side of whoever gains if it stays unsolved.",
    "Suppose that it must work for a century without upkeep.",
    "Solve it by tomorrow morning.",
    "Use only what existed two hundred years ago.",
    "Treat it as a matter of who knows what, and when.",
    "Treat it as a matter of incentives.",
    "Start from the solved state and work backwards.",
    "Drop the constraint that everyone takes for granted.",
    "Take the view of the person whom it hurts most.",
    "Suppose that nothing may be coordinated centrally.",
    "Look for the place where it has never arisen, and ask why.",
    "Let it happen, and make it harmless.",
    "Change the order in which things are done.",
    "Suppose that half of the parts fail at random.",
    "Find a use for what is now thrown away.",
    "Suppose that you may measure only one thing.",
)
SEEDS = (
    "A slime mould finds the shortest way through a maze without a brain.",
    "Jazz players trade four bars each and never stop the tune.",
    "Some pine cones open only in a fire.",
    "Pacific navigators read islands from the swell, long before they see them.",
    "A sourdough starter outlives every cell in it.",
    "A suspension bridge stands because it is allowed to sway.",
    "Mended pottery can be prized for its seams.",
)
