"""How much input may be. Each is well above what real logs hold."""

MIB = 1 << 20

RECORD_BYTES = 256 * MIB
CSV_LINE_BYTES = 32 * MIB  # And a cell, of however many lines.
NESTING = 200
# A session whose turns or spans are separate records. Spans repeat the history, hence the room.
GATHERED_BYTES = 1024 * MIB
# Compressed input may expand to the allowance plus the ratio times its own size.
EXPANSION_ALLOWANCE = 512 * MIB
EXPANSION_RATIO = 500
# A file that begins with this many unreadable records needs flags or is no log.
OPENING_ERRORS = 1000
