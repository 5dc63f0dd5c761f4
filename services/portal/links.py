"""Links that let someone in who has no password yet."""

from hearthwatch.clock import wall_clock
from hearthwatch.settings import Settings
from hearthwatch.store.connection import Connection
from hearthwatch.store.people import accounts, credentials
from hearthwatch.store.people.accounts import Role
from hearthwatch.store.people.credentials import Kind


def first_run_link(db: Connection, settings: Settings) -> str | None:
    """A one-time link that creates the first administrator, or none if there is one. It replaces the last."""
    if accounts.any_administrator_can_sign_in(db):
        return None
    return f"{settings.base_url}/welcome/{_replace(db, Kind.FIRST_RUN, None, wall_clock())}"


def invitation_link(db: Connection, settings: Settings, account_id: int, now: int) -> str:
    """A one-time link that sets the account's password, even if it was revoked. It replaces the last."""
    accounts.reinstate_account(db, account_id)
    return f"{settings.base_url}/invitation/{_replace(db, Kind.INVITATION, account_id, now)}"


def demo_link(db: Connection, settings: Settings, team_id: int) -> str:
    """A link that signs in as an administrator of a team of simulated residents, as often as it is opened."""
    email = f"demo-{team_id}@hearthwatch.invalid"
    if account := accounts.find_account(db, email):
        account_id = account.id
    else:
        account_id = accounts.add_account(db, team_id, email, "Demo visitor", Role.ADMINISTRATOR)
    return f"{settings.base_url}/demo/{_replace(db, Kind.DEMO, account_id, wall_clock())}"


def _replace(db: Connection, kind: Kind, account_id: int | None, now: int) -> str:
    with db.transaction():
        credentials.revoke_all(db, kind, account_id)
        return credentials.issue(db, kind, account_id, now)
