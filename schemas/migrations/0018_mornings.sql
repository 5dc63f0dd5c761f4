-- Morning messages, notes, outcomes, and what a responder needs.

ALTER TABLE days ADD times_up integer; -- null for the days that were closed before it was counted

ALTER TABLE alerts ADD outcome text CHECK (outcome IN ('needed_help', 'all_right', 'false_alarm'));
ALTER TABLE alert_events
    DROP CONSTRAINT alert_events_what_check,
    ADD CONSTRAINT alert_events_what_check CHECK (
        what IN ('raised', 'sent', 'failed', 'acknowledged', 'reopened', 'ended', 'resolved', 'noted', 'outcome')
    );
CREATE INDEX ON alert_events (at); -- for a handover

CREATE TABLE resident_notes (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    resident_id integer NOT NULL REFERENCES residents ON DELETE CASCADE,
    at          timestamptz NOT NULL,
    who         text NOT NULL,
    author_id   integer REFERENCES people ON DELETE SET NULL,
    note        text NOT NULL
);
CREATE INDEX ON resident_notes (resident_id, at);
CREATE INDEX ON resident_notes (author_id);

-- Apart from `residents`, since it may hold the code of a key safe: no view or message reads it.
CREATE TABLE responder_details (
    resident_id integer PRIMARY KEY REFERENCES residents ON DELETE CASCADE,
    next_of_kin text NOT NULL,
    way_in      text NOT NULL,
    doctor      text NOT NULL
);

-- A row for each person who wants either message.
CREATE TABLE morning_messages (
    person_id integer PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    daily     boolean NOT NULL,
    weekly    boolean NOT NULL,
    send_at   time NOT NULL, -- on the team's clock
    due_at    timestamptz NOT NULL
);
CREATE INDEX ON morning_messages (due_at);

ALTER TABLE deliveries
    DROP CONSTRAINT deliveries_purpose_check,
    ADD CONSTRAINT deliveries_purpose_check CHECK (
        purpose IN ('alert', 'voice', 'notice', 'digest', 'morning', 'weekly')
    );
