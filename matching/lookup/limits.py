"""What bounds the cost of a lookup. The manual states each."""

MAX_BODY_BYTES = 4 * 2**20
MAX_RECORDS = 1000
MAX_TEXT_LENGTH = 10_000
# The stored records that one record is compared with.
MAX_CANDIDATES = 20_000
# The stored records and links that are clustered again with one record.
MAX_CLUSTERED = 20_000
# Weak links, which profile and average clustering consider, can chain half a store together. A
# component of more records is taken in its parts, and only those that the record links to count.
MAX_WHOLE_COMPONENT = 50
MAX_MATCHES = 10
MAX_MEMBERS = 10_000
# The clusters in the answer of a search.
MAX_FOUND = 1000
# Of a source or an id that is written.
MAX_NAME_LENGTH = 1000
# Each put may name a new source, and a run refuses a store with very many.
MAX_SOURCES = 100
