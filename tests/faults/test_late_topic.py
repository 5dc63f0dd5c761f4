import os
import sys
from contextlib import closing, suppress

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from hearthwatch.kafka_client import client_options, consumer_group
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.services.runtime.processes import Process
from hearthwatch.services.runtime.supervisor import Program
from hearthwatch.store.scans import heartbeats
from tests.waiting import eventually

WORKER = """
from hearthwatch.settings import read_settings
from hearthwatch.stream_processors.worker import run_worker
run_worker(read_settings(), read_settings().database_url)
"""


def has_joined(settings):
    with suppress(KafkaError), closing(KafkaAdminClient(**client_options(settings))) as admin:
        return consumer_group(settings) in str(admin.list_groups(states_filter=["Stable"]))
    return False


def test_a_worker_whose_broker_did_not_know_the_topic_yet_soon_asks_again(cluster_settings, db, tmp_path):
    program = Program([sys.executable, "-P", "-c", WORKER])
    cluster_settings.data_folder.mkdir()
    with Process("worker", tmp_path, lambda: program, os.environ | cluster_settings.environment()):
        eventually(lambda: has_joined(cluster_settings))
        with running_platform(cluster_settings, services=["gateway"]):
            eventually(lambda: heartbeats.stored_until(db), seconds=90)  # the client's default is 300
