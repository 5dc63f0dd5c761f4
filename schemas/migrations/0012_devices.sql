-- A watch sends scans and signs of life. `newest_at` is now the time of the newest that vouched for the
-- resident, which a stuck radio's scans do not.
ALTER TABLE resident_states
    ADD located_at     timestamptz, -- of the newest scan that showed a place
    ADD stepped_at     timestamptz, -- when the watch's count of steps last rose
    ADD stuck_since    timestamptz, -- from then on, every scan has been empty or a copy of the one before
    ADD last_entry_at  timestamptz, -- of the newest entry, whatever it showed; none after it can be a repeat
    ADD evidence_state bytea NOT NULL DEFAULT '';
UPDATE resident_states SET located_at = newest_at, last_entry_at = newest_at;
