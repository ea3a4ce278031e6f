"""What the rest runs on: the database, jobs, dead letters, blobs, outbound HTTP, accounts and settings."""
