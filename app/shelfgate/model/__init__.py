"""The product document and the pure rules over it. Nothing here does I/O."""
