terraform {
  required_providers {
    aws = {
      source                = "hashicorp/aws"
      configuration_aliases = [aws.edge]
    }
  }
}

resource "aws_acm_certificate" "cdn" {
  provider          = aws.edge
  domain_name       = "cdn.example.com"
  validation_method = "DNS"
}
