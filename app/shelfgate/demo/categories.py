"""Sample products in each shipped category, and rows that wait for a brand and a city to be mapped."""

from sqlalchemy import Connection

from shelfgate.catalog.categories import MasterDataKind, brands, mappings
from shelfgate.demo.steps import import_sheet
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import SYSTEM, Actor, merchants
from shelfgate.infra.dead_letters import ActionName, DeadLetterAction, DeadLetterFilters, ErrorType
from shelfgate.infra.site import Site

_HOTELS = """\
product,sku,title,option:Room,price,rate_plans,city,address,latitude,longitude,star_rating,bed,max_guests,refund_rule
tejo,TEJO-D,Tejo Riverside,Double,140,Flexible; 140; breakfast; refundable | Saver; 118; 2 nights,Lisboa,12 Quay Street,38.7071,-9.1355,4,1 double bed,2,FLEXIBLE
tejo,TEJO-S,,Suite,260,Flexible; 260; breakfast; refundable,,,,,,1 king bed,4,
spree,SPREE-S,Spree Courtyard,Single,85,Standard; 85,Berlin,4 Canal Row,52.5128,13.4192,3,1 single bed,1,
douro,DOURO-D,Douro Terrace,Double,120,Flexible; 120; refundable,Oporto,7 Cellar Lane,41.1406,-8.6111,4,1 double bed,2,FLEXIBLE
"""  # noqa: E501

_SHOP = """\
category,product,sku,title,brand,option:Size,option:Value,price,material,face_value,valid_days,carrier
APPAREL,travel-shirt,SHIRT-S,Linen travel shirt,Wayfare,S,,59,100% linen,,,
APPAREL,travel-shirt,SHIRT-M,,,M,,59,,,,
APPAREL,rain-shell,SHELL-M,Packable rain shell,Wayfare Ltd.,M,,129,Recycled nylon,,,
APPAREL,sun-hat,HAT,Folding sun hat,Wayfare Ltd.,,,25,Cotton,,,
VOUCHER,gift-card,GIFT-50,Wayfare gift card,Wayfare,,50,50,,50,730,
VOUCHER,gift-card,GIFT-100,,,,100,95,,100,,
TOP_UP,roam,ROAM-20,Travel SIM top-up,,,,20,,20,,Roam Mobile
"""


def add(site: Site, operator: Actor) -> None:
    with site.db.write() as conn:
        travel = merchants.add(conn, SYSTEM, "wayfare", name="Wayfare Travel", trusted=True, currency="EUR")
        brands.add(conn, SYSTEM, "Wayfare")
        mappings.save(conn, SYSTEM, MasterDataKind.CITY, "Lisboa", "LIS")
    import_sheet(site, operator, travel, "hotels.csv", _HOTELS, category="HOTEL")
    import_sheet(site, operator, travel, "travel-shop.csv", _SHOP, category="APPAREL")


def assign_dead_letters(conn: Connection, operator: Actor) -> None:
    """Assign the dead letters about an unknown city to the operator, with a note."""
    filters = DeadLetterFilters(type=ErrorType.MAPPING_REQUIRED, code="CITY_NOT_FOUND")
    assign = DeadLetterAction(ActionName.ASSIGN, assignee=operator.name)
    note = DeadLetterAction(ActionName.NOTE, "Oporto is the English name of Porto.")
    for dead_letter in dead_letters.listing(conn, filters).rows:
        dead_letters.act(conn, operator, dead_letter.id, assign)
        dead_letters.act(conn, operator, dead_letter.id, note)
