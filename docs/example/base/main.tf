provider "aws" {
  region = "eu-west-1"
}

provider "aws" {
  alias  = "cdn"
  region = "us-east-1"
}

module "site" {
  source    = "./modules/site"
  providers = { aws.edge = aws.cdn }
}
