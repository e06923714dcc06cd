"""Users' dialects, patterns and plugins: how each kind of file is built, kept and loaded."""
