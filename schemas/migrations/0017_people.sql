-- One record for each person, and a circle of people for each resident.

-- A person has an account, a way of being told, or both. Contacts keep their numbers.
ALTER TABLE contacts RENAME TO people;
ALTER SEQUENCE contacts_id_seq RENAME TO people_id_seq;
ALTER TABLE people
    ALTER position SET DEFAULT 0,
    ALTER url DROP NOT NULL, -- null: told of nothing. Besides Apprise's, it may be tel:NUMBER or mailto:ADDRESS
    ALTER channel DROP NOT NULL,
    ALTER trusted SET DEFAULT false,
    ADD duty_days       smallint[], -- on which their hours begin, with Monday as 0. Null: every day
    ADD call_number     text, -- rung when they leave an urgent alert unanswered
    ADD rings_through   boolean, -- whether their last test sounded through Do Not Disturb. Null: not checked
    ADD in_every_circle boolean NOT NULL DEFAULT true, -- of the team, those of later residents included
    ADD email           text, -- with which they sign in, in lower case. Null: they have no account
    ADD role            text CHECK (role IN ('administrator', 'caregiver')),
    ADD password_hash   text, -- argon2; null until the invitation is accepted, and again once revoked
    ADD totp_secret     text, -- of their second factor
    ADD totp_step       bigint, -- that of the last code accepted, so that none works twice
    ADD revoked_at      timestamptz,
    ADD old_account_id  integer,
    ADD UNIQUE (email, team_id),
    ADD CHECK (num_nulls(url, channel) IN (0, 2) AND num_nulls(email, role) IN (0, 2)),
    ADD CHECK (revoked_at IS NULL OR url IS NULL);
CREATE INDEX people_in_every_circle ON people (team_id) WHERE in_every_circle;
CREATE INDEX people_failing ON people (team_id) WHERE failing_since IS NOT NULL;

-- A contact and an account become one person if nobody else in the team has their name. A revoked account
-- stays apart, so that an upgrade stops nobody's alerts.
UPDATE people p SET old_account_id = a.id
FROM accounts a
WHERE a.team_id = p.team_id AND lower(a.name) = lower(p.name) AND a.revoked_at IS NULL
  AND (SELECT count(*) FROM people WHERE team_id = p.team_id AND lower(name) = lower(p.name)) = 1
  AND (SELECT count(*) FROM accounts WHERE team_id = p.team_id AND lower(name) = lower(p.name)) = 1;

INSERT INTO people (team_id, name, old_account_id)
SELECT team_id, name, id FROM accounts a WHERE NOT EXISTS (SELECT FROM people WHERE old_account_id = a.id)
ORDER BY id;

UPDATE people p SET email = a.email, role = a.role, password_hash = a.password_hash, revoked_at = a.revoked_at
FROM accounts a WHERE a.id = p.old_account_id;

ALTER TABLE credentials DROP CONSTRAINT credentials_account_id_fkey, DROP CONSTRAINT credentials_kind_check;
UPDATE credentials c SET account_id = p.id FROM people p WHERE p.old_account_id = c.account_id;
ALTER TABLE credentials
    ADD FOREIGN KEY (account_id) REFERENCES people ON DELETE CASCADE,
    ADD CHECK (kind IN ('session', 'signing_in', 'api', 'invitation', 'demo', 'first_run')),
    ADD issued_by integer REFERENCES people ON DELETE CASCADE; -- the administrator who made a link for another

DROP TABLE accounts;
ALTER TABLE people DROP old_account_id;

-- The two sides of a person. An `account_id` and a `contact_id` are both the person's id.
CREATE VIEW accounts AS
SELECT id, team_id, name, email, role, password_hash, totp_secret, totp_step, revoked_at, in_every_circle
FROM people WHERE email IS NOT NULL;

CREATE VIEW contacts AS
SELECT id, team_id, position, name, url, channel, trusted, duty_days, duty_from, duty_until, call_number,
       tested_at, rings_through, delivered_at, failing_since, failure
FROM people WHERE url IS NOT NULL;

ALTER TABLE residents ADD moved_at timestamptz; -- into their home. Earlier scans are never settled again
ALTER TABLE homes ADD left_by integer REFERENCES residents ON DELETE SET NULL; -- the last who moved out
CREATE INDEX ON homes (left_by) WHERE left_by IS NOT NULL;

ALTER TABLE teams ADD requires_second_factor boolean NOT NULL DEFAULT false;

-- Those whom an administrator has put in a resident's circle, or given a place in it.
CREATE TABLE circle_members (
    resident_id integer NOT NULL REFERENCES residents ON DELETE CASCADE,
    person_id   integer NOT NULL REFERENCES people ON DELETE CASCADE,
    place       integer, -- the lowest is told first. Null: after those, in the team's order
    PRIMARY KEY (resident_id, person_id)
);
CREATE INDEX ON circle_members (person_id);

-- Who may see and hear of whom: pages, links and messages all go by this. Sort by `turn` for a circle's order.
CREATE VIEW circles AS
SELECT r.id AS resident_id, p.id AS person_id, ARRAY[m.place, p.position, p.id] AS turn
FROM residents r
JOIN homes h ON h.id = r.home_id
JOIN people p ON p.team_id = h.team_id
LEFT JOIN circle_members m ON (m.resident_id, m.person_id) = (r.id, p.id)
WHERE p.in_every_circle AND p.revoked_at IS NULL
UNION ALL
SELECT r.id, p.id, ARRAY[m.place, p.position, p.id]
FROM circle_members m
JOIN residents r ON r.id = m.resident_id
JOIN homes h ON h.id = r.home_id
JOIN people p ON (p.id, p.team_id) = (m.person_id, h.team_id)
WHERE NOT p.in_every_circle AND p.revoked_at IS NULL;

ALTER TABLE deliveries
    DROP CONSTRAINT deliveries_purpose_check,
    ADD CONSTRAINT deliveries_purpose_check CHECK (purpose IN ('alert', 'voice', 'notice', 'digest')),
    ADD incident text; -- that a notice opens or closes, in a channel that keeps incidents
