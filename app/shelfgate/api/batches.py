"""Changing products with JSON."""

import hashlib
from json import dumps
from typing import Annotated, Any

from flask import request
from pydantic import BaseModel, Field, PlainValidator, ValidationError
from pydantic_core import from_json

from shelfgate.api.access import actor, merchant_named, site
from shelfgate.api.base_models import Body, MerchantCode
from shelfgate.api.patches import ProductPatch
from shelfgate.api.spec import Routes
from shelfgate.api.tasks import Task, task_as_it_is
from shelfgate.catalog.categories import GENERAL
from shelfgate.errors import ApiCode
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import ImportMode, TaskType
from shelfgate.pipeline.tasks import NewTask
from shelfgate.sources import api_batches
from shelfgate.sources.api_batches import Wanted
from shelfgate.sources.sheets import uploads

routes = Routes("Batches", "Patches in JSON. They are checked, scored and reviewed like the rows of a file.")

_MAX_PROBLEMS = 10


def _read_alone(given: Any) -> Wanted:
    """A patch that does not fit the model fails as an item, and the batch goes on."""
    try:
        return ProductPatch.model_validate_json(dumps(given)).wanted
    except ValidationError as error:
        problems = [
            ApiCode.PATCH_INVALID.error(".".join(map(str, one["loc"]))[:255] or "patch", cause=one["msg"])
            for one in error.errors(include_input=False)[:_MAX_PROBLEMS]
        ]
    key = given.get("product") if isinstance(given, dict) else None
    return Wanted(key[:255] if isinstance(key, str) else "", problems=problems)


class Batch(Body):
    merchant: MerchantCode = None
    title: str = Field("API batch", min_length=1, max_length=255, description="What the console calls the task.")
    category: str = Field(GENERAL, max_length=64, description="For new products that name none.")
    mode: ImportMode = Field(
        ImportMode.UPSERT, description="`create` changes no product, and `update` adds no product or SKU."
    )
    dry_run: bool = Field(False, description="Stop at the plan, as a `DRAFT` with a `forecast`.")
    approve: bool = Field(False, description="Also approve what would wait for review. For admins only.")
    patches: list[Annotated[Wanted, PlainValidator(_read_alone, json_schema_input_type=ProductPatch)]] = Field(
        min_length=1, max_length=BATCH, description="One for each product."
    )


class BatchHeaders(BaseModel):
    key: str = Field(
        alias="Idempotency-Key",
        pattern=r"^[!-~]{1,255}$",
        description="Any text without spaces that you use for this batch alone, such as a UUID.",
    )


@routes.post("/batches", Permission.SUBMIT, status=202)
def create_batch(headers: BatchHeaders, json: Batch) -> Task:
    """Send a batch of patches.

    Each patch is one item of the task, and succeeds or fails as a whole and by itself, even if it is malformed.
    The same key with the same body gives the same task, as it stands by then. With another body it is refused as
    `IDEMPOTENCY_KEY_REUSED`. Each user has keys of their own, and they do not expire.
    """
    if json.approve and not actor().is_admin:
        raise ApiCode.APPROVAL_NOT_PERMITTED.refusal("approve")
    merchant = merchant_named(json.merchant)
    with site().db.read() as conn:
        category = uploads.category_code(conn, json.category)
    new = NewTask(
        TaskType.OPS_EDIT,
        merchant.id,
        json.title,
        category,
        json.mode,
        confirmed=not json.dry_run,
        approve_all=json.approve,
    )
    # Neither spacing nor the order of members makes it another body.
    digest = hashlib.sha256(dumps(from_json(request.get_data()), sort_keys=True).encode()).hexdigest()
    task = api_batches.submit(site(), actor(), merchant, new, json.patches, key=headers.key, digest=digest)
    return task_as_it_is(task.id)
