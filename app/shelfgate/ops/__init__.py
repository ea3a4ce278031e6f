"""Operating a site: reports, inspections, downloads, retention, backup and verification."""
