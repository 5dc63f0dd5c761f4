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
