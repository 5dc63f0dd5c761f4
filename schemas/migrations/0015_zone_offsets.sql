-- Local time as Hearthwatch's own code knows it. The server's time-zone data may be years older, and an hour
-- out, so SQL uses these two functions in place of AT TIME ZONE. hearthwatch.store.zone_offsets fills the table.

CREATE TABLE zone_offsets (
    zone       text NOT NULL,
    since      timestamptz NOT NULL,
    utc_offset interval NOT NULL,
    release    text NOT NULL, -- of the time-zone data, such as 2026f
    PRIMARY KEY (zone, since)
);

CREATE FUNCTION local_time(moment timestamptz, of_zone text) RETURNS timestamp
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    RETURN coalesce(
        (SELECT moment AT TIME ZONE utc_offset FROM zone_offsets
         WHERE zone = of_zone AND since <= moment ORDER BY since DESC LIMIT 1),
        moment AT TIME ZONE of_zone
    );

-- As with AT TIME ZONE, a local time that occurs twice is the later, and one that is skipped comes after the change.
CREATE FUNCTION moment_at(wall timestamp, of_zone text) RETURNS timestamptz
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    RETURN coalesce(
        (SELECT wall AT TIME ZONE utc_offset FROM zone_offsets
         WHERE zone = of_zone AND since <= wall AT TIME ZONE utc_offset ORDER BY since DESC LIMIT 1),
        wall AT TIME ZONE of_zone
    );

CREATE FUNCTION team.local_time(moment timestamptz, of_zone text) RETURNS timestamp
    STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET client_min_messages = error
    RETURN local_time(moment, of_zone);

CREATE OR REPLACE FUNCTION next_digest(team integer, after timestamptz) RETURNS timestamptz
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (
        SELECT moment_at((local_time(after, zone) - digest_at::interval)::date + 1 + digest_at, zone)
        FROM teams, team_timezone(id) AS zone
        WHERE id = team
    );
