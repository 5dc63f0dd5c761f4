"""Requests generated from the published OpenAPI document, valid and not, against a running gateway."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    response_schema_conformance,
    status_code_conformance,
)

from hearthwatch.services.runtime.platform import running_platform
from tests.household import move_in, simulated

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_every_request_gets_a_documented_answer_and_none_breaks_the_pipeline(settings, db):
    home = move_in(db, paired=0).install(simulated()[0])
    with running_platform(settings, services=("gateway",), quiet=True):
        schema = schemathesis.openapi.from_url(f"{settings.local_url}/openapi.json")
        for path in ("/v1/scans", "/v1/surveys"):
            for mode in schemathesis.GenerationMode:

                @given(schema[path]["POST"].as_strategy(generation_mode=mode))
                @hypothesis_settings(max_examples=40, suppress_health_check=list(HealthCheck))
                def check(case):
                    case.call_and_validate(headers={"Authorization": f"Bearer {home.token}"}, checks=CHECKS)

                check()
    assert db.execute("SELECT FROM uploads").rowcount
    assert not db.execute("SELECT FROM set_aside WHERE reason = 'undecodable'").rowcount
