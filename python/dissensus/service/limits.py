"""How much a client may ask for. Each is well above what real agents bring."""

MIB = 1 << 20

# A turn or a protocol's step is decoded beside other requests, which wait for it.
STEP_BYTES = 4 * MIB
RESULT_NUMBERS = 1 << 24
RECORDS = 200_000
UPLOAD_SECONDS = 120
WORK_SECONDS = 600

# Below both, a request holds the GIL for a millisecond or two, and needs no worker.
SMALL_BYTES, SMALL_NUMBERS = 64 << 10, 16 << 10
