"""From what a pull request shows now, and a report, to the fewest writes."""
