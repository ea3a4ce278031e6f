"""The tables."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0001"
down_revision = None

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}


def upgrade() -> None:
    op.create_table(
        "alert",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("subject", sa.String(length=128), nullable=False),
        sa.Column("open_key", sa.String(length=168)),
        sa.Column("params", columns.Packed(), nullable=False),
        sa.Column("raised_at", columns.Time(), nullable=False),
        sa.Column("cleared_at", columns.Time()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("open_key", name="uq_alert_open_key"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "brand",
        sa.Column("name_key", columns.Key(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("name_key"),
        **MYSQL,
    )
    op.create_table(
        "category_template",
        sa.Column("code", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.Column("created_by", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("code", "version"),
        **MYSQL,
    )
    op.create_table(
        "city",
        sa.Column("code", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.Column("name_key", columns.Key(), nullable=False),
        sa.Column("country", sa.String(length=2)),
        sa.PrimaryKeyConstraint("code"),
        **MYSQL,
    )
    op.create_index("ix_city_name_key", "city", ["name_key"])
    op.create_table(
        "conflict_resolution",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("resolved_by", sa.String(length=64), nullable=False),
        sa.Column("edit_task_id", columns.Id),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("task_id", "item_no"),
        **MYSQL,
    )
    op.create_table(
        "counter",
        sa.Column("name", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        **MYSQL,
    )
    op.create_table(
        "dead_letter_event",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("letter_id", columns.Id, nullable=False),
        sa.Column("actor", sa.String(length=64)),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("detail", columns.Packed(), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_dead_letter_event_letter_id", "dead_letter_event", ["letter_id"])
    op.create_table(
        "inspection_run",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("started_by", sa.String(length=64), nullable=False),
        sa.Column("started_at", columns.Time(), nullable=False),
        sa.Column("finished_at", columns.Time()),
        sa.Column("figures", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "job",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("lane", sa.Integer(), nullable=False),
        sa.Column("singleton", sa.String(length=128)),
        sa.Column("task_id", columns.Id),
        sa.Column("args", columns.Packed(), nullable=False),
        sa.Column("checkpoint", columns.Packed()),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("last_error", sa.Text()),
        sa.Column("due_at", columns.Time(), nullable=False),
        sa.Column("lease_token", sa.String(length=32)),
        sa.Column("worker_id", sa.String(length=128)),
        sa.Column("heartbeat_at", columns.Time()),
        sa.Column("rung_at", columns.Time()),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("singleton", name="uq_job_singleton"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_job_lane_due_at", "job", ["lane", "due_at"])
    op.create_index("ix_job_task_id", "job", ["task_id"])
    op.create_table(
        "jsonld_artifact",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("first_release", columns.Id, autoincrement=False, nullable=False),
        sa.Column("end_release", sa.BigInteger()),
        sa.Column("spu_id", columns.Id, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("category_code", sa.String(length=32), nullable=False),
        sa.Column("price", columns.Amount(), nullable=False),
        sa.Column("currency", sa.String(length=3), nullable=False),
        sa.Column("etag", sa.String(length=32), nullable=False),
        sa.Column("holder_id", columns.Id, nullable=False),
        sa.Column("body", columns.Markup()),
        sa.PrimaryKeyConstraint("sku_id", "first_release"),
        **MYSQL,
    )
    op.create_index("ix_jsonld_artifact_end_release", "jsonld_artifact", ["end_release"])
    op.create_index("ix_jsonld_artifact_first_release", "jsonld_artifact", ["first_release"])
    op.create_index("ix_jsonld_artifact_spu_id", "jsonld_artifact", ["spu_id"])
    op.create_table(
        "jsonld_pointer",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("current_release", sa.BigInteger(), nullable=False),
        sa.Column("newest_release", sa.BigInteger(), nullable=False),
        sa.Column("oldest_release", sa.BigInteger(), nullable=False),
        sa.Column("accepted_release", sa.BigInteger(), nullable=False),
        sa.Column("hold", columns.Packed()),
        sa.Column("rolled_back_by", sa.String(length=64)),
        sa.Column("rolled_back_at", columns.Time()),
        sa.PrimaryKeyConstraint("id"),
        **MYSQL,
    )
    op.create_table(
        "jsonld_price",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("sku_id", columns.Id, nullable=False),
        sa.Column("price", columns.Amount()),
        sa.Column("currency", sa.String(length=3), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("release_number", sa.BigInteger(), nullable=False),
        sa.Column("rolled_back_by", sa.String(length=64)),
        sa.Column("served_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_jsonld_price_sku_id", "jsonld_price", ["sku_id"])
    op.create_table(
        "jsonld_product",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("stock_mark", sa.BigInteger(), nullable=False),
        sa.Column("sku_count", sa.Integer(), nullable=False),
        sa.Column("problem", columns.Packed()),
        sa.Column("next_change_at", columns.Time()),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_index("ix_jsonld_product_next_change_at", "jsonld_product", ["next_change_at"])
    op.create_table(
        "jsonld_release",
        sa.Column("number", columns.Id, autoincrement=False, nullable=False),
        sa.Column("cause", sa.String(length=16), nullable=False),
        sa.Column("watermark", sa.BigInteger(), nullable=False),
        sa.Column("sku_count", sa.Integer(), nullable=False),
        sa.Column("changed_count", sa.Integer(), nullable=False),
        sa.Column("style", columns.Packed(), nullable=False),
        sa.Column("restyled_total", sa.BigInteger(), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("served_at", columns.Time()),
        sa.Column("retired_at", columns.Time()),
        sa.PrimaryKeyConstraint("number"),
        **MYSQL,
    )
    op.create_index("ix_jsonld_release_retired_at", "jsonld_release", ["retired_at"])
    op.create_table(
        "jsonld_rollout",
        sa.Column("category_code", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("mode", sa.String(length=8), nullable=False),
        sa.PrimaryKeyConstraint("category_code"),
        **MYSQL,
    )
    op.create_table(
        "merchant",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("code", sa.String(length=64), nullable=False),
        sa.Column("code_key", columns.Key(), nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("currency", sa.String(length=3)),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("code_key", name="uq_merchant_code_key"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "outbox_consumer",
        sa.Column("name", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("label", sa.String(length=100)),
        sa.Column("watermark", sa.BigInteger(), nullable=False),
        sa.Column("part", sa.Integer(), server_default="0", nullable=False),
        sa.Column("paused", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("replayed_at", columns.Time()),
        sa.Column("updated_at", columns.Time()),
        sa.PrimaryKeyConstraint("name"),
        **MYSQL,
    )
    op.create_table(
        "product_audit_log",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("actor", sa.String(length=64), nullable=False),
        sa.Column("action", sa.String(length=48), nullable=False),
        sa.Column("merchant_id", columns.Id),
        sa.Column("task_id", columns.Id),
        sa.Column("item_no", columns.Id),
        sa.Column("spu_id", columns.Id),
        sa.Column("trace_id", sa.String(length=32)),
        sa.Column("detail", columns.Packed(), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_product_audit_log_actor", "product_audit_log", ["actor"])
    op.create_index("ix_product_audit_log_spu_id", "product_audit_log", ["spu_id"])
    op.create_index("ix_product_audit_log_task_id_item_no", "product_audit_log", ["task_id", "item_no"])
    op.create_index("ix_product_audit_log_trace_id", "product_audit_log", ["trace_id"])
    op.create_table(
        "product_change_log",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("changes", columns.Packed(), nullable=False),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("item_no", sa.Integer(), nullable=False),
        sa.Column("author", sa.String(length=64), nullable=False),
        sa.Column("approver", sa.String(length=64)),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id", "version"),
        sqlite_with_rowid=False,
        **MYSQL,
    )
    op.create_index("ix_product_change_log_task_id", "product_change_log", ["task_id"])
    op.create_table(
        "product_change_request",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("product_key", columns.Key(), nullable=False),
        sa.Column("spu_id", columns.Id),
        sa.Column("title", sa.String(length=255), nullable=False),
        sa.Column("base_version", sa.Integer()),
        sa.Column("published_version", sa.Integer()),
        sa.Column("payload_hash", sa.String(length=32), nullable=False),
        sa.Column("row_count", sa.Integer(), nullable=False),
        sa.Column("risk_level", sa.String(length=8), nullable=False),
        sa.Column("review_policy", sa.String(length=16), nullable=False),
        sa.Column("risk_score", sa.Integer(), nullable=False),
        sa.Column("risk", columns.Recurring(), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("reviewer_id", sa.String(length=64)),
        sa.Column("review_note", sa.Text()),
        sa.Column("queued_at", columns.Time()),
        sa.Column("decided_at", columns.Time()),
        sa.Column("group_key", sa.String(length=160)),
        sa.Column("price_move", sa.Integer()),
        sa.Column("sale_starts_at", columns.Time()),
        sa.Column("queue_position", sa.BigInteger()),
        sa.Column("decision_id", columns.Id),
        sa.PrimaryKeyConstraint("task_id", "item_no"),
        **MYSQL,
    )
    op.create_index(
        "ix_product_change_request_merchant_id_product_key", "product_change_request", ["merchant_id", "product_key"]
    )
    op.create_index(
        "ix_product_change_request_status_task_id_item_no", "product_change_request", ["status", "task_id", "item_no"]
    )
    op.create_table(
        "product_field_override",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("field", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("supplier_id", columns.Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("until", columns.Time()),
        sa.Column("reason", columns.Title(), nullable=False),
        sa.Column("author", sa.String(length=64), nullable=False),
        sa.Column("task_id", columns.Id),
        sa.Column("offered", columns.Packed()),
        sa.Column("offered_at", columns.Time()),
        sa.Column("clashes", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id", "sku_id", "field"),
        **MYSQL,
    )
    op.create_index("ix_field_override_clashes", "product_field_override", ["clashes", "spu_id"])
    op.create_index("ix_field_override_supplier", "product_field_override", ["supplier_id", "clashes", "spu_id"])
    op.create_index("ix_product_field_override_until", "product_field_override", ["until"])
    op.create_table(
        "product_heat",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("heat", sa.Integer(), nullable=False),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_index("ix_product_heat_heat", "product_heat", ["heat"])
    op.create_table(
        "product_outbox_event",
        sa.Column("position", columns.Id, autoincrement=False, nullable=False),
        sa.Column("spu_id", columns.Id, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("event_types", sa.Integer(), nullable=False),
        sa.Column("trace_id", sa.String(length=32), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("position"),
        **MYSQL,
    )
    op.create_index("ix_product_outbox_event_spu_id", "product_outbox_event", ["spu_id"])
    op.create_table(
        "product_publish_snapshot",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("document", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id", "version"),
        **MYSQL,
    )
    op.create_table(
        "product_supply_dead_letter",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("task_id", columns.Id),
        sa.Column("item_no", sa.Integer()),
        sa.Column("first_task_id", columns.Id),
        sa.Column("retry_task_id", columns.Id),
        sa.Column("merchant_id", columns.Id),
        sa.Column("spu_id", columns.Id),
        sa.Column("category_code", sa.String(length=32)),
        sa.Column("product_key", columns.Key()),
        sa.Column("object_key", sa.String(length=255), nullable=False),
        sa.Column("error_stage", sa.String(length=16), nullable=False),
        sa.Column("error_type", sa.String(length=24), nullable=False),
        sa.Column("error_code", sa.String(length=64), nullable=False),
        sa.Column("problem", columns.Packed(), nullable=False),
        sa.Column("resend", sa.String(length=8)),
        sa.Column("payload", columns.Packed()),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("retry_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("next_retry_at", columns.Time()),
        sa.Column("assignee", sa.String(length=64)),
        sa.Column("fix_note", sa.Text()),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("resolved_at", columns.Time()),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_dead_letter_assignee", "product_supply_dead_letter", ["assignee", "resolved_at"])
    op.create_index("ix_dead_letter_category", "product_supply_dead_letter", ["category_code", "resolved_at"])
    op.create_index("ix_dead_letter_code", "product_supply_dead_letter", ["error_code", "resolved_at"])
    op.create_index(
        "ix_dead_letter_product", "product_supply_dead_letter", ["merchant_id", "resolved_at", "product_key"]
    )
    op.create_index("ix_dead_letter_stage", "product_supply_dead_letter", ["error_stage", "resolved_at"])
    op.create_index("ix_dead_letter_type", "product_supply_dead_letter", ["error_type", "resolved_at"])
    op.create_index("ix_product_supply_dead_letter_first_task_id", "product_supply_dead_letter", ["first_task_id"])
    op.create_index("ix_product_supply_dead_letter_next_retry_at", "product_supply_dead_letter", ["next_retry_at"])
    op.create_index("ix_product_supply_dead_letter_resolved_at", "product_supply_dead_letter", ["resolved_at"])
    op.create_index("ix_product_supply_dead_letter_retry_task_id", "product_supply_dead_letter", ["retry_task_id"])
    op.create_index("ix_product_supply_dead_letter_spu_id", "product_supply_dead_letter", ["spu_id"])
    op.create_index("ix_product_supply_dead_letter_status", "product_supply_dead_letter", ["status"])
    op.create_index(
        "ix_product_supply_dead_letter_task_id_item_no", "product_supply_dead_letter", ["task_id", "item_no"]
    )
    op.create_table(
        "product_supply_staging",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("object_type", sa.String(length=8), autoincrement=False, nullable=False),
        sa.Column("payload", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("task_id", "item_no", "object_type"),
        **MYSQL,
    )
    op.create_table(
        "product_supply_task_item",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("row_no", sa.Integer(), nullable=False),
        sa.Column("product_key", columns.Key(), nullable=False),
        sa.Column("object_key", sa.String(length=255), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("action", sa.String(length=16)),
        sa.PrimaryKeyConstraint("task_id", "item_no"),
        **MYSQL,
    )
    op.create_index(
        "ix_product_supply_task_item_task_id_product_key", "product_supply_task_item", ["task_id", "product_key"]
    )
    op.create_index(
        "ix_product_supply_task_item_task_id_status_item_no",
        "product_supply_task_item",
        ["task_id", "status", "item_no"],
    )
    op.create_table(
        "product_validation_result",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("item_no", sa.Integer(), nullable=False),
        sa.Column("layer", sa.String(length=16), nullable=False),
        sa.Column("code", sa.String(length=64), nullable=False),
        sa.Column("field", sa.String(length=255)),
        sa.Column("params", columns.Packed(), nullable=False),
        sa.Column("is_warning", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index(
        "ix_product_validation_result_task_id_code_item_no", "product_validation_result", ["task_id", "code", "item_no"]
    )
    op.create_index("ix_product_validation_result_task_id_item_no", "product_validation_result", ["task_id", "item_no"])
    op.create_table(
        "quality_issue",
        sa.Column("kind", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("opened_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "spu_id"),
        sqlite_with_rowid=False,
        **MYSQL,
    )
    op.create_index("ix_quality_issue_merchant_id_kind", "quality_issue", ["merchant_id", "kind"])
    op.create_table(
        "quality_score",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("score", sa.SmallInteger(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_index("ix_quality_score_merchant_id_score", "quality_score", ["merchant_id", "score"])
    op.create_index("ix_quality_score_score", "quality_score", ["score"])
    op.create_table(
        "quality_tally",
        sa.Column("merchant_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("subject", sa.String(length=8), autoincrement=False, nullable=False),
        sa.Column("value", sa.SmallInteger(), autoincrement=False, nullable=False),
        sa.Column("products", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("merchant_id", "subject", "value"),
        **MYSQL,
    )
    op.create_table(
        "report_day",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("counts", columns.Packed()),
        sa.Column("letters", columns.Packed()),
        sa.Column("standing", columns.Packed()),
        sa.Column("worst_lag_ms", sa.BigInteger()),
        sa.PrimaryKeyConstraint("day"),
        **MYSQL,
    )
    op.create_table(
        "report_entry",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("measure", sa.String(length=72), autoincrement=False, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("task_id", "measure"),
        **MYSQL,
    )
    op.create_index("ix_report_entry_measure_day_task_id", "report_entry", ["measure", "day", "task_id"])
    op.create_table(
        "review_group_decision",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("trigger_id", sa.String(length=64), nullable=False),
        sa.Column("reviewer_id", sa.String(length=64), nullable=False),
        sa.Column("outcome", sa.String(length=16), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("group_key", sa.String(length=160), nullable=False),
        sa.Column("merchant_id", columns.Id),
        sa.Column("task_id", columns.Id),
        sa.Column("seen_position", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", columns.Time(), nullable=False),
        sa.Column("total_count", sa.Integer(), nullable=False),
        sa.Column("decided_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("finished_at", columns.Time()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("trigger_id", name="uq_review_group_decision_trigger_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "review_note",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("item_no", sa.Integer()),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("author", sa.String(length=64), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("occasion", sa.String(length=64)),
        sa.Column("change_count", sa.Integer(), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_review_note_created_at", "review_note", ["created_at"])
    op.create_index("ix_review_note_merchant_id", "review_note", ["merchant_id"])
    op.create_index("ix_review_note_task_id_item_no", "review_note", ["task_id", "item_no"])
    op.create_table(
        "reviewed_price",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("prices", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "rule_template",
        sa.Column("kind", sa.String(length=16), autoincrement=False, nullable=False),
        sa.Column("code", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("updated_by", sa.String(length=64), nullable=False),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "code"),
        **MYSQL,
    )
    op.create_table(
        "schedule",
        sa.Column("kind", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("next_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("kind"),
        **MYSQL,
    )
    op.create_table(
        "search_document",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("terms", columns.LongText, nullable=False),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "search_posting",
        sa.Column("block", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("term", columns.Key(), autoincrement=False, nullable=False),
        sa.Column("members", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("block", "term"),
        sqlite_with_rowid=False,
        **MYSQL,
    )
    op.create_table(
        "sign_in_attempt",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("name_key", columns.Key(), nullable=False),
        sa.Column("address", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_sign_in_attempt_address", "sign_in_attempt", ["address"])
    op.create_index("ix_sign_in_attempt_name_key", "sign_in_attempt", ["name_key"])
    op.create_table(
        "site_setting",
        sa.Column("name", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("value", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
        **MYSQL,
    )
    op.create_table(
        "stock_balance",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("slot", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("on_hand", sa.BigInteger(), nullable=False),
        sa.Column("locked", sa.BigInteger(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("counted_at", columns.Time(), nullable=False),
        sa.Column("counted_by", columns.Id, nullable=False),
        sa.Column("moved_at", columns.Time()),
        sa.Column("lapses_at", columns.Time()),
        sa.PrimaryKeyConstraint("sku_id", "slot"),
        sqlite_with_rowid=False,
        **MYSQL,
    )
    op.create_table(
        "stock_code",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("sku_id", columns.Id, nullable=False),
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.String(length=16), nullable=False),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("ended_by", columns.Id),
        sa.Column("ended_at", columns.Time()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest", name="uq_stock_code_digest"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_stock_code_ended_by", "stock_code", ["ended_by"])
    op.create_index("ix_stock_code_sku_id_state", "stock_code", ["sku_id", "state"])
    op.create_index("ix_stock_code_task_id", "stock_code", ["task_id"])
    op.create_table(
        "stock_code_batch",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("sku_id", columns.Id, nullable=False),
        sa.Column("added", sa.Integer(), nullable=False),
        sa.Column("withdrawn", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("task_id"),
        **MYSQL,
    )
    op.create_index("ix_stock_code_batch_sku_id", "stock_code_batch", ["sku_id"])
    op.create_table(
        "stock_command",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("operation_id", columns.Key()),
        sa.Column("sku_id", columns.Id, nullable=False),
        sa.Column("command", columns.Packed(), nullable=False),
        sa.Column("balance", columns.Packed()),
        sa.PrimaryKeyConstraint("task_id", "item_no"),
        sa.UniqueConstraint("merchant_id", "operation_id", name="uq_stock_command_merchant_id_operation_id"),
        **MYSQL,
    )
    op.create_table(
        "stock_ledger",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("sku_id", columns.Id, nullable=False),
        sa.Column("slot", sa.String(length=64), nullable=False),
        sa.Column("operation", sa.String(length=16), nullable=False),
        sa.Column("on_hand_change", sa.BigInteger(), nullable=False),
        sa.Column("locked_change", sa.BigInteger(), nullable=False),
        sa.Column("on_hand_after", sa.BigInteger(), nullable=False),
        sa.Column("replaced_task_id", columns.Id),
        sa.Column("replaced_at", columns.Time()),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("item_no", sa.Integer()),
        sa.Column("actor", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_stock_ledger_sku_id", "stock_ledger", ["sku_id"])
    op.create_index("ix_stock_ledger_task_id", "stock_ledger", ["task_id"])
    op.create_table(
        "supplier_product_mapping",
        sa.Column("supplier_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("product_key", columns.Key(), autoincrement=False, nullable=False),
        sa.Column("variant", columns.Key(), autoincrement=False, nullable=False),
        sa.Column("supplier_code", sa.String(length=255)),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.String(length=8), nullable=False),
        sa.Column("as_of", columns.Time(), nullable=False),
        sa.Column("task_id", columns.Id, nullable=False),
        sa.Column("item_no", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("supplier_id", "product_key", "variant"),
        **MYSQL,
    )
    op.create_table(
        "supplier_sync_snapshot",
        sa.Column("batch_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("page_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("blob_key", sa.String(length=128), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("record_count", sa.Integer()),
        sa.Column("fetched_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("batch_id", "page_no"),
        **MYSQL,
    )
    op.create_index("ix_supplier_sync_snapshot_fetched_at", "supplier_sync_snapshot", ["fetched_at"])
    op.create_table(
        "task_sighting",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("seen", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("task_id"),
        **MYSQL,
    )
    op.create_table(
        "unmapped_value",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(length=16), autoincrement=False, nullable=False),
        sa.Column("word_key", columns.Key(), nullable=False),
        sa.Column("word", sa.String(length=255), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("product_key", columns.Key(), nullable=False),
        sa.PrimaryKeyConstraint("task_id", "item_no", "kind"),
        **MYSQL,
    )
    op.create_index("ix_unmapped_value_kind_word_key", "unmapped_value", ["kind", "word_key"])
    op.create_table(
        "value_mapping",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("word_key", columns.Key(), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("word", sa.String(length=255), nullable=False),
        sa.Column("target", sa.String(length=255), nullable=False),
        sa.Column("created_by", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index(
        "ix_value_mapping_kind_word_key_merchant_id", "value_mapping", ["kind", "word_key", "merchant_id"], unique=True
    )
    op.create_table(
        "webhook_attempt",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("message_id", columns.Id, nullable=False),
        sa.Column("started_at", columns.Time(), nullable=False),
        sa.Column("milliseconds", sa.Integer(), nullable=False),
        sa.Column("status_code", sa.Integer()),
        sa.Column("problem", columns.Packed()),
        sa.Column("excerpt", sa.Text(), nullable=False),
        sa.Column("retry_at", columns.Time()),
        sa.Column("asked_by", sa.String(length=64)),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_webhook_attempt_message_id", "webhook_attempt", ["message_id"])
    op.create_index("ix_webhook_attempt_started_at", "webhook_attempt", ["started_at"])
    op.create_table(
        "webhook_message",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("public_id", sa.String(length=32), nullable=False),
        sa.Column("endpoint_id", columns.Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("body", columns.Packed(), nullable=False),
        sa.Column("event_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("first_position", sa.BigInteger()),
        sa.Column("last_position", sa.BigInteger()),
        sa.Column("start_cursor", sa.String(length=24)),
        sa.Column("end_cursor", sa.String(length=24)),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_webhook_message_endpoint_id", "webhook_message", ["endpoint_id"])
    op.create_index("ix_webhook_message_endpoint_id_last_position", "webhook_message", ["endpoint_id", "last_position"])
    op.create_index("ix_webhook_message_endpoint_id_status", "webhook_message", ["endpoint_id", "status"])
    op.create_table(
        "worker",
        sa.Column("id", sa.String(length=128), autoincrement=False, nullable=False),
        sa.Column("lanes", sa.String(length=64), nullable=False),
        sa.Column("started_at", columns.Time(), nullable=False),
        sa.Column("heartbeat_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        **MYSQL,
    )
    op.create_table(
        "download",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("public_id", sa.String(length=32), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("task_id", columns.Id),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("format", sa.String(length=8), nullable=False),
        sa.Column("args", columns.Packed(), nullable=False),
        sa.Column("filename", sa.String(length=255), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("size", sa.BigInteger()),
        sa.Column("fetch_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("created_by", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_download_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("public_id", name="uq_download_public_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_download_merchant_id", "download", ["merchant_id"])
    op.create_index("ix_download_task_id", "download", ["task_id"])
    op.create_table(
        "product_spu_tab",
        sa.Column("id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("product_key", columns.Key(), nullable=False),
        sa.Column("display_key", sa.String(length=255), nullable=False),
        sa.Column("category_code", sa.String(length=32), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("folded_title", sa.Text(), nullable=False),
        sa.Column("description", columns.LongText),
        sa.Column("brand", sa.String(length=255)),
        sa.Column("images", columns.Packed(), nullable=False),
        sa.Column("url", sa.Text()),
        sa.Column("attributes", columns.Packed()),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("unsellable", columns.Packed()),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_product_spu_tab_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("merchant_id", "product_key", name="uq_product_spu_tab_merchant_id_product_key"),
        **MYSQL,
    )
    op.create_index("ix_spu_filters", "product_spu_tab", ["category_code", "status"])
    op.create_index("ix_spu_merchant_filters", "product_spu_tab", ["merchant_id", "category_code", "status"])
    op.create_table(
        "product_supply_draft",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("public_id", sa.String(length=32), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("spu_id", columns.Id),
        sa.Column("base_version", sa.Integer()),
        sa.Column("title", sa.String(length=255), nullable=False),
        sa.Column("typed", columns.Packed(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("window_token", sa.String(length=32)),
        sa.Column("task_id", columns.Id),
        sa.Column("updated_by", sa.String(length=64), nullable=False),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_product_supply_draft_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("public_id", name="uq_product_supply_draft_public_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_product_supply_draft_merchant_id_task_id", "product_supply_draft", ["merchant_id", "task_id"])
    op.create_index("ix_product_supply_draft_spu_id", "product_supply_draft", ["spu_id"])
    op.create_index("ix_product_supply_draft_task_id", "product_supply_draft", ["task_id"])
    op.create_table(
        "product_supply_task",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("public_id", sa.String(length=32), nullable=False),
        sa.Column("task_type", sa.String(length=32), nullable=False),
        sa.Column("trigger_id", sa.String(length=128)),
        sa.Column("trace_id", sa.String(length=32), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("source_type", sa.String(length=16), nullable=False),
        sa.Column("source_id", sa.String(length=64), nullable=False),
        sa.Column("operator_id", sa.String(length=64), nullable=False),
        sa.Column("title", columns.Title(), nullable=False),
        sa.Column("category_code", sa.String(length=32), nullable=False),
        sa.Column("mode", sa.String(length=16), nullable=False),
        sa.Column("options", columns.Packed(), nullable=False),
        sa.Column("upload_id", columns.Id),
        sa.Column("reading", columns.Packed()),
        sa.Column("dialect", sa.String(length=32)),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("approve_all", sa.Boolean(), nullable=False),
        sa.Column("cancel_requested", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("routine", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("current_stage", sa.String(length=16), nullable=False),
        sa.Column("refusal", columns.Packed()),
        sa.Column("total_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("pending_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("staged_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("publishing_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("review_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("success_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("skipped_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failed_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("warning_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("figures", columns.Packed(), nullable=False),
        sa.Column("is_tallied", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("held_by_rule", sa.String(length=32)),
        sa.Column("heartbeat_at", columns.Time()),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("started_at", columns.Time()),
        sa.Column("stage_started_at", columns.Time()),
        sa.Column("finished_at", columns.Time()),
        sa.Column("pruned_at", columns.Time()),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_product_supply_task_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("public_id", name="uq_product_supply_task_public_id"),
        sa.UniqueConstraint("task_type", "trigger_id", name="uq_product_supply_task_task_type_trigger_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_product_supply_task_is_tallied", "product_supply_task", ["is_tallied"])
    op.create_index("ix_product_supply_task_merchant_id_routine", "product_supply_task", ["merchant_id", "routine"])
    op.create_index("ix_product_supply_task_operator_id", "product_supply_task", ["operator_id"])
    op.create_index("ix_product_supply_task_pruned_at", "product_supply_task", ["pruned_at"])
    op.create_index("ix_product_supply_task_routine", "product_supply_task", ["routine"])
    op.create_index("ix_product_supply_task_status_routine", "product_supply_task", ["status", "routine"])
    op.create_index("ix_product_supply_task_trace_id", "product_supply_task", ["trace_id"])
    op.create_index("ix_product_supply_task_upload_id", "product_supply_task", ["upload_id"])
    op.create_table(
        "sale",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("percent", columns.Amount(), nullable=False),
        sa.Column("starts_at", columns.Time(), nullable=False),
        sa.Column("ends_at", columns.Time(), nullable=False),
        sa.Column("ended_at", columns.Time()),
        sa.Column("ended_by", sa.String(length=64)),
        sa.Column("ending_task_id", columns.Id),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_sale_merchant_id"),
        sa.PrimaryKeyConstraint("task_id"),
        **MYSQL,
    )
    op.create_index("ix_sale_merchant_id", "sale", ["merchant_id"])
    op.create_table(
        "saved_mapping",
        sa.Column("merchant_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("signature", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("choices", columns.Packed(), nullable=False),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_saved_mapping_merchant_id"),
        sa.PrimaryKeyConstraint("merchant_id", "signature"),
        **MYSQL,
    )
    op.create_table(
        "stock_store",
        sa.Column("merchant_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("code", sa.String(length=32), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_stock_store_merchant_id"),
        sa.PrimaryKeyConstraint("merchant_id", "code"),
        **MYSQL,
    )
    op.create_table(
        "supplier_sync_task",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("name", sa.String(length=64), nullable=False),
        sa.Column("name_key", columns.Key(), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("setup", columns.Packed(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("credential", columns.LongBytes),
        sa.Column("push_secret", columns.LongBytes),
        sa.Column("watermark", sa.String(length=64)),
        sa.Column("synced_at", columns.Time()),
        sa.Column("listed_at", columns.Time()),
        sa.Column("listed_count", sa.Integer()),
        sa.Column("last_task_id", columns.Id),
        sa.Column("quiet_until", columns.Time()),
        sa.Column("next_incremental_at", columns.Time()),
        sa.Column("next_full_at", columns.Time()),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_supplier_sync_task_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name_key", name="uq_supplier_sync_task_name_key"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "upload",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("public_id", sa.String(length=32), nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("filename", sa.String(length=255), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("blob_key", sa.String(length=128), nullable=False),
        sa.Column("created_by", sa.String(length=64), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("pruned_at", columns.Time()),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_upload_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("public_id", name="uq_upload_public_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_upload_pruned_at", "upload", ["pruned_at"])
    op.create_table(
        "user_account",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("name", sa.String(length=64), nullable=False),
        sa.Column("name_key", columns.Key(), nullable=False),
        sa.Column("password_hash", sa.String(length=255), nullable=False),
        sa.Column("roles", sa.String(length=128), nullable=False),
        sa.Column("merchant_id", columns.Id),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("session_key", sa.String(length=32), nullable=False),
        sa.Column("language", sa.String(length=16)),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_user_account_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name_key", name="uq_user_account_name_key"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "webhook_endpoint",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("consumer", sa.String(length=64), nullable=False),
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("event_types", columns.Packed(), nullable=False),
        sa.Column("alerts", sa.Boolean(), nullable=False),
        sa.Column("merchant_id", columns.Id),
        sa.Column("batch_size", sa.Integer(), nullable=False),
        sa.Column("per_minute", sa.Integer(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("secret", sa.LargeBinary(), nullable=False),
        sa.Column("old_secret", sa.LargeBinary()),
        sa.Column("old_secret_until", columns.Time()),
        sa.Column("failures", sa.Integer(), server_default="0", nullable=False),
        sa.Column("retry_at", columns.Time()),
        sa.Column("retry_was_asked", sa.Boolean()),
        sa.Column("sent_at", columns.Time()),
        sa.Column("delivered_at", columns.Time()),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.ForeignKeyConstraint(["merchant_id"], ["merchant.id"], name="fk_webhook_endpoint_merchant_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("consumer", name="uq_webhook_endpoint_consumer"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_table(
        "api_token",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("user_id", columns.Id, nullable=False),
        sa.Column("token_hash", sa.String(length=64), nullable=False),
        sa.Column("hint", sa.String(length=16), nullable=False),
        sa.Column("label", sa.String(length=255), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("used_at", columns.Time()),
        sa.Column("revoked_at", columns.Time()),
        sa.ForeignKeyConstraint(["user_id"], ["user_account.id"], name="fk_api_token_user_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("token_hash", name="uq_api_token_token_hash"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_api_token_user_id", "api_token", ["user_id"])
    op.create_table(
        "fulfillment_rule_tab",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_fulfillment_rule_tab_spu_id"),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "input_schema_tab",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_input_schema_tab_spu_id"),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "product_sku_tab",
        sa.Column("id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("spu_id", columns.Id, nullable=False),
        sa.Column("merchant_id", columns.Id, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("code", sa.String(length=255)),
        sa.Column("code_key", columns.Key()),
        sa.Column("options", columns.Packed()),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.Column("gtin", sa.String(length=64)),
        sa.Column("mpn", sa.String(length=255)),
        sa.Column("image", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("attributes", columns.Packed()),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_product_sku_tab_spu_id"),
        sa.PrimaryKeyConstraint("id"),
        **MYSQL,
    )
    op.create_index("ix_product_sku_tab_code_key_merchant_id", "product_sku_tab", ["code_key", "merchant_id"])
    op.create_index("ix_product_sku_tab_gtin", "product_sku_tab", ["gtin"])
    op.create_index("ix_product_sku_tab_spu_id", "product_sku_tab", ["spu_id"])
    op.create_table(
        "refund_rule_tab",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_refund_rule_tab_spu_id"),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "resource_tab",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_resource_tab_spu_id"),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "sellable_rule_tab",
        sa.Column("spu_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("definition", columns.Packed(), nullable=False),
        sa.ForeignKeyConstraint(["spu_id"], ["product_spu_tab.id"], name="fk_sellable_rule_tab_spu_id"),
        sa.PrimaryKeyConstraint("spu_id"),
        **MYSQL,
    )
    op.create_table(
        "supplier_sync_batch",
        sa.Column("id", columns.Id, autoincrement=True, nullable=False),
        sa.Column("supplier_id", columns.Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("status", sa.String(length=16), nullable=False),
        sa.Column("asked_by", sa.String(length=64)),
        sa.Column("event_id", sa.String(length=255)),
        sa.Column("args", columns.Packed(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("as_of", columns.Time(), nullable=False),
        sa.Column("checkpoint", columns.Packed()),
        sa.Column("watermark", sa.String(length=64)),
        sa.Column("page_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("record_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("request_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("failed_request_count", sa.Integer(), server_default="0", nullable=False),
        sa.Column("tries", sa.Integer(), server_default="0", nullable=False),
        sa.Column("next_try_at", columns.Time()),
        sa.Column("figures", columns.Packed(), nullable=False),
        sa.Column("problem", columns.Packed()),
        sa.Column("task_id", columns.Id),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.Column("finished_at", columns.Time()),
        sa.ForeignKeyConstraint(["supplier_id"], ["supplier_sync_task.id"], name="fk_supplier_sync_batch_supplier_id"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("supplier_id", "event_id", name="uq_supplier_sync_batch_supplier_id_event_id"),
        sqlite_autoincrement=True,
        **MYSQL,
    )
    op.create_index("ix_supplier_sync_batch_created_at", "supplier_sync_batch", ["created_at"])
    op.create_index("ix_supplier_sync_batch_status_supplier_id", "supplier_sync_batch", ["status", "supplier_id"])
    op.create_index("ix_supplier_sync_batch_supplier_id", "supplier_sync_batch", ["supplier_id"])
    op.create_index("ix_supplier_sync_batch_task_id", "supplier_sync_batch", ["task_id"])
    op.create_table(
        "product_offer_tab",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("price", columns.Amount(), nullable=False),
        sa.Column("compare_at_price", columns.Amount()),
        sa.Column("sale_price", columns.Amount()),
        sa.Column("sale_from", columns.Time()),
        sa.Column("sale_until", columns.Time()),
        sa.Column("price_valid_until", sa.Date()),
        sa.Column("currency", sa.String(length=3), nullable=False),
        sa.ForeignKeyConstraint(["sku_id"], ["product_sku_tab.id"], name="fk_product_offer_tab_sku_id"),
        sa.PrimaryKeyConstraint("sku_id"),
        **MYSQL,
    )
    op.create_table(
        "rate_plan_tab",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=255), nullable=False),
        sa.Column("price", columns.Amount(), nullable=False),
        sa.Column("breakfast", sa.Boolean(), nullable=False),
        sa.Column("refundable", sa.Boolean(), nullable=False),
        sa.Column("min_nights", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["sku_id"], ["product_sku_tab.id"], name="fk_rate_plan_tab_sku_id"),
        sa.PrimaryKeyConstraint("sku_id", "position"),
        **MYSQL,
    )
    op.create_table(
        "stock_config_tab",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("stock_kind", sa.String(length=16), nullable=False),
        sa.Column("availability", sa.String(length=16)),
        sa.ForeignKeyConstraint(["sku_id"], ["product_sku_tab.id"], name="fk_stock_config_tab_sku_id"),
        sa.PrimaryKeyConstraint("sku_id"),
        **MYSQL,
    )
