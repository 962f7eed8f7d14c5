"""Apache Kafka itself: one throw-away KRaft node on loopback ports."""

import base64
import itertools
import socket
import subprocess
import time
import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewPartitions, NewTopic

from harness import REPOSITORY, wait_until
from kafka.mock_broker import ANY_PARTITION, Payload, to_bytes

POM = Path(__file__).with_name("pom.xml")
CLASSPATH = REPOSITORY / "build" / "kafka.classpath"
USER, PASSWORD = "reader", "correct-horse"
KEY_PASSWORD = "battery-staple"
PROTOCOLS = ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]

# Starts in half the time, and idles cheaply.
SMALL_JVM = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
FAST_JVM = ["-Xms1g", "-Xmx1g", "-XX:+UseParallelGC", "-XX:-UsePerfData"]

SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "log.index.size.max.bytes": 1 << 20,
    "log.cleaner.backoff.ms": 200,
    "log.cleaner.dedupe.buffer.size": 8 << 20,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "ssl.keystore.type": "PEM",
    "ssl.truststore.type": "PEM",
    "listener.name.ssl.ssl.client.auth": "required",
}
LOGIN_MODULES = {
    "plain": f'plain.PlainLoginModule required user_{USER}="{PASSWORD}"',
    "scram-sha-256": "scram.ScramLoginModule required",
    "scram-sha-512": "scram.ScramLoginModule required",
}


def classpath() -> str:
    """Has Maven fetch the jars, unless it has done so for this pom.xml."""
    if not (
        CLASSPATH.exists()
        and CLASSPATH.stat().st_mtime > POM.stat().st_mtime
        and all(Path(jar).exists() for jar in CLASSPATH.read_text().split(":"))
    ):
        CLASSPATH.unlink(missing_ok=True)
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={CLASSPATH}"]
        subprocess.run(["mvn", "--batch-mode", "--quiet", "--file", POM, *goal], check=True)
    return CLASSPATH.read_text()


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [bound.getsockname()[1] for bound in sockets]


def make_certificate(folder: Path, name: str, key_password: str | None = None) -> Path:
    """Writes NAME.crt, signed by itself for 127.0.0.1, and NAME.key. Returns the former."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = [
        *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
        *("-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"),
        *(("-passout", f"pass:{key_password}") if key_password else ("-nodes",)),
        *("-keyout", str(key), "-out", str(certificate)),
    ]
    subprocess.run(command, capture_output=True, check=True)
    for path in (certificate, key):
        path.chmod(0o644)
    return certificate


def finish(futures: Mapping[Any, Future[Any]]) -> list[Any]:
    return [future.result() for future in futures.values()]


class RealBroker:
    """Keeps its files in `directory`, which PostgreSQL's user must be able to read for TLS.

    It listens once for each of PROTOCOLS; SSL asks for the certificate client.crt.
    """

    def __init__(self, directory: Path, jvm: list[str] = SMALL_JVM) -> None:
        self.directory = directory
        self._java = ["setpriv", "--pdeathsig=KILL", "java", *jvm, "-cp", classpath()]
        listeners = [*PROTOCOLS, "CONTROLLER"]
        ports = free_ports(len(listeners))
        self.addresses = {n: f"127.0.0.1:{port}" for n, port in zip(listeners, ports, strict=True)}
        self.address = self.addresses["PLAINTEXT"]
        self._settings = directory / "server.properties"
        self._log = directory / "broker.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._transaction_ids = itertools.count()

    def __enter__(self) -> "RealBroker":
        self._write_settings()
        cluster_id = "A" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]
        command = [*self._java, "kafka.tools.StorageTool", "format", "-t", cluster_id]
        for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
            command += ["--add-scram", f"{mechanism}=[name={USER},password={PASSWORD}]"]
        with self._log.open("ab") as log:
            subprocess.run([*command, "-c", self._settings], stdout=log, stderr=log, check=True)
        self.bring_up()
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def pid(self) -> int:
        assert self._process, "the broker is not running"
        return self._process.pid

    def bring_up(self) -> None:
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*self._java, "kafka.Kafka", self._settings],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._admin = AdminClient(self._client_settings())
        wait_until(self._is_ready, "Kafka to start", timeout=240)

    def take_down(self) -> None:
        assert self._process, "the broker is not running"
        self._process.terminate()
        self._process.wait()
        self._process = None

    def create_topic(
        self, topic: str, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        self.create_topics([topic], partitions, config)

    def create_topics(
        self, topics: list[str], partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        new = [NewTopic(topic, partitions, 1, config=dict(config or {})) for topic in topics]
        finish(self._admin.create_topics(new))
        for topic in topics:
            self._wait_for_partitions(topic, partitions)

    def delete_topics(self, topics: list[str] | None = None) -> None:
        """By default all but Kafka's own."""
        topics = topics or [topic for topic in self._topics() if not topic.startswith("__")]
        if topics:
            finish(self._admin.delete_topics(topics))
            wait_until(lambda: not set(topics) & set(self._topics()), "the topics to go")

    def grow_topic(self, topic: str, partitions: int) -> None:
        finish(self._admin.create_partitions([NewPartitions(topic, partitions)]))
        self._wait_for_partitions(topic, partitions)

    def delete_before(self, topic: str, offset: int, partition: int = 0) -> None:
        finish(self._admin.delete_records([TopicPartition(topic, partition, offset)]))

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        return Producer({**self._client_settings(), "enable.idempotence": True, **(settings or {})})

    def transactional_producer(self) -> Producer:
        producer = self.producer({"transactional.id": f"test-{next(self._transaction_ids)}"})
        producer.init_transactions()
        return producer

    def produce(
        self,
        topic: str,
        values: Iterable[Payload],
        partition: int = ANY_PARTITION,
        key: Payload = None,
        timestamp: int = 0,
    ) -> None:
        """Sends one message for each value, and returns once the broker holds them all."""
        failures: list[Any] = []
        producer = self.producer(
            {
                "enable.idempotence": False,
                "max.in.flight": 1,
                "sticky.partitioning.linger.ms": 0,
                "queue.buffering.max.messages": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: failures.append(error),
            }
        )
        producer.list_topics(topic)
        for value in values:
            producer.produce(topic, to_bytes(value), to_bytes(key), partition, timestamp=timestamp)
        producer.flush()
        assert not failures, failures[0]

    def offsets(self, topic: str, partition: int = 0) -> list[int]:
        """Those of the messages that a plain consumer gets."""
        settings = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True}
        consumer = Consumer({**self._client_settings(), **settings})
        consumer.assign([TopicPartition(topic, partition, -2)])
        found = []
        while (message := consumer.poll(60)) is not None and not message.error():
            found.append(message.offset() or 0)
        consumer.close()
        return found

    def _client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}

    def _topics(self) -> list[str]:
        return list(self._admin.list_topics(timeout=60).topics)

    def _wait_for_partitions(self, topic: str, count: int) -> None:
        def have_leaders() -> bool:
            latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
            ends = {TopicPartition(topic, number): latest for number in range(count)}
            try:
                self._admin.list_topics(topic, timeout=60)
                return all(end.offset >= 0 for end in finish(self._admin.list_offsets(ends)))
            except KafkaException:
                return False

        wait_until(have_leaders, f"the partitions of {topic}")

    def _is_ready(self) -> bool:
        if not self._process or self._process.poll() is not None:
            raise RuntimeError(f"Kafka has ended:\n{self._log.read_text()[-4000:]}")
        try:
            return bool(self._admin.list_topics(timeout=1).brokers)
        except KafkaException:
            time.sleep(0.1)
            return False

    def _write_settings(self) -> None:
        certificate = make_certificate(self.directory, "broker")
        keystore = self.directory / "broker.pem"
        keystore.write_text(certificate.with_suffix(".key").read_text() + certificate.read_text())
        settings = {
            **SETTINGS,
            "log.dirs": self.directory / "data",
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.addresses.items()),
            "listener.security.protocol.map": ",".join(
                [*(f"{name}:{name}" for name in PROTOCOLS), "CONTROLLER:PLAINTEXT"]
            ),
            "ssl.keystore.location": keystore,
            "ssl.truststore.location": make_certificate(self.directory, "client", KEY_PASSWORD),
        }
        for listener, (mechanism, module) in itertools.product(
            ("sasl_plaintext", "sasl_ssl"), LOGIN_MODULES.items()
        ):
            name = f"listener.name.{listener}.{mechanism}.sasl.jaas.config"
            settings[name] = f"org.apache.kafka.common.security.{module};"
        self._settings.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
