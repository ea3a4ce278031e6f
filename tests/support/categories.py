"""Master data and templates as an admin would change them, and sheets for the shipped categories."""

from shelfgate.catalog.categories import MasterDataKind, brands, current_templates, mappings, templates
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.db import tables
from shelfgate.model.template import CategoryTemplate

HOTEL = (
    "product,sku,title,option:Room,price,rate_plans,city,latitude,longitude,refund_rule\n"
    "tejo,T-D,Tejo,Double,140,Flexible; 140; breakfast; refundable | Saver; 118,{city},38.707,-9.1355,FLEXIBLE\n"
    "tejo,T-S,,Suite,260,Flexible; 260,,,,\n"
)


def shirts(*brand_names, price=30):
    lines = (f"S{number},Shirt {number},{brand},{price},Linen\n" for number, brand in enumerate(brand_names))
    return "sku,title,brand,price,material\n" + "".join(lines)


def as_admin(site, action, *args, **options):
    return site.db.transact(lambda conn: action(conn, COMMAND_LINE, *args, **options))


def add_brand(site, name):
    as_admin(site, brands.add, name)


def map_word(site, kind, word, target, *merchant_id):
    as_admin(site, mappings.save, MasterDataKind(kind), word, target, *merchant_id)


def template(site, code):
    with site.db.read() as conn:
        return current_templates(conn).get(code)


def change_category(site, code, **changes):
    as_admin(site, templates.save, CategoryTemplate.model_validate(dict(template(site, code)) | changes))


def letters(shop):
    return [(row.object_key, row.error_type, row.error_code, row.status) for row in shop.rows(tables.dead_letter)]
