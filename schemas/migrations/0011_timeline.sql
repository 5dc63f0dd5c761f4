-- The live rules read a timeline, and keep findings in place of a state of their own.

-- From here on `live_stays` is no queue: a row stays until settling has covered it.

ALTER TABLE resident_states
    ADD behind_since timestamptz; -- since when scans have been received late without catching up
UPDATE resident_states SET behind_since = heard_at WHERE behind_ms > 300000;

ALTER TABLE alerts
    ADD facts jsonb; -- a live rule's finding, from which its words are made; `message` has them as last checked

-- What the latest live check found. Its times for itself are milliseconds since 1970.
CREATE TABLE whereabouts (
    resident_id  integer PRIMARY KEY REFERENCES residents ON DELETE CASCADE,
    presence     smallint, -- with flicker and short gaps set aside; null until a scan has been placed
    since        timestamptz,
    sure         boolean NOT NULL DEFAULT false, -- the newest estimate agrees
    findings     jsonb NOT NULL DEFAULT '[]', -- the conditions that hold, whoever has answered or muted them
    concern      text, -- the first of those, in words
    question     jsonb, -- the latest that was put to them through their watch
    unprotected  text[] NOT NULL DEFAULT '{}', -- the reasons that they give for "Not protected"
    lane         smallint NOT NULL DEFAULT 0,
    judge_from   bigint NOT NULL DEFAULT 0, -- by the watch's clock: no answer can change before this
    checked_at   bigint, -- by the lane's heartbeat,
    due_at       bigint, -- as is the next check,
    awaits_after bigint -- or once there is a scan after this
) WITH (fillfactor = 60);

-- A queue of changes to timelines and limits, for the live checks.
CREATE TABLE check_requests (
    resident_id  integer NOT NULL REFERENCES residents ON DELETE CASCADE,
    changed_from bigint -- by the watch's clock; null if only the present has changed
);
CREATE INDEX ON check_requests (resident_id);

CREATE TABLE job_failures (
    resident_id integer NOT NULL REFERENCES residents ON DELETE CASCADE,
    job         text NOT NULL,
    failed_at   timestamptz NOT NULL, -- last
    runs        integer NOT NULL, -- in a row
    PRIMARY KEY (resident_id, job)
);

-- Each live alert that holds becomes a finding that stands, so that it is neither lost nor raised again.
INSERT INTO whereabouts (resident_id, presence, since, sure, judge_from, due_at, lane, findings)
SELECT resident_id, presence, since, true, coalesce(to_millis(newest_at), 0), to_millis(newest_at), lane, (
    SELECT coalesce(jsonb_agg(jsonb_build_object(
        'kind', kind,
        'since', to_millis(CASE WHEN kind IN ('long_stay', 'not_up', 'off_wrist', 'silence')
                                THEN least(began_at, CASE kind WHEN 'silence' THEN newest_at ELSE since END)
                                ELSE began_at END),
        'until', to_millis(greatest(began_at, newest_at)),
        'found_at', to_millis(least(began_at, newest_at)),
        'presence', presence,
        'amount', CASE kind WHEN 'battery' THEN round(100 * battery)::integer END,
        'urgent', urgency = 'urgent'
    )), '[]')
    FROM alerts
    WHERE resident_id = s.resident_id AND ended_at IS NULL AND kind IN (
        'long_stay', 'not_up', 'off_wrist', 'night_movement', 'night_exit', 'silence', 'clock', 'battery',
        'recalibrate', 'unchecked')
)
FROM resident_states s;
INSERT INTO check_requests SELECT resident_id FROM resident_states WHERE newest_at IS NOT NULL;

CREATE OR REPLACE FUNCTION start_rhythm() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rhythms (resident_id) VALUES (NEW.id);
    INSERT INTO whereabouts (resident_id) VALUES (NEW.id);
    RETURN NULL;
END $$;
DROP TABLE rule_states;

ALTER TABLE rhythms
    ADD night_ends_at timestamptz, -- on the date after `closed_until`; null while the routine is being learned
    ADD night_judged  boolean NOT NULL DEFAULT false;

-- The last mass silence: many watches sent their last scans between two times, and were still silent at a third.
ALTER TABLE watchdog RENAME hush_from TO mass_silence_from;
ALTER TABLE watchdog RENAME hush_until TO mass_silence_until;
ALTER TABLE watchdog RENAME hush_seen_at TO mass_silence_seen_at;
ALTER TABLE watchdog RENAME hushed TO silent_together;

-- A resident's stays from the one that holds `since`: settled ones, then the live ones that carry on from them.
CREATE FUNCTION known_stays(resident integer, since timestamptz)
RETURNS TABLE (start_at timestamptz, end_at timestamptz, presence smallint) LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT start_at, end_at, presence FROM stays
    WHERE resident_id = resident AND start_at >= coalesce(
        (SELECT max(start_at) FROM stays WHERE resident_id = resident AND start_at <= since), since
    )
    UNION ALL
    SELECT greatest(start_at, settled.until), end_at, presence
    FROM (
        SELECT start_at, end_at, presence FROM live_stays WHERE resident_id = resident
        UNION ALL
        SELECT s.since, newest_at + interval '1 second', presence FROM resident_states s
        WHERE resident_id = resident AND presence IS NOT NULL
    ) live
    LEFT JOIN (
        SELECT end_at FROM stays WHERE resident_id = resident ORDER BY start_at DESC LIMIT 1
    ) settled (until) ON true
    WHERE end_at > coalesce(settled.until, '-infinity');
END;
