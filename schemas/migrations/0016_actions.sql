-- The answers to forms, kept for a short while so that one sent twice is done once. Each is encrypted with a
-- secret that only the sender's browser has.
CREATE TABLE sealed_answers (
    id         bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    sealed     bytea NOT NULL
);
CREATE INDEX ON sealed_answers (expires_at);

-- The residents who were on a list that someone looked at.
ALTER TABLE audit ADD listed integer[];
CREATE INDEX ON audit USING gin (listed) WHERE listed IS NOT NULL;

-- The notice that a resident was erased, or has left, names them only until it is sent or given up.
ALTER TABLE deliveries ADD farewell boolean NOT NULL DEFAULT false;

CREATE FUNCTION forget_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.title := '';
    NEW.body := '';
    RETURN NEW;
END $$;

CREATE TRIGGER forget_the_erased BEFORE UPDATE ON deliveries
    FOR EACH ROW WHEN (NEW.farewell AND NEW.due_at IS NULL) EXECUTE FUNCTION forget_words();

-- A dropped room whose name was given to another has become that room. It keeps its number, which stays and
-- models hold, and follows the other's name and kind.
ALTER TABLE rooms
    ADD merged_into smallint CHECK (merged_into IS NULL OR dropped),
    DROP CONSTRAINT rooms_home_id_name_key,
    ADD UNIQUE (home_id, number, name, kind),
    ADD FOREIGN KEY (home_id, merged_into, name, kind) REFERENCES rooms (home_id, number, name, kind)
        ON UPDATE CASCADE;
CREATE UNIQUE INDEX ON rooms (home_id, name) WHERE merged_into IS NULL;

CREATE OR REPLACE VIEW room_time AS
SELECT d.resident_id, d.date, p.presence, p.kind,
       (SELECT sum(spent) / 60 FROM unnest(d.minutes[:][p.number + 4:p.number + 4]) AS spent
        WHERE d.coverage > 0 OR p.kind = 'off_wrist')::real AS hours
FROM days d
JOIN residents r ON r.id = d.resident_id
CROSS JOIN presences(r.home_id) p
WHERE NOT EXISTS (SELECT FROM rooms WHERE home_id = r.home_id AND number = p.number AND merged_into IS NOT NULL);
