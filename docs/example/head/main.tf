provider "aws" {
  region = "eu-west-1"
}

provider "aws" {
  alias  = "ssl"
  region = "us-east-1"
}

module "certificate" {
  source    = "./modules/certificate"
  providers = { aws.edge = aws.ssl }
}

module "site" {
  source = "./modules/site"
}
