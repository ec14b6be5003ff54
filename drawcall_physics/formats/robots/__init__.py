"""What the loaders of robots share: a plan that knows no format, and how it is built."""
