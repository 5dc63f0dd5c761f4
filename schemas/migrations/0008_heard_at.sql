-- What tells a watch with a wrong clock from a silent one. Both are null until the next upload.
ALTER TABLE resident_states
    ADD heard_at  timestamptz, -- when the last upload was received, whether or not its scans could be used
    ADD behind_ms bigint; -- from the newest scan's time to its receipt; never negative
