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

-- The notice that a resident was erased has to name them. It forgets them as soon as it is sent or given up.
ALTER TABLE deliveries ADD of_erasure boolean NOT NULL DEFAULT false;

CREATE FUNCTION forget_words() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.title := '';
    NEW.body := '';
    RETURN NEW;
END $$;

CREATE TRIGGER forget_the_erased BEFORE UPDATE ON deliveries
    FOR EACH ROW WHEN (NEW.of_erasure AND NEW.due_at IS NULL) EXECUTE FUNCTION forget_words();
