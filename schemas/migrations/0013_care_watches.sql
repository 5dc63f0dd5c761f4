-- Care watches, which are known by the id in their frames, and the alarms that any watch may send.

ALTER TABLE watches
    ADD device_id       text, -- null: it is known by its token
    -- What it sent when it was tried at set-up: see hearthwatch.domain.alarms. Null: not tried.
    ADD button_codes    text[],
    ADD taken_off_codes text[],
    -- Its next alarm before this time is a trial, and calls nobody.
    ADD trying          text CHECK (trying IN ('button', 'taken_off')),
    ADD trying_until    timestamptz;
CREATE UNIQUE INDEX watches_by_device ON watches (device_id) WHERE device_id IS NOT NULL AND revoked_at IS NULL;

-- How each care watch last reached us. Gateways write it, and it is apart from `watches`, whose changes
-- they are all told of.
CREATE TABLE watch_links (
    watch_id     integer PRIMARY KEY REFERENCES watches ON DELETE CASCADE,
    direct       boolean NOT NULL, -- false: through Traccar, so nothing can be sent to it
    heard_at     timestamptz NOT NULL, -- to within a minute or so
    contested_at timestamptz -- when two connections last spoke under its id at once
) WITH (fillfactor = 50);

-- What is to be sent to a care watch, by whichever gateway it is connected to.
CREATE TABLE watch_commands (
    watch_id   integer NOT NULL REFERENCES watches ON DELETE CASCADE,
    command    text NOT NULL, -- see hearthwatch.protocols.care_watch.commands
    expires_at timestamptz NOT NULL,
    sent_at    timestamptz,
    PRIMARY KEY (watch_id, command)
);
CREATE INDEX ON watch_commands (expires_at) WHERE sent_at IS NULL;

-- Lets a team's Traccar server post for that team's care watches, and do nothing else.
CREATE TABLE traccar_tokens (
    team_id    integer PRIMARY KEY REFERENCES teams ON DELETE CASCADE,
    token_hash bytea NOT NULL UNIQUE
);
CREATE FUNCTION announce_traccar_token() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NOTIFY traccar_tokens;
    RETURN NULL;
END $$;
CREATE TRIGGER announce AFTER INSERT OR UPDATE OR DELETE ON traccar_tokens
    EXECUTE FUNCTION announce_traccar_token();

-- Each alarm that a watch has sent, once.
CREATE TABLE alarms (
    watch_id    integer NOT NULL REFERENCES watches ON DELETE CASCADE,
    identity    text NOT NULL, -- which a resend shares
    received_at timestamptz NOT NULL,
    time        timestamptz NOT NULL, -- when it went off, as far as the watch can be believed
    meaning     text NOT NULL, -- see hearthwatch.domain.alarms
    alert_id    bigint REFERENCES alerts ON DELETE CASCADE, -- null for a trial, or a mild one
    corrections smallint NOT NULL DEFAULT 0, -- how often its alert was sent again with a better place
    PRIMARY KEY (watch_id, identity, received_at)
);
CREATE INDEX ON alarms (alert_id, received_at) WHERE alert_id IS NOT NULL;

-- A satellite fix is kept only for an alert: a call for help, or a resident who is missing.
CREATE TABLE positions (
    alert_id  bigint NOT NULL REFERENCES alerts ON DELETE CASCADE,
    time      timestamptz NOT NULL,
    latitude  float8 NOT NULL,
    longitude float8 NOT NULL,
    PRIMARY KEY (alert_id, time)
);
