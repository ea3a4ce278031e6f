"""Files that come in and go out: uploads, saved mappings, exports and error files."""
