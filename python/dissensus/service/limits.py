"""How much a client may ask for. Each is well above what real agents bring."""

MIB = 1 << 20

# A turn or a protocol's step is decoded beside other requests, which wait for it.
STEP_BYTES = 4 * MIB
RESULT_NUMBERS = 1 << 22  # As JSON, about the size of the largest body.
RECORDS = 200_000
UPLOAD_SECONDS = 120
WORK_SECONDS = 600

# Below these, a request takes a few milliseconds, and needs no worker.
SMALL_BYTES = 64 << 10
SMALL_NUMBERS = 16 << 10
SMALL_RECORDS = 128  # Answers or sessions.
