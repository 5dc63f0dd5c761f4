"""The people who can sign in. One e-mail address may have an account in each of several teams."""

from dataclasses import dataclass
from enum import StrEnum

from psycopg.errors import UniqueViolation
from psycopg.rows import class_row

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar
from hearthwatch.store.people.persons import insert_person


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    CAREGIVER = "caregiver"


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    email: str
    name: str
    role: str
    standing: str  # invited, active or revoked
    team_id: int
    team: str
    timezone: str  # the team's, for times that belong to no resident
    has_second_factor: bool
    needs_second_factor: bool  # the team requires one, and they have none

    @property
    def is_administrator(self) -> bool:
        return self.role == Role.ADMINISTRATOR

    @property
    def signature(self) -> str:
        """How the record names them: two people may share a name."""
        return f"{self.name} ({self.email})"


_ACCOUNTS = """
    SELECT a.id, a.email, a.name, a.role, a.team_id, t.name AS team, team_timezone(t.id) AS timezone,
           CASE WHEN a.revoked_at IS NOT NULL THEN 'revoked'
                WHEN a.password_hash IS NULL THEN 'invited' ELSE 'active' END AS standing,
           a.totp_secret IS NOT NULL AS has_second_factor,
           a.totp_secret IS NULL AND t.requires_second_factor AS needs_second_factor
    FROM accounts a JOIN teams t ON t.id = a.team_id
"""


def add_account(db: Connection, team_id: int, email: str, name: str, role: Role) -> int:
    """For a new person, who is in every circle."""
    with db.transaction():
        person_id = insert_person(db, team_id, name)
        open_account(db, person_id, email, role)
    return person_id


def open_account(db: Connection, person_id: int, email: str, role: Role) -> None:
    """It has no password yet, so nobody can sign in to it."""
    try:
        db.execute("UPDATE people SET email = %s, role = %s WHERE id = %s", (email, role.value, person_id))
    except UniqueViolation:
        raise InputError(f"this team has an account for {email} already") from None


def email_key(typed: str) -> str:
    return typed.strip().lower()


def get_account(db: Connection, account_id: int) -> Account:
    if found := _select(db, "WHERE a.id = %s", account_id):
        return found[0]
    raise InputError(f"there is no account {account_id}")


def accounts_with(db: Connection, email: str) -> list[Account]:
    return _select(db, "WHERE a.email = %s ORDER BY t.name", email_key(email))


def list_accounts(db: Connection, team_id: int | None = None) -> list[Account]:
    return _select(db, "WHERE t.id = coalesce(%s, t.id) ORDER BY t.name, standing, a.name, a.id", team_id)


def any_administrator_can_sign_in(db: Connection) -> bool:
    found = db.execute("SELECT FROM accounts WHERE role = 'administrator' AND password_hash IS NOT NULL")
    return found.rowcount > 0


def password_hashes(db: Connection, email: str) -> dict[int, str]:
    """By account, of those with this address that can be signed in to."""
    query = (
        "SELECT id, password_hash FROM accounts WHERE email = %s AND password_hash IS NOT NULL ORDER BY id"
    )
    return dict(db.execute(query, (email_key(email),)).fetchall())


def set_password_hash(db: Connection, account_id: int, password_hash: str) -> None:
    """Whatever the old password opened is closed: every session, token and link."""
    db.execute("UPDATE accounts SET password_hash = %s WHERE id = %s", (password_hash, account_id))
    db.execute("DELETE FROM credentials WHERE account_id = %s", (account_id,))


def totp_secret_of(db: Connection, account_id: int) -> str | None:
    [(secret,)] = db.execute("SELECT totp_secret FROM accounts WHERE id = %s", (account_id,))
    return str(secret) if secret else None


def set_second_factor(db: Connection, account_id: int, secret: str | None, used_step: int | None) -> None:
    db.execute(
        "UPDATE accounts SET totp_secret = %s, totp_step = %s WHERE id = %s", (secret, used_step, account_id)
    )


def use_totp_step(db: Connection, account_id: int, step: int) -> bool:
    """False if the code of this step, or of a later one, has been used."""
    query = "UPDATE accounts SET totp_step = %(step)s WHERE id = %(id)s AND totp_step < %(step)s"
    return db.execute(query, {"id": account_id, "step": step}).rowcount == 1


def requires_second_factor(db: Connection, team_id: int) -> bool:
    return scalar(bool, db.execute("SELECT requires_second_factor FROM teams WHERE id = %s", (team_id,)))


def require_second_factor(db: Connection, team_id: int, required: bool) -> None:
    db.execute("UPDATE teams SET requires_second_factor = %s WHERE id = %s", (required, team_id))


def set_role(db: Connection, account_id: int, role: Role) -> None:
    db.execute("UPDATE accounts SET role = %s WHERE id = %s", (role.value, account_id))


def revoke_account(db: Connection, account_id: int, now: int) -> None:
    db.execute(
        "UPDATE accounts SET revoked_at = from_millis(%s), password_hash = NULL, totp_secret = NULL"
        " WHERE id = %s",
        (now, account_id),
    )
    db.execute("DELETE FROM credentials WHERE account_id = %s", (account_id,))


def reinstate_account(db: Connection, account_id: int) -> None:
    db.execute("UPDATE accounts SET revoked_at = NULL WHERE id = %s", (account_id,))


def _select(db: Connection, condition: str, value: object) -> list[Account]:
    return db.cursor(row_factory=class_row(Account)).execute(_ACCOUNTS + condition, (value,)).fetchall()
