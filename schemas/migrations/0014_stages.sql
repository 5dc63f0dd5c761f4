-- What the stages ahead of the method carry between uploads. Like method_state, each belongs to model_id.
ALTER TABLE resident_states ADD window_state bytea NOT NULL DEFAULT '';  -- the last S - 1 scans
ALTER TABLE resident_states ADD healing_state bytea NOT NULL DEFAULT '';  -- which routers were replaced by which
ALTER TABLE resident_states ALTER window_state SET STORAGE MAIN, ALTER healing_state SET STORAGE MAIN;

-- Set where a person asked for the kept scans to be worked out again: the version then covers those from this time.
ALTER TABLE models ADD backdated_to timestamptz;
