"""The peer: django-import-export, reading the benchmark's CSV into one flat table. It prints what became of the rows.

`default` is the library as it comes. `tuned` is its fastest: no diff, one query for the existing rows, and bulk
statements for new rows. Its bulk updates take longer than plain ones.
"""

import argparse
import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django
import pymysql
import tablib
from django.conf import settings
from django.db import connection, models
from import_export import instance_loaders, resources

TUNED = {"skip_diff": True, "instance_loader_class": instance_loaders.CachedInstanceLoader}


def configure(database: str) -> None:
    """Set Django up. `database` is a MySQL URL or the path of a SQLite file."""
    chosen: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": database}
    if (url := urlsplit(database)).scheme:
        pymysql.install_as_MySQLdb()
        chosen = {
            "ENGINE": "django.db.backends.mysql",
            "NAME": url.path[1:],
            "HOST": url.hostname,
            "PORT": url.port,
            "USER": unquote(url.username or ""),
            "PASSWORD": unquote(url.password or ""),
        }
    settings.configure(DATABASES={"default": chosen}, INSTALLED_APPS=["benchmarks"])
    django.setup()


def flat_model(name: str, headers: list[str]) -> Any:
    typed = {
        "sku": models.CharField(max_length=255, unique=True),
        "description": models.TextField(),
        "price": models.DecimalField(max_digits=12, decimal_places=2),
        "compare_at_price": models.DecimalField(max_digits=12, decimal_places=2),
        "stock": models.IntegerField(),
        "weight": models.IntegerField(),
        "price_valid_until": models.DateField(),
    }
    fields = {name: typed.get(name) or models.CharField(max_length=255) for name in headers}
    meta = type("Meta", (), {"app_label": "benchmarks", "db_table": name})
    model: Any = type("Row", (models.Model,), fields | {"Meta": meta, "__module__": __name__})
    if model._meta.db_table not in connection.introspection.table_names():
        with connection.schema_editor() as editor:
            editor.create_model(model)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("database")
    parser.add_argument("mode", choices=["default", "tuned"])
    args = parser.parse_args()
    configure(args.database)
    data = tablib.Dataset().load(args.file.read_text(), format="csv")
    data.headers = [header.replace(":", "_") for header in data.headers]
    model = flat_model(f"peer-{args.mode}", data.headers)
    options = {"model": model, "import_id_fields": ("sku",), "exclude": ("id",)}
    if args.mode == "tuned":
        options |= TUNED | {"use_bulk": not model.objects.exists()}
    resource = type("Rows", (resources.ModelResource,), {"Meta": type("Meta", (), options)})
    print(json.dumps(resource().import_data(data, raise_errors=True).totals))


if __name__ == "__main__":
    main()
