"""What must be asked about a sheet that someone made by hand, so that no guess is published."""
