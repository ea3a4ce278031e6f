"""Files that a job writes for someone to fetch: exports and error files."""
