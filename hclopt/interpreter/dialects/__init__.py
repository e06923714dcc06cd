"""One file to a dialect, loaded at the first sight of one of its ops."""
