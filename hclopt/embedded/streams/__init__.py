"""What a design with streams needs while it runs."""
