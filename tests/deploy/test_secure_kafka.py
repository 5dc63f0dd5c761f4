"""TLS and SASL on the real broker, through the gateway, the processor and the administration of the topic."""

import secrets
from contextlib import closing

import httpx
import pytest
from kafka import KafkaAdminClient
from kafka.admin import UserScramCredentialUpsertion
from kafka.errors import KafkaError
from msgspec.structs import replace

from hearthwatch.kafka_client import client_options
from hearthwatch.services.runtime.broker import broker_process, with_private_broker
from hearthwatch.services.runtime.fetching import run
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.ports import free_port
from hearthwatch.settings import read_settings

PASSWORD = "correct horse, battery=staple"


def certificate(folder, name):
    """Self-signed, for 127.0.0.1. Gives the certificate's file, and its key's."""
    files = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    run([*command, "-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]])
    return files


@pytest.fixture(scope="module")
def ways_in(tmp_path_factory):
    """The settings for each listener of one broker."""
    folder = tmp_path_factory.mktemp("secure")
    (broker_cert, broker_key), (our_cert, our_key) = (
        certificate(folder, "broker"),
        certificate(folder, "client"),
    )
    (folder / "keystore.pem").write_text(broker_key.read_text() + broker_cert.read_text())
    scram, mutual = free_port(), free_port()
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "keystore.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": our_cert,
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.scram.sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.scram.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
    }
    settings = replace(read_settings(), home=str(folder))
    with broker_process(
        settings, {"SCRAM": ("SASL_SSL", scram), "MUTUAL": ("SSL", mutual)}, properties
    ) as broker:
        broker.wait_until_ready()
        with closing(KafkaAdminClient(**client_options(with_private_broker(settings)))) as admin:
            admin.alter_user_scram_credentials(
                [UserScramCredentialUpsertion("care", "SCRAM-SHA-512", PASSWORD)]
            )
        yield {
            "password": {
                "kafka": f"127.0.0.1:{scram}",
                "kafka_protocol": "SASL_SSL",
                "kafka_ca_file": str(broker_cert),
                "kafka_username": "care",
                "kafka_password": PASSWORD,
            },
            "certificate": {
                "kafka": f"127.0.0.1:{mutual}",
                "kafka_protocol": "SSL",
                "kafka_ca_file": str(broker_cert),
                "kafka_cert_file": str(our_cert),
                "kafka_key_file": str(our_key),
            },
        }


@pytest.mark.parametrize("way", ["password", "certificate"])
def test_a_scan_passes_through_a_secured_broker(settings, db, ways_in, way, upload_and_await_a_scan):
    secured = replace(settings, kafka_topic=f"test-{secrets.token_hex(8)}", **ways_in[way])
    with (
        running_platform(secured, services=("gateway", "processor")),
        httpx.Client(base_url=secured.local_url, trust_env=False) as client,
    ):
        upload_and_await_a_scan(db, client)


@pytest.mark.parametrize(
    ("way", "mistake"),
    [
        ("password", {"kafka_password": "wrong"}),
        ("password", {"kafka_ca_file": None}),
        ("certificate", {"kafka_cert_file": None}),
    ],
)
def test_a_wrong_password_or_an_unproven_peer_gets_no_connection(private_settings, ways_in, way, mistake):
    options = client_options(replace(private_settings, **ways_in[way] | mistake))
    with pytest.raises(KafkaError):
        KafkaAdminClient(**options | {"bootstrap_timeout_ms": 1000})
