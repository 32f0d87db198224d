"""Load runs against the stand-ins, on loopback. Each is a command: see docs/contributing/server.md."""
