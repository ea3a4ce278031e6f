"""Keywords that show what kind of value a column holds, for headers that are no field's name.

Every pattern is searched for in `spaced(header)`, so it is written in lower case and without Latin accents.
"""

import re
import unicodedata

from shelfgate.formats.values.currency import mark_in_header


def spaced(header: str) -> str:
    """Normalise a header to lower-case words: `discountValue` and `Discount (value)` both give `discount value`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", header[:200]))
    text = unicodedata.normalize("NFC", re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", text)).casefold()
    return " ".join(re.findall(r"[^\W_]+|%", re.sub(r"/(?= ?\d)", " per ", text.replace("+", " plus "))))


def matches(header: str, *patterns: re.Pattern[str]) -> bool:
    """Whether a header has a keyword of any of these patterns."""
    return any(pattern.search(spaced(header)) for pattern in patterns)


def _any_of(*parts: str) -> re.Pattern[str]:
    """Compile alternatives into one pattern, with `<` and `>` for the start and the end of a word."""
    return re.compile("|".join(parts).replace("<", r"(?<![a-zа-я])").replace(">", "(?![a-zа-я])"))


_TAXES = "(?:tax(?:es)?|vat|gst|mw ?st|ust|steuer|mehrwertsteuer|tva|iva|igic|impuestos?|btw|moms|ндс|налог[аио]?)"
_RATE = r"(?:[\d ]+% )?"

PRICE = _any_of("price|pricing|preis|prix|<tarif>|precio|prezzo|preco|prijs|<pris>|<cena>|цена|стоимость|价|價|価")
# What the shop pays or earns, or what only some of its buyers pay.
COST = _any_of(
    "cost|wholesale|purchas|<buy(?! (?:it )?now)|supplier|dealer|<trade|b2b|member|margin|markup|profit|commission",
    "<cogs>|<fob>|成本|进价|进货|采购|批发|供货|会员|毛利|利润|佣金|批發|進|仕入|原価|卸",
    "einkauf|<h?ek>|einstand|kosten|handler|grosshandel|<marge|achat|<gros>|revient|<cout|compra|mayor",
    "acquisto|inkoop|закуп|<опт|себестоим|дилер|маржа|наценк",
)
# `Standard price` is the cost in Odoo, and the regular price in other sheets.
COST_OR_PRICE = _any_of("^standard price")
LIST_PRICE = _any_of(
    "<list(?!ing)|<old>|<prev|<was>|<orig|compar|recommend|suggest|strike|msrp|<rrp>|<mrp>",
    "<uvp>|<pvc>|<pvpr>|empfohlen",
    "streich|<alter>|conseill|barre>|<ancien|anterior|recomend|市场|原价|原價|划线|吊牌|建议|<стар|<ррц>|рекоменд",
)
# A list price in this wording is, in many ERP systems, the price that buyers pay.
LIST_OR_PRICE = _any_of("^(?:list price|listenpreis|precio de lista|定価)")
# Amounts and numbers that have no bearing on what a buyer pays for the item.
NOT_FOR_BUYERS = _any_of(
    "<ship|deliver|freight|postage|total(?! price)|compet|versand|fracht|gesamt|grundpreis",
    "livraison|<envio|достав|итого|сумма",
    "运费|邮费|总|评价|^金额$|<(?:id|code|class|group|type|rules?|mode|text|label|category|klasse|gruppe)>",
)
MEASURE = _any_of(
    "weight|<wt>|<mass|width|height|length|depth|diam|thick|dimension|<size|volume|capacity|<area|<[lwhd]>",
    "<(?:k?g|lbs?|oz|[cm]m|m[l23]|inch(?:es)?|cbm)>|watt|volt|power|rating|score|stars|review|<rank|<sort|position",
    "year|<age>|<days?>|weeks|months|time|delay|warranty|<(?:no|nr|num|number|row|line|index|page|version)>|count>",
    "limit|<min|<max|<moq>|reorder|safety|<low>|sold|views|points|latitude|longitude|<lat>",
    "<lng>|<hs>|<bin>|shelf|aisle",
    "model|temperat|platz|<qty|quantit|alcohol|<abv>|cotton|content|<notes?>|comment|remark",
    "gewicht|breite|hohe|lange|tiefe|grosse|durchmesser|inhalt|jahr|nummer|menge|anzahl|mindest|melde|zeit|bewertung",
    "poids|largeur|hauteur|longueur|profondeur|taille|annee|delai|peso|ancho|<alto>|altura|largo|talla|cantidad",
    "<вес|масса|ширин|высот|длин|глубин|объем|объём|размер|<год|номер|срок|рейтинг|количеств|<мин",
    "重|长|宽|高|尺|体积|容量|序号|排序|编号|数量|销量|评分|年|积分|天|预警|起订|备注",
)
DISCOUNT = _any_of(
    "discount|<disc>|rebate|reduction|markdown|<off>|saving|<promo|coupon|rabat|nachlass|skonto|remise|rabais|<solde",
    "descuento|<dto>|<dcto>|rebaja|sconto|desconto|korting|скидк|折|优惠|優惠|立减|满减|割引|値引",
)
DIFFERENCE = _any_of(
    "impact|<diff|<delta>|adjust|modifier (?:price|amount|value)|price (?:modifier|extra|change|offset|add)",
    "extra (?:price|charge)|additional (?:price|charge)|surcharge|upcharge|supplement|increase|<add ?on>|<fees?>",
    "deposit|eco ?tax|eco part|aufpreis|aufschlag|zuschlag|mehrpreis|preis(?:anderung|differenz)|pfand|majoration",
    "<ecart|recargo|suplemento|incremento|sobreprecio|toeslag|meerprijs|надбавк|доплат|разница|изменение цены",
    "uplift|price plus$|variation d[eu] prix|precio adicional|<dif?erenc|变动|增量|加价|差价|附加|加價|差額|差额|调价",
)
TAX = _any_of(f"<{_TAXES}>|taxe>|steuer|mw ?st|aliquota|税|稅")
WITHOUT_TAX = _any_of(
    f"<(?:ex|exc|excl|excluding|exclusive of|without|w o|before|pre|plus|no|ohne|exkl|zzgl|hors|sans|sin|mas|sem|senza"
    f"|без) (?:de |учета )?{_RATE}{_TAXES}>",
    f"<{_TAXES} (?:excl|exclu|free|no incl|esclus|not incl)|<net>|<nett|<net[oa]>|<p?u?ht>",
    "<excl>|untaxed|base imponible|нетто",
    "不含税|未税|未含税|税前|除税|未稅|不含稅|税抜|税別",
)
WITH_TAX = _any_of(
    f"<(?:inc|incl|including|inclusive of|with|after|mit|inkl|avec|con|com|с) (?:de )?{_RATE}{_TAXES}>",
    f"<{_TAXES} (?:incl|compris)|<gross>|brutto|<bruto>|<p?u?ttc>|<incl>|брутто|含税|含稅|税后|税込",
)
PRICE_UNIT = _any_of("price (?:unit|per$|basis|qty|quantity)|preis ?(?:einheit|basis|menge|per$|pro$)|^pe$|^per$",
                     "unite de prix|unidad de precio|计价单位|价格单位|цена за$")  # fmt: skip
PACK = _any_of(
    "<(?:pack|case|box|carton|ctn|lot|bundle|inner) ?(?:size|qty|quantity|of|count|pack|units)|^(?:pack|packing|lot)$",
    "<(?:units?|pcs|pieces|items|qty|quantity) (?:per|in) |<v?pe>|<ve>|verpackungseinheit|packung|gebinde",
    "^(?:sold (?:in|by|per|as)|vendu par|lot de)$|<в уп>|每件数",
    "conditionnement|colisage|<pcb>|par (?:lot|carton|boite|colis)|por (?:caja|paquete|pack)|<uds caja|embalaje",
    "упаковк|кратност|фасовк|装箱|包装数|包装规格|每箱|每包|箱规|入数|入數",
)
# `Price per 100`, `Preis je 100 Stk`, `Case price`
FOR_SEVERAL = _any_of(
    r"<(?:per|pro|je|par|pour|les|por|за) (?:0*(?:[2-9]|1\d)\d*(?!\d| ?(?:g|ml|г|мл)>)|dozen|hundred|thousand)",
    r"<(?:case|pack|box|carton|dozen|karton|caja|упаковку)>|每(?:百|千|箱|打|\d\d)|箱价",
)
SALE = _any_of(
    "<sale>|special|promo|offer|<deal|campaign|clearance|aktion|angebot|sonder|solde|offre|oferta|rebaja|акци|распрод",
    "促销|活动|特价|特價|セール",
)
START = _any_of("from|start|begin|since|effective|<ab>|<von>|debut|<du>|partir|inicio|desde|начал|<с>|开始|起|生效")
END = _any_of("<to>|<end|until|till|expir|<bis>|<fin>|<au>|jusqu|hasta|конец|оконч|<по>|<до>|结束|截止|止")
EFFECTIVE = _any_of("<valid|effective|gultig|valable|vigen|действ|生效")
RECORD_DATE = _any_of(
    "creat|updat|modif|added|export|import|<last|chang|edited|erstell|angelegt|ander|aktualis|<cree|mise a jour|<maj>",
    "actualiz|созда|обновл|измен|创建|更新|修改|录入|生产|best before|<mhd>|manufactur",
)
VISIBLE = _any_of(
    "visib|publish|publi[ceq]|<activ|<acti[fv]|enabled|<live>|online|listed|<show|display|<sell|sal(?:e)?able|sale ok",
    "<(?:for|on) sale|can be sold|orderable|purchasable|<web|shop>|<store|<site>|status|<state>",
    "sichtbar|aktiv|veroffentl|anzeig|freigabe|freige|verkauf|bestellbar",
    "en ligne|affich|en vente|vendable|<statut",
    "mostrar|habilit|en venta|estado|attivo|<ativo|zichtbaar|actief|widoczn|aktywn|synlig",
    "видим|показ|отображ|актив|публик|продаж|на сайте|статус",
    "выгру|上架|有效|显示|可见|启用|发布|在售|可售|销售|状态|顯示|公開|表示",
)
HIDDEN = _any_of(
    "hidden|<hide|invisible|disabled|inactiv|inacti[fv]|unpublish|unlisted|offline|archiv|discontinu|deleted|<delete$",
    "exclude|draft|private|blocked|obsolete|<eol>|not for sale|versteckt|verborgen|ausblend",
    "ausgeblend|unsichtbar|inaktiv",
    "deaktiv|gesperrt|geloscht|auslauf|masqu|<cache>|desactiv|supprime|ocult|descatalog|скры|архив|удал|отключ|неактив",
    "снят|下架|隐藏|停售|禁用|停用|删除|停产|非公開|非表示",
)
AVAILABLE = _any_of(
    "availab|in ?stock|verfugbar|lieferbar|vorratig|auf lager|disponib|en stock|наличи|доступ|有货|现货"
)
SOLD_OUT = _any_of("sold out|out of stock|unavailable|ausverkauft|epuise|rupture|agotado|缺货|售罄|无货")
# Yes-or-no columns that describe the item.
ATTRIBUTE_FLAG = _any_of(
    "<tax|<vat>|<ship|featured|fragile|gift|organic|vegan|<new>|best ?seller|digital|virtual|download|review|track",
    "custom|handmade|waterproof|<safe>|condition|thumbnail|<bio>|<neu>|versand|steuer|nouveau|nuevo|новин|<хит>",
    "包邮|新品|推荐|热销",
    "proof|resistant|<free>|friendly|recycl|washable|dishwasher|microwave|foldable|adjustable|stackable|reversible",
    "wireless|rechargeable|batter|assembl|includ|required|returnable|hazard|perishable|frozen|vegetarian|halal|kosher",
    "certified|outdoor|indoor|<has>|<contains>|zerbrechlich|spulmaschine|wasserdicht|lavable|<fragil|хрупк|易碎|防水",
)
STOCK = _any_of("stock|inventor|on hand|bestand|existencia|voorraad|остат|库存|庫存|在庫")
NOT_THE_STOCK = _any_of("<low>|<min|<max|safety|reorder|alert|threshold|value|mindest|melde|<мин|预警|安全")

# Words that may stand beside “price” in a header that still means the selling price.
_PLAIN_PRICE = _any_of(
    "selling|sales?|retail|consumer|customer|public|shop|store|online|web|internet|unit|item|product|variant|regular",
    "current|final|new|our|each|<in>|<en>|verkaufs|endkunden|laden|einzel|stuck|<end|<vk>|<pv>|<pu>|vente|unitaire",
    r"<de>|<al>|<ttc>|venta|<pvp>|unitario|розничн\w*|продажи|<руб\w*|销售|零售|商品|产品|门店|[售单格元%]|\d",
)
_LANGUAGES = (
    "(?:en|de|fr|es|it|nl|pt|pl|ru|zh|cn|ja|jp|ko|sv|da|fi|nb|cs|tr|ar|uk|ua|ro|hu|el|eng|deu|ger|fra|fre|spa|ita|rus)"
    "(?: [a-z]{2}| han[st])?|english|german|french|spanish|italian|dutch|portuguese|polish|russian|chinese|japanese"
    "|deutsch|englisch|franzosisch|francais|anglais|allemand|espanol|ingles|italiano|англ[а-я]*|рус[а-я]*"
)
_LANGUAGE = re.compile(rf"^(?:{_LANGUAGES}) | (?:in |en |auf |на )?(?:{_LANGUAGES})$| ?[中英日德法俄韩][文语] ?")


def without_language(header: str) -> str | None:
    """Return `title` for `title_de` or `English title`, or None if the header names no language."""
    rest, count = _LANGUAGE.subn("", spaced(header), 1)
    return rest if count else None


def qualifies_price(header: str) -> bool:
    """Whether a header with the word for a price also has words of unknown meaning, as `Staff price` does."""
    rest = spaced(header.replace(mark_in_header(header) or "\0", " "))
    for pattern in (WITHOUT_TAX, WITH_TAX):  # these match only the start of some words, as of `excluded`
        rest = re.sub(f"(?:{pattern.pattern})[a-z]*", " ", rest)
    for pattern in (FOR_SEVERAL, PRICE, _PLAIN_PRICE):
        rest = pattern.sub(" ", rest)
    return bool(rest.strip())


def is_net(header: str) -> bool:
    return matches(header, WITHOUT_TAX)


def is_gross(header: str) -> bool:
    return matches(header, WITH_TAX) and not is_net(header)
