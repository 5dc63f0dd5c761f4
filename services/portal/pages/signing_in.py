"""The pages of the ways in: a password, the first run's link, an invitation and the demo's link."""

from hearthwatch.actions import signing_in
from hearthwatch.actions.passwords import SHORTEST
from hearthwatch.actions.signing_in import Halfway
from hearthwatch.actions.teams import caring_teams
from hearthwatch.store.people.credentials import Kind

from ..forms import own_path
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

routes = Routes(Access.ANYONE)


@routes.get("/sign-in")
def sign_in_page(context: RequestContext) -> Reply:
    return context.show("sign_in.html", next=_destination(context))


@routes.post("/sign-in", sign_in_page, atomic=False)
def sign_in(context: RequestContext) -> Reply:
    form = context.form
    outcome = signing_in.sign_in(context.db, form["email"], form["password"], context.address, context.now)
    return _enter_or_ask(context, outcome)


@routes.get("/sign-in/{token:str}")
def second_step_page(context: RequestContext, token: str) -> Reply:
    link = signing_in.live_link(context.db, Kind.SIGNING_IN, token, context.now)
    return _enter_or_ask(context, [Halfway(signing_in.holder_of(context.db, link), token)])


@routes.post("/sign-in/{token:str}", second_step_page, atomic=False)
def finish_signing_in(context: RequestContext, token: str) -> Reply:
    session = signing_in.finish_signing_in(context.db, token, context.form["code"], context.now)
    return _enter_or_ask(context, session)


@routes.get("/welcome/{token:str}")
def welcome_page(context: RequestContext, token: str) -> Reply:
    signing_in.live_link(context.db, Kind.FIRST_RUN, token, context.now)
    return context.show("welcome.html", teams=caring_teams(context.db), shortest=SHORTEST)


@routes.post("/welcome/{token:str}", welcome_page)
def create_administrator(context: RequestContext, token: str) -> Reply:
    form = context.form
    session = signing_in.become_first_administrator(
        context.db, token, form["team"], form["email"], form["name"], form["password"], context.now
    )
    return context.begin_session(session, "/setup")


@routes.get("/invitation/{token:str}")
def invitation_page(context: RequestContext, token: str) -> Reply:
    link = signing_in.live_link(context.db, Kind.INVITATION, token, context.now)
    return context.show("invitation.html", invited=signing_in.holder_of(context.db, link), shortest=SHORTEST)


@routes.post("/invitation/{token:str}", invitation_page)
def accept_invitation(context: RequestContext, token: str) -> Reply:
    outcome = signing_in.accept_invitation(context.db, token, context.form["password"], context.now)
    return _enter_or_ask(context, outcome)


@routes.get("/demo/{token:str}")
def enter_demo(context: RequestContext, token: str) -> Reply:
    return context.begin_session(signing_in.enter_demo(context.db, token, context.now), "/")


def _enter_or_ask(context: RequestContext, outcome: str | list[Halfway]) -> Reply:
    if isinstance(outcome, str):
        return context.begin_session(outcome, _destination(context))
    return context.show("second_step.html", steps=outcome, next=_destination(context))


def _destination(context: RequestContext) -> str:
    return own_path(context.form["next"]) or "/"
