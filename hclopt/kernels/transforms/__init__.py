"""Each transform is a `Decision`: a value that names a loop, checks that it is legal there, and applies itself."""
