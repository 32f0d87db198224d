import json

import pytest

from bot.forges.github.stored_app import StoredApp
from bot.server.settings import Settings, SettingsError, misspelled_variables

GITLAB = {"gitlab_token": "token-of-the-bot", "gitlab_webhook_secret": "secret-of-the-hook"}


def test_every_setting_has_a_row_in_the_docs(request):
    page = (request.config.rootpath / "docs/server.md").read_text()
    assert [name for name in Settings.model_fields if f"| `FORESHOCK_{name.upper()}` |" not in page] == []


@pytest.mark.parametrize("saved", [b"abc", b"abc\n", b"abc\r\n", b"\xef\xbb\xbfabc\r\n", b"  abc \n\n"])
def test_a_file_gives_the_same_value_however_it_was_saved(configure, tmp_path, saved):
    (tmp_path / "token").write_bytes(saved)
    assert configure(gitlab_token_file=tmp_path / "token").gitlab_token == "abc"


def test_numbers_and_lists_come_from_files_too(configure, tmp_path):
    (tmp_path / "owners").write_text("Acme\r\nglobex/Platform/, initech/infra\r\n")
    (tmp_path / "size").write_text("3 GiB\n")
    settings = configure(allowed_owners_file=tmp_path / "owners", cache_size_file=tmp_path / "size")
    assert (settings.allowed_owners, settings.cache_size) == ({"acme", "globex/platform", "initech/infra"}, 3 * 2**30)


def test_an_empty_variable_is_an_unset_one(configure):
    assert configure(github_url="", concurrency=" ", github_token="").concurrency == 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n"])
def test_a_private_key_is_read_with_any_line_ends(configure, github, line_end):
    settings = configure(github_app_id=1, github_private_key=github.private_key.replace("\n", line_end))
    assert settings.connections()["github"].private_key.split() == github.private_key.split()


def test_an_address_is_taken_as_people_type_it(configure):
    settings = configure(github_url="https://GitHub.com/", gitlab_url="HTTPS://Git.Example.com/gitlab/api/v4/")
    assert (settings.github_url, settings.gitlab_url) == ("https://api.github.com", "https://git.example.com/gitlab")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"github_token": "hunter2", "github_token_file": "/x"}, "Both FORESHOCK_GITHUB_TOKEN and"),
        ({"github_token_file": "/hunter2"}, "FORESHOCK_GITHUB_TOKEN_FILE does not name a file .* No such file"),
        ({"github_token": "hunter2\nmore"}, "FORESHOCK_GITHUB_TOKEN: holds a space"),
        ({"github_app_id": 1}, "needs both"),
        ({"github_app_id": 1, "github_private_key": "/etc/hunter2.pem"}, "use FORESHOCK_GITHUB_PRIVATE_KEY_FILE"),
        ({"github_webhook_secret": "hunter2"}, "no credentials. Set FORESHOCK_GITHUB_TOKEN"),
        ({"gitlab_webhook_secret": "hunter2"}, "no credentials. Set FORESHOCK_GITLAB_TOKEN"),
        ({"gitlab_signing_token": "hunter2", **GITLAB}, "FORESHOCK_GITLAB_SIGNING_TOKEN: must be whsec_"),
        ({"gitea_token": "hunter2"}, "no address. Set FORESHOCK_GITEA_URL"),
        ({"gitea_webhook_secret": "hunter2"}, "no credentials. Set FORESHOCK_GITEA_TOKEN"),
        ({"gitlab_url": "gitlab.example.com"}, "FORESHOCK_GITLAB_URL: must be an address"),
        ({"gitlab_url": "https://bot:hunter2@gitlab.example.com"}, "must not hold credentials"),
        ({"gitlab_url": "https://bot:hunter2"}, "FORESHOCK_GITLAB_URL: must be an address"),
        ({"allowed_hosts": "https://git.example.com"}, "not URLs"),
        ({"allowed_owners": ","}, "FORESHOCK_ALLOWED_OWNERS: lists nothing"),
        ({"allowed_owners": "acme/*"}, "FORESHOCK_ALLOWED_OWNERS: must list names"),
        ({"analysis_memory": 2048}, "give the unit"),
        ({"concurrency": "many"}, "FORESHOCK_CONCURRENCY: Input should be a valid integer"),
        ({"retry_seconds": "nan"}, "FORESHOCK_RETRY_SECONDS"),
    ],
)
def test_a_mistake_is_named_and_no_value_is_quoted(configure, given, message):
    with pytest.raises(SettingsError, match=message) as refusal:
        configure(**given)
    assert "hunter2" not in str(refusal.value)


def test_an_empty_file_does_not_lift_a_restriction(configure, tmp_path):
    (tmp_path / "owners").write_text("\n")
    with pytest.raises(SettingsError, match="FORESHOCK_ALLOWED_OWNERS_FILE names an empty file"):
        configure(allowed_owners_file=tmp_path / "owners")


def test_a_misspelled_variable_gets_a_suggestion(configure):
    configure(allowed_owner="acme", allowed_hosts="example.com")
    assert misspelled_variables() == [
        "FORESHOCK_ALLOWED_OWNER is not a setting. Did you mean FORESHOCK_ALLOWED_OWNERS?"
    ]


@pytest.mark.parametrize(
    ("repository", "served"),
    [("ACME/x", True), ("acme-evil/x", False), ("globex/infra", True), ("globex/infra2", False), ("x/acme", False)],
)
def test_owners_match_by_whole_segments(configure, repository, served):
    assert configure(allowed_owners="acme, globex/infra").serves(repository) == served


def test_settings_print_no_secret(configure):
    assert "-of-the-" not in repr(configure(**GITLAB, queue_url="postgresql://u:word-of-the-db@host/db"))


FORMAT_1 = {"version": 1, "url": "https://ghe.example/api/v3", "app_id": "7", "private_key": "k", "webhook_secret": "s"}


def store(tmp_path, text):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/github-app.json").write_text(text)


def test_an_app_stored_in_format_1_opens_and_its_key_stays_with_its_own_host(configure, tmp_path):
    store(tmp_path, json.dumps(FORMAT_1))
    settings = configure(github_url="https://other.example")
    connection = settings.connections()["github"]
    assert (connection.url, connection.app_id, connection.private_key) == ("https://ghe.example/api/v3", "7", "k")
    assert settings.webhook_secrets("github") == ["s"]


@pytest.mark.parametrize("text", ["", "{", json.dumps(FORMAT_1 | {"version": 2})])
def test_an_unreadable_app_stops_the_server(configure, tmp_path, text):
    store(tmp_path, text)
    with pytest.raises(SettingsError, match=r"github-app\.json is damaged or comes from a later release"):
        configure()


def test_an_app_is_never_written_over(tmp_path):
    StoredApp(**FORMAT_1).write(tmp_path / "app.json")
    with pytest.raises(FileExistsError):
        StoredApp(**FORMAT_1 | {"app_id": "8"}).write(tmp_path / "app.json")
    assert (json.loads((tmp_path / "app.json").read_text()), len(list(tmp_path.iterdir()))) == (FORMAT_1, 1)
