"""An S3 server and a MariaDB of the tests' own, on loopback."""

import getpass
import json
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa

from tests.support.servers import free_port, is_listening, program, wait_until

BUCKET = "shelfgate"
ACCESS_KEY, SECRET_KEY = "tester", "a-secret-for-tests"


@contextmanager
def running(command, folder):
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def wait_for(condition):
        wait_until(lambda: process.poll() is not None or condition(), command[0])
        assert process.poll() is None, (folder / "log").read_text()[-2000:]

    try:
        yield wait_for
    finally:
        process.kill()
        process.wait()


@contextmanager
def s3_server(folder):
    """SeaweedFS. Yields the settings that reach its bucket, which name every credential so that none is looked for."""
    import boto3
    from botocore.exceptions import ClientError

    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as held:
        ports = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}
    user = {"name": "tester", "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",  # else it waits out an election
        "master.volumeSizeLimitMB": 64,
        "volume.max": 30,
        "volume.minFreeSpace": "50MiB",
        "filer.localSocket": folder / "filer.sock",
        "s3.localSocket": folder / "s3.sock",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [program("weed"), "-logtostderr", "server", "-s3", *(f"-{n}={value}" for n, value in options.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    client = boto3.Session(ACCESS_KEY, SECRET_KEY).client("s3", "us-east-1", endpoint_url=endpoint)

    def takes_a_write():
        with suppress(ClientError):
            client.create_bucket(Bucket=BUCKET)
        with suppress(ClientError):
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")

    with running(command, folder) as wait_for:
        wait_for(lambda: is_listening(ports["s3.port"]) and takes_a_write())
        yield {"s3_endpoint": endpoint, "s3_access_key": ACCESS_KEY, "s3_secret_key": SECRET_KEY}


@contextmanager
def mariadb_server(folder):
    """Yields the URL of an empty database, whose default character set is latin1."""
    server, port = program("mariadbd"), free_port()
    own = ["--no-defaults", f"--datadir={folder / 'data'}", f"--user={getpass.getuser()}", "--innodb-log-file-size=16M"]
    install = [program("mariadb-install-db"), *own, "--auth-root-authentication-method=normal", "--skip-name-resolve"]
    subprocess.run(install, check=True, capture_output=True)
    where = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder / 'sock'}"]
    with running([server, *own, *where, "--innodb-flush-log-at-trx-commit=2"], folder) as wait_for:
        wait_for(lambda: is_listening(port))
        url = f"mariadb+pymysql://root@127.0.0.1:{port}"
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as conn:
            conn.exec_driver_sql("CREATE DATABASE shelfgate")
        yield f"{url}/shelfgate"
