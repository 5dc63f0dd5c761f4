"""The path through a real broker and a real Faust worker, and the commands that run it."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import closing

import httpx
import psutil
import pytest
from aiokafka.errors import MessageSizeTooLargeError
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from msgspec.structs import replace

from hearthwatch.clock import DAY, HOUR
from hearthwatch.files.writing import write_scans
from hearthwatch.kafka_client import client_options, consumer_group, consumer_lag, ensure_topic
from hearthwatch.protocols.messages import encode
from hearthwatch.services.feeding import upload, wait_until_stored
from hearthwatch.services.gateway.kafka_sink import KafkaSink
from hearthwatch.services.runtime.platform import running_platform
from hearthwatch.simulator import simulate_home, simulate_survey, simulate_uploads
from hearthwatch.store.connection import connect
from tests.household import between, located, move_in, simulated
from tests.waiting import eventually

HELD_UP = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"


def hearthwatch(settings, *arguments, status=0):
    command = [sys.executable, "-m", "hearthwatch.services", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | settings.environment(), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr if status else done.stdout


def group_state(settings):
    with closing(KafkaAdminClient(**client_options(settings))) as admin:
        return admin.describe_groups([consumer_group(settings)])[consumer_group(settings)]["group_state"]


@pytest.fixture
def recording(tmp_path):
    survey, scans = tmp_path / "survey.csv", tmp_path / "scans.csv"
    with survey.open("w") as file:
        write_scans(file, simulate_survey(simulate_home(access_points=10), 120))
    with scans.open("w") as file:
        write_scans(file, between(simulated()[1], 20 * HOUR, DAY + 4 * HOUR))
    return survey, scans


def test_a_worker_killed_mid_stream_loses_and_repeats_nothing(cluster_settings, db):
    model, scans = simulated()
    scans, home = between(scans, 0, DAY), move_in(db, recorded=True).install(model)
    bodies = [body for _, body in simulate_uploads(scans, scans_per_upload=30)]
    with running_platform(cluster_settings, services=("gateway", "processor"), quiet=True) as platform:
        upload(cluster_settings, home.token, bodies[:80])
        eventually(home.scan_times)
        with db.transaction():  # it holds a batch that it has read and cannot yet store
            db.execute("SELECT FROM resident_states FOR UPDATE")
            upload(cluster_settings, home.token, bodies[80:160])
            eventually(lambda: db.execute(HELD_UP).rowcount)
            os.kill(platform.pid("processor"), signal.SIGKILL)
        upload(cluster_settings, home.token, bodies[150:])
        wait_until_stored(db, cluster_settings)
        assert home.scan_times() == scans.times.tolist()
        assert home.estimates() == located(model, scans)
        eventually(lambda: sum(consumer_lag(cluster_settings).values()) == 0)
        metrics = {name: httpx.get(platform.metrics_url(name)).text for name in ("gateway", "processor")}
    assert "hearthwatch_uploads_total 250" in metrics["gateway"]
    assert "hearthwatch_scan_to_row_seconds_count" in metrics["processor"]


def test_a_rebalance_while_a_workers_queue_is_full_loses_nothing(cluster_settings, db):
    model, scans = simulated()
    scans, homes = scans[:4000], [move_in(db).install(model) for _ in range(6)]
    ensure_topic(cluster_settings)
    sink = KafkaSink(cluster_settings)
    sink.write([sink.prepare(each.message) for home in homes for each in home.arrivals(scans, per_upload=1)])
    sink.close()

    with running_platform(cluster_settings, services=(), quiet=True) as platform:
        with db.transaction():
            db.execute("LOCK uploads")
            platform.add("first", "processor")
            eventually(lambda: db.execute(HELD_UP).rowcount)
            platform.add("second", "processor")
            eventually(lambda: group_state(cluster_settings) == "PreparingRebalance")
        eventually(lambda: sum(consumer_lag(cluster_settings).values()) == 0)
    assert [home.estimates() for home in homes] == [located(model, scans)] * len(homes)
    for worker in ("first", "second"):  # a restart would hide a crash
        assert "Traceback" not in (cluster_settings.data_folder / f"logs/{worker}.log").read_text()


def test_a_log_that_went_back_is_read_whole_and_committed(cluster_settings, db):
    """As when a broker is restored: the group's commit lies past the end of the partition."""
    settings, home, scans = replace(cluster_settings, kafka_partitions=1), move_in(db), simulated()[1]
    ensure_topic(settings)
    options = client_options(settings)
    with closing(KafkaConsumer(**options, group_id=consumer_group(settings))) as earlier:
        earlier.commit({TopicPartition(settings.kafka_topic, 0): OffsetAndMetadata(50, "", -1)})
    with (
        closing(KafkaSink(settings)) as sink,
        running_platform(settings, services=(), quiet=True) as platform,
    ):
        records = [sink.prepare(each.message) for each in home.arrivals(scans[:40], per_upload=1)]
        sink.write(records[:20])
        platform.add("processor", "processor")
        eventually(home.scan_times)
        sink.write(records[20:])
        eventually(lambda: consumer_lag(settings) == {0: 0})
    assert home.scan_times() == scans.times[:40].tolist()


def test_a_producer_whose_records_are_refused_is_replaced_and_leaves_no_thread(cluster_settings):
    before, sink = set(threading.enumerate()), KafkaSink(cluster_settings)
    with pytest.raises(MessageSizeTooLargeError):
        sink.write([(os.urandom(2**21), b"1")])
    sink.write([(os.urandom(300_000), b"1")] * 5)  # more than one batch holds
    sink.close()
    lanes = [TopicPartition(cluster_settings.kafka_topic, lane) for lane in range(4)]
    with closing(KafkaConsumer(**client_options(cluster_settings))) as reader:
        assert list(map(reader.end_offsets(lanes).get, lanes)) == [
            0,
            0,
            0,
            5,
        ]  # where Kafka's own clients put it
    eventually(lambda: set(threading.enumerate()) <= before)


def test_others_can_produce_and_an_undecodable_message_never_stops_a_partition(cluster_settings, db):
    model, scans = simulated()
    home = move_in(db).install(model)
    key, good = b"%d" % home.resident_id, encode(home.arrivals(scans[:5])[0].message)
    with running_platform(cluster_settings, services=("gateway", "processor"), quiet=True) as platform:
        producer = KafkaProducer(**client_options(cluster_settings))
        for value in (
            None,
            b"\xff\x00",
            b'{"kind": "\\ud800"}',
            good.replace(b'"version":1', b'"version":2'),
            good,
        ):
            producer.send(cluster_settings.kafka_topic, value, key).get(60)
        producer.close()
        wait_until_stored(db, cluster_settings)
        listening = psutil.Process(platform.pid("processor")).net_connections()
    assert home.estimates() == located(model, scans[:5])
    details = [
        detail for (detail,) in db.execute("SELECT detail FROM set_aside WHERE reason = 'undecodable'")
    ]
    assert len(details) == 4
    assert any("$.version" in detail for detail in details)
    assert {each.laddr.ip for each in listening if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_known_watches_are_accepted_while_the_database_is_down(private_settings, kafka):
    model, scans = simulated()
    settings = replace(private_settings, kafka=kafka, kafka_topic=f"down-{private_settings.port}")
    first, second = (body for _, body in simulate_uploads(scans[:10]))
    with running_platform(settings, services=("gateway", "processor"), quiet=True) as platform:
        with connect(platform.settings.database_url) as db:
            home = move_in(db).install(model)
            upload(settings, home.token, [first])
            wait_until_stored(db, settings)
        platform.stop("database")
        answer = httpx.post(
            f"{settings.local_url}/v1/scans",
            content=second,
            headers={"Authorization": f"Bearer {home.token}"},
        )
        assert answer.status_code == 202
        platform.start("database")
        with connect(platform.settings.database_url) as home.db:
            wait_until_stored(home.db, settings)
            assert home.estimates() == located(model, scans[:10])


@pytest.mark.parametrize("mode", ["settings", "cluster_settings"])
def test_replay_prints_what_locate_does_and_stays_and_days_follow(request, mode, recording, db, tmp_path):
    settings, (survey, scans) = request.getfixturevalue(mode), recording
    hearthwatch(settings, "train", survey, "--output", tmp_path / "model")
    assert hearthwatch(settings, "replay", survey, scans, "--keep") == hearthwatch(
        settings, "locate", tmp_path / "model", scans
    )
    counts = db.execute("SELECT (SELECT count(*) FROM stays), (SELECT count(*) FROM days)").fetchone()
    assert min(counts) > 0
    assert not db.execute("SELECT FROM deliveries").rowcount


def test_replay_leaves_nothing_behind_unless_it_is_told_to(settings, recording, db):
    assert hearthwatch(settings, "replay", *recording).count("\n") > 100
    assert not db.execute("SELECT FROM teams UNION ALL SELECT FROM heartbeats").rowcount
    assert [path.name for path in settings.data_folder.rglob("*")] == ["run"]


def test_the_demo_flags_a_change_of_routine_and_touches_no_real_database(settings, db):
    stories = hearthwatch(settings, "demo", "--once").split("Simulated resident ")[1:]
    restless, late = (
        next(story for story in stories if word in story.splitlines()[0]) for word in ("restless", "late")
    )
    assert "Alert, " in restless
    assert "Alert, " in late
    assert not db.execute("SELECT FROM teams").rowcount


def test_a_home_is_set_up_from_the_command_line(settings, recording, db, tmp_path):
    assert "not a time zone" in hearthwatch(settings, "home", "add", "Flat", "--timezone", "Mars", status=2)
    home = hearthwatch(settings, "home", "add", "Flat", "--timezone", "europe/london").strip()
    resident = hearthwatch(settings, "resident", "add", "=1+1", "--home", home).strip()
    assert len(hearthwatch(settings, "watch", "add", resident).strip()) == 32
    assert "kitchen" in hearthwatch(settings, "home", "train", home, recording[0])

    poor = tmp_path / "poor.csv"
    poor.write_text("time,room,a\n2024-03-04T08:00:00,kitchen,-50\n2024-03-04T08:00:09,attic,-60\n")
    assert "attic" in hearthwatch(settings, "home", "train", home, poor, status=2)
    kept = "SELECT (SELECT count(*) FROM models), count(*), count(retired_at) FROM survey_scans"
    assert db.execute(kept).fetchone() == (1, 600, 0)

    assert hearthwatch(settings, "home", "roll-back", home, 1) == "2\n"
    hearthwatch(settings, "resident", "charging", resident, "Bedroom", "22:00-7:00")
    assert db.execute("SELECT charging_until::text FROM residents").fetchone() == ("07:00:00",)
    assert hearthwatch(settings, "resident", "list").splitlines()[1].endswith(",'=1+1")
