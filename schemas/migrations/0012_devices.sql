-- A watch sends scans and signs of life. `newest_at` is now the time of the newest that vouched for the
-- resident, which a stuck radio's scans do not.
ALTER TABLE resident_states
    ADD located_at     timestamptz, -- of the newest scan that showed a place
    ADD stepped_at     timestamptz, -- when the watch's count of steps last rose
    ADD stuck_since    timestamptz, -- from then on, every scan has been empty or a copy of the one before
    ADD last_entry_at  timestamptz, -- of the newest entry, whatever it showed; none after it can be a repeat
    ADD evidence_state bytea NOT NULL DEFAULT '';
UPDATE resident_states SET located_at = newest_at, last_entry_at = newest_at;

-- How far behind its receipt the last upload was, if all of it came from well before the resident's last entry.
ALTER TABLE resident_states ADD late_by_ms bigint;

-- Both are null until `sent` shows that the watch's clock is wrong.
ALTER TABLE watches
    ADD clock_offsets    bigint[], -- milliseconds added to its times: now, and then under its earlier clocks
    ADD clock_changed_at timestamptz;

-- One watch's time in one room of a survey. `watches.survey_…` repeats the latest guided one, for gateways.
CREATE TABLE survey_runs (
    id          integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    watch_id    integer NOT NULL REFERENCES watches ON DELETE CASCADE,
    home_id     integer NOT NULL,
    room_number smallint NOT NULL,
    start_at    timestamptz NOT NULL,
    end_at      timestamptz NOT NULL,
    named_until timestamptz, -- when the scanner itself last named the room; null in a guided run
    stopped     boolean NOT NULL DEFAULT false, -- by a person
    checked     boolean NOT NULL DEFAULT false, -- it takes no more scans: it was forgotten, or its room retired
    FOREIGN KEY (home_id, room_number) REFERENCES rooms ON DELETE CASCADE
);
CREATE INDEX ON survey_runs (watch_id);
CREATE INDEX ON survey_runs (home_id);
INSERT INTO survey_runs (watch_id, home_id, room_number, start_at, end_at, stopped)
SELECT w.id, r.home_id, number, survey_from, survey_until, true
FROM watches w
JOIN residents r ON r.id = w.resident_id
JOIN rooms ON rooms.home_id = r.home_id AND rooms.name = survey_room;

-- What the gateway could not take from a watch, for its resident's page and `doctor`.
CREATE TABLE watch_refusals (
    watch_id integer NOT NULL REFERENCES watches ON DELETE CASCADE,
    reason   text NOT NULL, -- as in the gateway's metric, or `unreadable` for scans left out of an upload
    detail   text NOT NULL, -- of the last, as the watch was told
    times    bigint NOT NULL,
    first_at timestamptz NOT NULL, -- since the last day without one
    last_at  timestamptz NOT NULL,
    PRIMARY KEY (watch_id, reason)
);

-- Messages that could not be read are tried again, in turn. Two new reasons are put_back and one_time.
ALTER TABLE set_aside ADD tries integer NOT NULL DEFAULT 0;
CREATE INDEX ON set_aside (tries, received_at) WHERE reason = 'undecodable';

-- Of several watches that are sending, only the one that seems to be worn gives estimates and stays.
ALTER TABLE resident_states
    ADD followed_watch_id integer,
    ADD rivals_state      bytea NOT NULL DEFAULT ''; -- empty unless another has been heard in the past day

-- For long enough to tell a person. A throttled phone repeats itself between its real scans, a watch that is
-- not worn need not scan, and out of doors there may be nothing to hear.
CREATE FUNCTION radio_is_stuck(since timestamptz, until timestamptz, cadence_ms integer, presence smallint)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN presence IS DISTINCT FROM -3 AND until - since > greatest(
        CASE presence WHEN -2 THEN interval '3 hours' ELSE interval '30 minutes' END,
        cadence_ms * interval '2.5 milliseconds'
    );
