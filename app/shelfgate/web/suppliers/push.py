"""The route that suppliers push to. It checks a signature, and reads no cookie."""

import orjson
from flask import Response, request
from flask.typing import ResponseReturnValue

from shelfgate.errors import Refusal, SupplierCode
from shelfgate.infra.accounts import Permission
from shelfgate.sources.suppliers import push
from shelfgate.web.common.access import Views, site

views = Views("supplier_push", __name__)


@views.post("/push/<supplier_name>", Permission.PUBLIC)
def receive(supplier_name: str) -> ResponseReturnValue:
    body = b"" if (request.content_length or 0) > push.MAX_BYTES else _read(push.MAX_BYTES + 1)
    if max(len(body), request.content_length or 0) > push.MAX_BYTES:
        raise SupplierCode.SUPPLIER_PUSH_TOO_LARGE.refusal(limit=push.MAX_BYTES >> 20)
    supplier = push.verify(site(), supplier_name[:100], body, dict(request.headers))
    batch, is_new = push.receive(site(), supplier, request.headers["webhook-id"], body)
    return {"run": batch.id, "duplicate": not is_new}, 202 if is_new else 200


def _read(limit: int) -> bytes:
    body = bytearray()
    while len(body) < limit and (block := request.stream.read(limit - len(body))):
        body += block
    return bytes(body)


@views.errorhandler(Refusal)
def _refusal_response(refusal: Refusal) -> Response:
    problem = refusal.problem
    statuses = {"SUPPLIER_SIGNATURE_INVALID": 401, "SUPPLIER_PUSH_TOO_LARGE": 413, "DATA_KEY_WRONG": 503}
    status = statuses.get(problem.code.name, 422)
    details = {"title": problem.title, "status": status, "detail": problem.message, "code": problem.code.name}
    return Response(orjson.dumps(details), status, mimetype="application/problem+json")
