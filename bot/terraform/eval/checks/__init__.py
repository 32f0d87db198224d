"""What makes a plan of one commit fail, asked of one vertex of the graph at a time."""
