"""The console's search index."""

from sqlalchemy import LargeBinary

from shelfgate.infra.db.columns import Id, Key, LongText
from shelfgate.infra.db.tables.base import clustered, key, needed, table

# A product's terms, sorted, with a space on both sides of each.
search_document = table("search_document", key("spu_id", Id), needed("terms", LongText))

# Which products of a block of ids have a term. The key starts with the block, so that an import appends.
search_posting = clustered(table("search_posting", key("block", Id), key("term", Key), needed("members", LargeBinary)))
