-- The newest scan seems to come from the middle of a backlog, so the live rules wait a moment for the rest.
ALTER TABLE resident_states ADD catching_up boolean NOT NULL DEFAULT false;
