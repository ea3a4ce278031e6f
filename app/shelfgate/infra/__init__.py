"""Infrastructure: the database, jobs, dead letters, blobs, outbound HTTP, accounts and settings."""
