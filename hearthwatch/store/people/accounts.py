"""The accounts of administrators and caregivers."""

from dataclasses import dataclass
from enum import StrEnum

from psycopg.rows import class_row

from hearthwatch.errors import InputError
from hearthwatch.store.connection import Connection, scalar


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
                WHEN a.password_hash IS NULL THEN 'invited' ELSE 'active' END AS standing
    FROM accounts a JOIN teams t ON t.id = a.team_id
"""


def add_account(db: Connection, team_id: int, email: str, name: str, role: Role) -> int:
    """It has no password yet, so nobody can sign in to it."""
    added = db.execute(
        "INSERT INTO accounts (team_id, email, name, role) VALUES (%s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING RETURNING id",
        (team_id, email, name, role.value),
    )
    if not added.rowcount:
        raise InputError(f"there is already an account for {email}")
    return scalar(int, added)


def email_key(typed: str) -> str:
    return typed.strip().lower()


def get_account(db: Connection, account_id: int) -> Account:
    return _select(db, "WHERE a.id = %s", account_id)[0]


def find_account(db: Connection, email: str) -> Account | None:
    return next(iter(_select(db, "WHERE a.email = %s", email_key(email))), None)


def list_accounts(db: Connection, team_id: int | None = None) -> list[Account]:
    return _select(db, "WHERE t.id = coalesce(%s, t.id) ORDER BY t.name, standing, a.name", team_id)


def any_administrator_can_sign_in(db: Connection) -> bool:
    found = db.execute("SELECT FROM accounts WHERE role = 'administrator' AND password_hash IS NOT NULL")
    return found.rowcount > 0


def password_hash_of(db: Connection, email: str) -> str | None:
    found = db.execute("SELECT password_hash FROM accounts WHERE email = %s", (email_key(email),)).fetchone()
    return found[0] if found else None


def set_password_hash(db: Connection, account_id: int, password_hash: str) -> None:
    """Whatever the old password opened is closed: every session, token and link."""
    db.execute("UPDATE accounts SET password_hash = %s WHERE id = %s", (password_hash, account_id))
    db.execute("DELETE FROM credentials WHERE account_id = %s", (account_id,))


def set_role(db: Connection, account_id: int, role: Role) -> None:
    db.execute("UPDATE accounts SET role = %s WHERE id = %s", (role.value, account_id))


def revoke_account(db: Connection, account_id: int, now: int) -> None:
    db.execute(
        "UPDATE accounts SET revoked_at = from_millis(%s), password_hash = NULL WHERE id = %s",
        (now, account_id),
    )
    db.execute("DELETE FROM credentials WHERE account_id = %s", (account_id,))


def reinstate_account(db: Connection, account_id: int) -> None:
    db.execute("UPDATE accounts SET revoked_at = NULL WHERE id = %s", (account_id,))


def _select(db: Connection, condition: str, value: object) -> list[Account]:
    return db.cursor(row_factory=class_row(Account)).execute(_ACCOUNTS + condition, (value,)).fetchall()
