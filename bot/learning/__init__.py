"""Gets provider data for the releases that lock files name, by running those providers."""
