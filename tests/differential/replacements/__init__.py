"""Changes random arguments of random cloud types, and compares the forecast with a real plan."""
