"""Moving a resident to another home or team."""

from collections.abc import Sequence

from hearthwatch.actions.actor import Actor
from hearthwatch.errors import InputError
from hearthwatch.store.alerts import contacts, outbox
from hearthwatch.store.connection import Connection, allow_slow_transaction
from hearthwatch.store.people import households, moves
from hearthwatch.store.people.households import Resident


def move_to_home(db: Connection, actor: Actor, resident_id: int, home_id: int) -> None:
    """They keep their watch, history and routine, and within a team their circle. Their old home stays."""
    with db.transaction():
        allow_slow_transaction(db)
        resident = _locked(db, resident_id)
        homes = households.homes(db, None if actor.is_operator else resident.team_id)
        home = next((one for one in homes if one.id == home_id), None)
        if home is None:
            raise InputError(f"there is no home {home_id}")
        if home_id == resident.home_id:
            raise InputError("they live there already")
        if home.team_id != resident.team_id:
            _leave_team(db, actor, [resident])
        moves.move_to_home(db, resident_id, home_id, actor.now)
        if home.team_id != resident.team_id:
            _join_team(db, actor, [resident], home.team_id)
        unprotected = "" if home.model_id else " Until it is surveyed, no alert about rooms can be raised."
        _tell(db, actor, resident, "Moved", f"{actor.name} recorded a move to {home.name}.{unprotected}")
        actor.record(
            db, home.team_id, f"moved the resident from home {resident.home_id} to {home_id}", resident_id
        )


def move_to_team(db: Connection, actor: Actor, resident_id: int, team_id: int, *, housemates: bool) -> None:
    """Their home goes with them, and so must any `housemates`. For the operator, whom both teams trust."""
    with db.transaction():
        resident = _locked(db, resident_id)
        household = households.residents_of(db, resident.home_id)
        if team_id == resident.team_id:
            raise InputError("they are in that team already")
        if len(household) > 1 and not housemates:
            raise InputError("others live in their home: move all with --housemates, or give another --home")
        _leave_team(db, actor, household)
        moves.set_team_of_home(db, resident.home_id, team_id)
        _join_team(db, actor, household, team_id)
        for one in household:
            _tell(db, actor, one, "Now in your care", f"{actor.name} moved them to your team.")


def _locked(db: Connection, resident_id: int) -> Resident:
    households.lock_team(db, households.resident(db, resident_id).team_id)
    return households.resident(db, resident_id)


def _leave_team(db: Connection, actor: Actor, residents: Sequence[Resident]) -> None:
    for resident in residents:
        news = f"{actor.name} moved them to another team. You are told of no more of their alerts."
        title = f"No longer in your care: {resident.name}"
        outbox.queue_farewell(db, _circle(db, resident), title, news, actor.now)
        actor.record(db, resident.team_id, "moved the resident to another team", resident.id)


def _join_team(db: Connection, actor: Actor, residents: Sequence[Resident], team_id: int) -> None:
    moves.hand_over(db, [resident.id for resident in residents], team_id, actor.now)
    for resident in residents:
        actor.record(db, team_id, "moved the resident from another team", resident.id)


def _tell(db: Connection, actor: Actor, resident: Resident, title: str, news: str) -> None:
    outbox.queue_notice(db, _circle(db, resident), f"{title}: {resident.name}", news, actor.now, resident.id)


def _circle(db: Connection, resident: Resident) -> list[int]:
    return [] if resident.recorded else [one.id for one in contacts.contacts_in_circle(db, resident.id)]
