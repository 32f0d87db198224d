"""What the rules about module calls share: their releases, and the providers within them."""
