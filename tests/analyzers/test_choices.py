from bot.analyzers.secrecy.masking import masked


def test_a_value_that_the_provider_lists_is_shown_for_that_argument_alone():
    lines = ['resource "aws_dynamodb_table" "a" {', '  billing_mode = "PAY_PER_REQUEST"', "}"]
    assert masked("main.tf", lines) == lines
    for line in ('  billing_mode = "hunter2"', '  password = "PAY_PER_REQUEST"'):
        assert masked("main.tf", [lines[0], line, "}"])[1].endswith('"…"')
