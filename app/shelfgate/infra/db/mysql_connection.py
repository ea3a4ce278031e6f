"""PyMySQL's connection, quicker to open. RQ forks for each job, so each job opens one."""

import ssl
from typing import Any

import pymysql


class MysqlConnection(pymysql.Connection):
    def _create_ssl_ctx(self, sslp: Any) -> Any:
        """Without TLS options the driver encrypts where it can and checks no certificate, yet loads them all."""
        if sslp:
            return super()._create_ssl_ctx(sslp)  # type: ignore[misc]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context
