"""What the rules about destroyed and replaced objects share."""
