"""What all of the console's views share: access checks, form handling, labels and template helpers."""
