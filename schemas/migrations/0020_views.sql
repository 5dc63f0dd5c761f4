-- The views read stored whereabouts and the timeline that the rules read.

DROP FUNCTION team.triage;
DROP VIEW triage;

-- A reason from an earlier date begins with that date.
CREATE FUNCTION dated(day date, zone text, reason text) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
    RETURN CASE WHEN day < local_time(shown_at(), zone)::date THEN to_char(day, 'Dy FMDD Mon: ') ELSE '' END
        || reason;

-- A row for each resident. The lower the `need`, the sooner someone should look.
CREATE VIEW triage AS
SELECT r.id AS resident_id, h.team_id, r.home_id, r.name, h.name AS home, h.timezone, r.recorded,
       array_position(
           ARRAY['urgent', 'in_hand', 'monitoring_down', 'not_protected', 'no_data', 'to_review', 'off_wrist',
                 'paused', 'learning', 'calm'],
           status
       )::smallint AS need,
       status,
       CASE status
           WHEN 'monitoring_down' THEN 'Monitoring has stopped, so alerts may not be raised or sent.'
           WHEN 'not_protected' THEN CASE consent
               WHEN 'withdrawn' THEN 'Consent withdrawn. Nobody is watching, and no alerts are raised.'
               ELSE 'Not protected: ' || array_to_string(facts.unprotected, '; ') || '.' END
           WHEN 'no_data' THEN 'There is no recent news of where they are.'
           WHEN 'off_wrist' THEN 'The watch is not being worn, so it says nothing of where they are.'
           WHEN 'paused' THEN
               'Alerts are paused until ' || to_char(local_time(paused_until, h.timezone), 'FMDD Mon YYYY.')
           WHEN 'learning' THEN 'Still learning their routine. General limits apply meanwhile.'
           ELSE coalesce(top.message, worry)
       END AS reason,
       coalesce(CASE WHEN NOT stale THEN p.presence END, 'no_data') AS presence,
       coalesce(CASE WHEN NOT stale THEN p.kind END, 'no_data') AS kind,
       CASE WHEN NOT stale THEN w.since END AS since,
       p.presence AS last_presence, p.kind AS last_kind, s.newest_at AS last_scan_at, scan_age, stale,
       s.cadence_ms, s.battery, s.charging,
       open_alerts, urgent_alerts, top.id AS alert_id, coalesce(top.message, worry) AS alert_message,
       CASE WHEN top.state = 'acknowledged' THEN top.acknowledged_by END AS handled_by,
       paused_until, facts.learning, monitoring_down, facts.unprotected, w.sure, consent
FROM residents r
JOIN homes h ON h.id = r.home_id
JOIN resident_states s ON s.resident_id = r.id
JOIN whereabouts w ON w.resident_id = r.id
LEFT JOIN LATERAL (
    SELECT * FROM presences(h.id) WHERE number = w.presence AND s.presence IS NOT NULL LIMIT 1
) p ON true
LEFT JOIN LATERAL (SELECT * FROM days WHERE resident_id = r.id ORDER BY date DESC LIMIT 1) last_day ON true
LEFT JOIN LATERAL (SELECT given FROM consents WHERE resident_id = r.id ORDER BY id DESC LIMIT 1) decision ON true
CROSS JOIN LATERAL (
    SELECT CASE WHEN given THEN 'given' WHEN NOT given THEN 'withdrawn'
                WHEN r.recorded THEN 'not_needed' ELSE 'not_recorded' END AS consent
) agreed
CROSS JOIN LATERAL (
    SELECT count(*)::integer AS open_alerts,
           count(*) FILTER (WHERE urgency = 'urgent')::integer AS urgent_alerts
    FROM alerts WHERE resident_id = r.id AND resolved_at IS NULL
) counted
LEFT JOIN LATERAL (
    SELECT id, urgency, state, acknowledged_by,
           dated(local_time(raised_at, h.timezone)::date, h.timezone, message) AS message
    FROM alerts WHERE resident_id = r.id AND resolved_at IS NULL
    ORDER BY urgency = 'urgent' DESC, state = 'open' DESC, raised_at DESC, id LIMIT 1
) top ON true
CROSS JOIN LATERAL (
    SELECT shown_at() - least(s.newest_at, CASE WHEN s.newest_at IS NOT NULL THEN shown_at() END) AS scan_age,
           (shown_at() - s.newest_at <= longest_wait(s.cadence_ms)) IS NOT TRUE AS stale,
           (SELECT max(end_at) FROM pauses
            WHERE resident_id = r.id AND start_at <= shown_at() AND shown_at() < end_at) AS paused_until,
           last_day.learning IS NOT FALSE AS learning,
           -- Scans are stored, checked and reported on. Each shows a sign of life at least once a minute.
           NOT r.recorded AND (
               shown_at() - interval '5 minutes' < ALL (ARRAY[
                   (SELECT beat_at FROM heartbeats WHERE lane = s.lane),
                   (SELECT succeeded_at FROM job_runs WHERE job = 'live'),
                   (SELECT checked_at FROM watchdog WHERE trouble IS NULL)
               ])
           ) IS NOT TRUE AS monitoring_down,
           CASE WHEN consent = 'withdrawn' THEN ARRAY['consent withdrawn'] ELSE array_remove(ARRAY[
               -- A watch may be out of range or on its charger for a while, but not for half a day.
               CASE WHEN (shown_at() - s.newest_at < interval '12 hours') IS NOT TRUE
                      OR NOT EXISTS (SELECT FROM watches WHERE resident_id = r.id AND revoked_at IS NULL)
                    THEN 'no watch is reporting' END,
               CASE WHEN h.model_id IS NULL THEN 'the home has not been surveyed' END,
               CASE WHEN abs(s.clock_error_s) > 300 THEN 'the watch''s clock is wrong' END,
               CASE WHEN radio_is_stuck(s.stuck_since, s.last_entry_at, s.cadence_ms, s.presence)
                    THEN 'the watch''s radio is stuck' END,
               CASE WHEN (shown_at() - s.newest_at <= longest_wait(s.cadence_ms)) IS NOT TRUE AND EXISTS (
                        SELECT FROM watches JOIN watch_refusals ON watch_id = watches.id
                        WHERE resident_id = r.id AND (s.heard_at > last_at) IS NOT TRUE AND reason <> 'unreadable'
                          AND (revoked_at IS NULL OR last_at > shown_at() - interval '1 day')
                    ) THEN 'the watch''s uploads are being refused' END,
               (SELECT string_agg('no ' || needed || ' has been surveyed', '; ')
                FROM unnest(ARRAY['bathroom', 'bedroom']) needed
                WHERE NOT EXISTS (
                    SELECT FROM rooms LEFT JOIN models m ON m.id = h.model_id
                    WHERE rooms.home_id = h.id AND kind = needed
                      AND (number = ANY (m.room_numbers) OR m.id IS NULL)
                )),
               CASE WHEN r.recorded OR EXISTS (
                        SELECT FROM circles JOIN contacts ON id = person_id
                        WHERE resident_id = r.id AND tested_at IS NOT NULL AND failing_since IS NULL)
                    THEN NULL
                    WHEN EXISTS (
                        SELECT FROM circles JOIN contacts ON id = person_id
                        WHERE resident_id = r.id AND tested_at IS NOT NULL)
                    THEN 'no tested contact can be reached' ELSE 'no contact has been tested' END,
               (SELECT 'a fault keeps their scans from being worked out' FROM job_failures
                WHERE resident_id = r.id AND (runs > 1 OR job = 'live') LIMIT 1)
           ], NULL) || w.unprotected END AS unprotected,
           -- Green is earned: resolving or muting an alert does not end what it was about.
           coalesce(w.concern, CASE
               WHEN last_day.flagged AND last_day.date >= local_time(shown_at(), h.timezone)::date - 1
               THEN dated(last_day.date, h.timezone, last_day.reason) END) AS worry
    OFFSET 0 -- work each out once, however often it is named above and below
) facts
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN top.urgency = 'urgent' AND top.state = 'open' THEN 'urgent'
        WHEN top.urgency = 'urgent' THEN 'in_hand'
        WHEN paused_until IS NOT NULL THEN 'paused' -- silence is expected of someone in hospital
        WHEN consent = 'withdrawn' THEN 'not_protected'
        WHEN monitoring_down THEN 'monitoring_down'
        WHEN facts.unprotected <> '{}' THEN 'not_protected'
        WHEN stale OR p.presence IS NULL THEN 'no_data'
        WHEN open_alerts > 0 OR worry IS NOT NULL THEN 'to_review'
        WHEN p.kind = 'off_wrist' THEN 'off_wrist'
        WHEN facts.learning THEN 'learning'
        ELSE 'calm'
    END AS status
) verdict;

-- As the other functions of a team's login: see 0007_team_logins.sql.
CREATE FUNCTION team.triage() RETURNS SETOF triage STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET client_min_messages = error SET jit = off BEGIN ATOMIC
    SELECT * FROM triage WHERE team_id = (SELECT session_team());
END;

-- Where a resident was, in order and without holes: a gap is a row of no_data. It ends at the newest scan,
-- or now if the next is overdue. One stray estimate, or a few lost scans, are shown as the stay around them.
CREATE OR REPLACE FUNCTION timeline(resident integer, since timestamptz, until timestamptz)
RETURNS SETOF timeline_row LANGUAGE sql STABLE STRICT BEGIN ATOMIC
    WITH known AS (
        SELECT r.home_id, g.settled_until,
               least(until, shown_at(), CASE WHEN shown_at() - s.newest_at <= longest_wait(s.cadence_ms)
                                             THEN s.newest_at + interval '1 second' END) AS shown_until
        FROM residents r
        JOIN resident_states s ON s.resident_id = r.id
        JOIN settlings g ON g.resident_id = r.id
        WHERE r.id = resident
    ), whole AS ( -- the newest settled stay may be carried on by a live one
        SELECT presence, lower(span) AS start_at, upper(span) AS end_at
        FROM (
            SELECT presence, range_agg(tstzrange(start_at, end_at)) AS during
            FROM known_stays(resident, since - interval '10 minutes')
            WHERE start_at < least(end_at, until + interval '10 minutes') GROUP BY presence
        ) grouped, unnest(during) AS span
    ), marked AS (
        SELECT *, end_at - start_at < interval '90 seconds' AND lag(presence) OVER w = lead(presence) OVER w
                  AND lead(start_at) OVER w - lag(end_at) OVER w <= interval '10 minutes' AS brief
        FROM whole WINDOW w AS (ORDER BY start_at)
    ), believed AS ( -- of two brief stays in a row, neither is the stray one
        SELECT * FROM (SELECT *, lag(brief) OVER w OR lead(brief) OVER w AS restless
                       FROM marked WINDOW w AS (ORDER BY start_at)) neighboured
        WHERE brief IS NOT TRUE OR restless
    ), seen AS (
        SELECT presence AS number, range_agg(tstzrange(start_at, end_at)) AS during
        FROM (
            SELECT presence, start_at,
                   CASE WHEN lead(presence) OVER w = presence
                         AND lead(start_at) OVER w - end_at <= interval '10 minutes'
                        THEN lead(start_at) OVER w ELSE end_at END AS end_at
            FROM believed WINDOW w AS (ORDER BY start_at)
        ) joined
        WHERE start_at < end_at GROUP BY presence
    ), everything AS (
        SELECT number, during FROM seen
        UNION ALL
        SELECT NULL, '{(,)}' - coalesce(range_agg(during), '{}') FROM seen
    )
    SELECT lower(span), upper(span), coalesce(p.presence, 'no_data'), coalesce(p.kind, 'no_data'),
           (upper(span) <= settled_until) IS TRUE
    FROM known
    CROSS JOIN everything e
    LEFT JOIN presences(home_id) p ON p.number = e.number
    CROSS JOIN unnest(during * multirange(tstzrange(least(since, shown_until), shown_until))) AS span
    ORDER BY 1;
END;

DROP FUNCTION live_spans;

-- Minutes in each kind of room, by the home's clock. The usual hour is made of the measured parts of that
-- hour on the last 28 days that count towards the baseline. Null is not measured.
CREATE OR REPLACE FUNCTION today_and_usual(resident integer) RETURNS SETOF hour_row
LANGUAGE sql STABLE STRICT BEGIN ATOMIC
    WITH home AS (
        SELECT h.id, h.timezone, moment_at(local_time(shown_at(), h.timezone)::date, h.timezone) AS midnight
        FROM residents r JOIN homes h ON h.id = r.home_id WHERE r.id = resident
    ), today AS (
        -- By quarters, since every clock change is a whole number of them.
        SELECT extract(hour FROM local_time(quarter, timezone))::integer AS hour, kind,
               extract(epoch FROM sum(
                   least(end_at, quarter + interval '15 minutes') - greatest(start_at, quarter)
               )) / 60 AS minutes
        FROM home, timeline(resident, midnight, shown_at()),
             generate_series(date_bin('15 minutes', start_at, midnight), end_at, '15 minutes') AS quarter
        WHERE quarter < end_at AND kind NOT IN ('no_data', 'off_wrist')
        GROUP BY 1, 2
    ), usual AS (
        SELECT hour, kind, sum(minutes[hour + 1][number + 4]) AS minutes
        FROM (SELECT minutes FROM days WHERE resident_id = resident AND usable ORDER BY date DESC LIMIT 28) d,
             home, presences(home.id), generate_series(0, 23) AS hour
        WHERE kind <> 'off_wrist'
        GROUP BY 1, 2
    )
    SELECT hour, kind,
           CASE WHEN sum(today.minutes) OVER that_hour > 0 THEN coalesce(today.minutes, 0) END::real,
           (60 * coalesce(usual.minutes, 0) / nullif(sum(usual.minutes) OVER that_hour, 0))::real
    FROM home
    CROSS JOIN generate_series(0, 23) AS hour
    CROSS JOIN unnest(ARRAY['bedroom', 'bathroom', 'kitchen', 'living', 'other', 'unknown', 'away']) AS kind
    LEFT JOIN today USING (hour, kind)
    LEFT JOIN usual USING (hour, kind)
    WINDOW that_hour AS (PARTITION BY hour)
    ORDER BY 1, 2;
END;

-- Each finished day's measures, with the baseline's band and its usual value where it keeps one.
CREATE OR REPLACE VIEW trends AS
SELECT d.resident_id, d.date, m.measure, m.value, m.usual,
       (d.bands -> m.measure ->> 0)::real AS low, (d.bands -> m.measure ->> 1)::real AS high
FROM days d
JOIN residents r ON r.id = d.resident_id
JOIN homes h ON h.id = r.home_id
CROSS JOIN LATERAL (
    VALUES ('rise_time', date_part('epoch', local_time(rise_time, h.timezone)::time)::real / 3600::real,
                         usual_rise / 60::real),
           ('bedtime', hour_near(date_part('epoch', local_time(bedtime, h.timezone)::time) / 3600, 24),
                       hour_near(usual_bedtime / 60, 24)),
           ('peak_time', hour_near(peak_time, coalesce(
                ((bands #>> '{peak_time,0}')::real + (bands #>> '{peak_time,1}')::real) / 2, 12
            )), NULL),
           ('stability', stability, NULL), ('variability', variability, NULL), ('regularity', regularity, NULL),
           ('relative_amplitude', relative_amplitude, NULL), ('l5', l5, NULL), ('m10', m10, NULL),
           ('mesor', mesor, NULL), ('amplitude', amplitude, NULL), ('coverage', coverage, NULL),
           ('room_changes', room_changes, NULL), ('night_bathroom_visits', night_bathroom_visits, NULL),
           ('night_moves', night_moves, NULL), ('kitchen_visits', kitchen_visits, NULL),
           ('outings', outings, NULL)
) AS m (measure, value, usual);
