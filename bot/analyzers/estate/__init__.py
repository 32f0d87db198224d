"""What shows only when several roots are looked at together."""
