"""The names by which a script's syntax is told."""

YAML_SUFFIXES = (".yml", ".yaml")
MAKE_SUFFIXES = ("Makefile", "makefile", ".mk", "justfile", "Justfile")
