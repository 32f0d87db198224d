"""What a change could affect and what could not be analysed."""
