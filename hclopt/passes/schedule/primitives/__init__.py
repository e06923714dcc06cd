"""Each module is named after a schedule op, and its `apply` takes a `Step`."""
