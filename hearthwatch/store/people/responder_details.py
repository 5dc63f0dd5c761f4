"""What someone who answers an alert may need to know."""

from typing import NamedTuple

from hearthwatch.store.connection import Connection


class ResponderDetails(NamedTuple):
    """Its fields are also those of the forms, and the columns of a spreadsheet."""

    next_of_kin: str = ""
    way_in: str = ""
    doctor: str = ""


NOT_RECORDED = ResponderDetails()


def read_responder_details(db: Connection, resident_id: int) -> ResponderDetails:
    query = "SELECT next_of_kin, way_in, doctor FROM responder_details WHERE resident_id = %s"
    return ResponderDetails(*db.execute(query, (resident_id,)).fetchone() or ())


def save_responder_details(db: Connection, resident_id: int, details: ResponderDetails) -> None:
    db.execute(
        """INSERT INTO responder_details VALUES (%s, %s, %s, %s) ON CONFLICT (resident_id) DO UPDATE
           SET next_of_kin = excluded.next_of_kin, way_in = excluded.way_in, doctor = excluded.doctor""",
        (resident_id, *details),
    )
