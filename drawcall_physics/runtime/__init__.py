"""What a world shares with its nodes. It knows no kind of node."""
