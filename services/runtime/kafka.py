"""Where Apache Kafka and its Java come from."""

import os
import re
import shutil
import ssl
from pathlib import Path

from hearthwatch.errors import InputError
from hearthwatch.settings import Settings

from .fetching import fetch_once, from_conda_forge, run

KAFKA_VERSION = "4.1.2"
OLDEST_JAVA = 17

_PROJECT = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>hearthwatch</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""


def java_with_kafka(settings: Settings) -> list[str]:
    """The start of a command that runs one of Kafka's classes."""
    java = _java(settings)
    folder = fetch_once(
        settings.cache_folder / f"kafka-{KAFKA_VERSION}",
        f"Apache Kafka {KAFKA_VERSION}",
        lambda folder: _download(settings, java, folder),
    )
    return [str(java), "-cp", f"{folder}/libs/*"]


def _java(settings: Settings) -> Path:
    installed = shutil.which("java")
    if installed and _major_version(installed) >= OLDEST_JAVA:
        return Path(installed).resolve()
    return (_fetched_tools(settings) / "java").resolve()


def _major_version(java: str) -> int:
    try:
        found = re.search(r'version "(\d+)', run([java, "-version"]))
    except InputError:  # macOS has a `java` that only offers to install one
        return 0
    return int(found[1]) if found else 0


def _fetched_tools(settings: Settings) -> Path:
    packages = ("openjdk 21.*", "maven 3.*", "openssl >=3.2")
    return from_conda_forge(settings.cache_folder / "openjdk-21", "Java and Maven", *packages)


def _download(settings: Settings, java: Path, folder: Path) -> None:
    maven = shutil.which("mvn") or _fetched_tools(settings) / "mvn"
    (folder / "pom.xml").write_text(_PROJECT)
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
    options = ["--batch-mode", "--quiet", "--strict-checksums", f"-Dmaven.repo.local={folder}/downloads"]
    authorities = ssl.get_default_verify_paths().cafile
    if authorities and java.is_relative_to(settings.cache_folder.resolve()):
        # A fetched Java trusts only its own list, which lacks the authority of a company's proxy or mirror.
        export = ["pkcs12", "-export", "-nokeys", "-jdktrust", "anyExtendedKeyUsage", "-in", authorities]
        export += ["-out", "trusted.p12", "-passout", "pass:public"]
        run([_fetched_tools(settings) / "openssl", *export], cwd=folder)
        options += ["-Djavax.net.ssl.trustStore=trusted.p12", "-Djavax.net.ssl.trustStorePassword=public"]
    run(
        [maven, *options, goal, "-DoutputDirectory=libs"],
        cwd=folder,
        env=os.environ | {"PATH": os.pathsep.join([str(java.parent), *os.get_exec_path()]), "JAVA_HOME": ""},
    )
    shutil.rmtree(folder / "downloads")
