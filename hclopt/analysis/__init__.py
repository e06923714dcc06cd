"""What programs do to memory, and in which order: effects, aliases, affine forms, accesses and dependences."""
