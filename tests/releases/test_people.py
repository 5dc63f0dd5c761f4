"""Contacts and accounts as schema 10 kept them, in two tables."""

from hashlib import sha256

from hearthwatch.store.alerts.contacts import contacts_in_circle
from hearthwatch.store.connection import connect
from hearthwatch.store.migrations import migrate
from hearthwatch.store.people import accounts, credentials, persons
from hearthwatch.store.people.circles import residents_in_circle
from hearthwatch.store.people.credentials import Kind

BEFORE = """
    INSERT INTO teams (name) VALUES ('Agency'), ('Other');
    INSERT INTO homes (team_id, name, timezone) VALUES (1, 'Flat', 'UTC'), (2, 'House', 'UTC');
    INSERT INTO residents (home_id, name) VALUES (1, 'Ada'), (1, 'Bea'), (2, 'Cy');
    INSERT INTO contacts (team_id, position, name, url, channel, trusted, duty_from, duty_until, tested_at)
    SELECT 1, position, name, 'json://carer.invalid', 'JSON', true, '20:00', '08:00', now()
    FROM (VALUES (4, 'Anna'), (3, 'Ben'), (2, 'Ben'), (1, 'Gone')) AS given (position, name);
    INSERT INTO accounts (team_id, email, name, role, password_hash, revoked_at) VALUES
        (2, 'other@care.test', 'Anna', 'administrator', 'hash 1', NULL),
        (1, 'ben@care.test', 'Ben', 'caregiver', 'hash 2', NULL),
        (1, 'anna@care.test', 'anna', 'administrator', 'hash 3', NULL),
        (1, 'gone@care.test', 'Gone', 'caregiver', NULL, now());
"""


def test_everyone_keeps_their_number_order_password_and_session_and_still_sees_everyone(new_database):
    with new_database(migrated=False) as url, connect(url) as db:
        migrate(db, up_to=10)
        db.execute(BEFORE)
        for number in (1, 2, 3):
            db.execute(
                "INSERT INTO credentials (token_hash, kind, account_id, label, created_at, expires_at)"
                " VALUES (%s, 'session', %s, '', now(), now())",
                (sha256(f"session {number}".encode()).digest(), number),
            )
        migrate(db)

        for resident in (1, 2):
            told = [(one.id, str(one.duty), bool(one.tested_at)) for one in contacts_in_circle(db, resident)]
            assert told == [(number, "20:00-08:00", True) for number in (4, 3, 2, 1)]
        for number, name, sees in ((1, "other", [3]), (2, "ben", [1, 2]), (3, "anna", [1, 2])):
            account_id = credentials.find(db, Kind.SESSION, f"session {number}", 0).account_id
            assert accounts.password_hashes(db, f"{name}@care.test") == {account_id: f"hash {number}"}
            assert residents_in_circle(db, account_id) == sees
        both = [one.id for one in persons.people_of(db, 1) if one.has_account and one.is_contact]
        assert both == [1]  # neither of two Bens, nor a contact whose namesake was revoked
        assert accounts.accounts_with(db, "gone@care.test")[0].standing == "revoked"
