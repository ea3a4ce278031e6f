"""Deflate for documents too short to repeat themselves: a preset dictionary supplies their names and usual values.

The first byte of the result names its dictionary. Stored data depends on each byte of one, so never edit a
dictionary; add another under a new byte.
"""

import zlib

_WINDOW = -13  # raw deflate, 8 kB. The default's tables take longer to copy than to use.
_DICTIONARIES: dict[int, bytes] = {}


class Codec:
    def __init__(self, mark: int, dictionary: bytes, level: int) -> None:
        _DICTIONARIES[mark] = dictionary
        self._mark = bytes([mark])
        self._primed = zlib.compressobj(level, wbits=_WINDOW, memLevel=3, zdict=dictionary)

    def pack(self, text: bytes) -> bytes:
        packer = self._primed.copy()
        return self._mark + packer.compress(text) + packer.flush()


def is_packed(stored: bytes) -> bool:
    return bool(stored) and stored[0] in _DICTIONARIES


def unpack(stored: bytes) -> bytes:
    """Decompress stored bytes. Plain JSON, which starts with no dictionary's byte, is returned as it is."""
    dictionary = _DICTIONARIES.get(stored[0]) if stored else None
    return stored if dictionary is None else zlib.decompressobj(_WINDOW, dictionary).decompress(stored[1:])


DOCUMENTS = Codec(
    1,
    b'"rate_plans":[{"name":"","breakfast":false,"refundable":true,"min_nights":"stock_kind":"availability":"'
    b'"sale_price":"","sale_from":"","sale_until":"T00:00:00Z","status":"offline","status":"online","image":"https://'
    b'{"flags":[],"level":"LOW","points":[0,0,0,0,0,0],"signals":["new",0,0,0,null,0,0,true]},false]}'
    b'","spu_id":null,"base_version":null,"patch":{"product":{"items":[],"counts":[[]],"restated":[]}'
    b'{"key":"","category":"GENERAL","title":"","description":"<p></p>","brand":"","images":["https://www..png",'
    b'"https://cdn..com/products/.jpg"],"url":"https://shop..com/","attributes":{"material":""},"skus":[{"id":'
    b',"code":"","options":[["Color",""],["Size",""]],"gtin":"","mpn":"","attributes":{"condition":"new","weight":"'
    b'"},"price":"","compare_at_price":"","price_valid_until":"20","currency":"USD"},{"id":","currency":"EUR"}]}',
    level=1,
)

MARKUP = Codec(
    2,
    b'"@type":"ProductGroup","productGroupID":"","variesBy":["https://schema.org/color","https://schema.org/size"],'
    b'"hasVariant":[{"@type":"Product","name":"?variant="additionalProperty":[{"@type":"PropertyValue","name":"'
    b'","value":"","availability":"https://schema.org/OutOfStock","priceCurrency":"USD"'
    b'{"@context":"https://schema.org","@type":"Product","name":"","sku":"","url":"https://shop..com/products/'
    b'","image":["https://cdn..jpg"],"description":"","brand":{"@type":"Brand","name":""},"gtin13":"","mpn":"'
    b'","weight":{"@type":"QuantitativeValue","value":,"unitCode":"GRM"},"material":"","color":"","size":"'
    b'","offers":{"@type":"Offer","price":"","priceCurrency":"EUR","availability":"https://schema.org/InStock",'
    b'"priceValidUntil":"20","priceSpecification":{"@type":"UnitPriceSpecification","priceType":'
    b'"https://schema.org/StrikethroughPrice","price":".00","priceCurrency":"EUR"},'
    b'"itemCondition":"https://schema.org/NewCondition","url":"https://',
    level=6,
)
