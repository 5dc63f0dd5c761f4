"""Care watches' ways into the gateway: their own TCP protocol, and Traccar's forwarding.

    listener, connection ─┐
                          ├─▶ wearers ─▶ the gateway's intake and alarm desk
    traccar ──────────────┘

`devices` says whose an id is, and `exchange` is the round with the database that carries commands down.
"""
