"""Seeded random refactorings, planned by the real tool and forecast by foreshock."""
