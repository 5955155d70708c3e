import pytest

from autoresearch.rules.secrets import find, mask

RANDOM = "q7Xb2Lm9Vt4Rk8Zc3Hn6Wd1Jy5Fs0Gp2Ua7E"  # the shapes are built here, so that no scanner takes them for real

CREDENTIALS = [
    ("API key", "key is {}.", "sk-ant-api03-" + RANDOM),
    ("API key", "{}", "sk-proj-" + RANDOM),
    ("GitHub token", "https://{}@host", "ghp_" + RANDOM),
    ("GitHub token", "{}", "github_pat_" + RANDOM),
    ("Slack token", "'{}'", "xoxb-1234-" + RANDOM),
    ("AWS key", "id={}", "AKIA" + RANDOM.upper()[:16]),
    ("JWT", "{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
    ("private key", "-----BEGIN RSA " + "PRIVATE KEY-----\n{}\n-----END", RANDOM * 2),
    ("bearer token", "Authorization: Bearer {}", RANDOM),
    ("password in a URL", "postgres://me:{}@db/x", RANDOM),
    ("secret assignment", "export AWS_SECRET_ACCESS_KEY={}", RANDOM),
    ("secret assignment", '{{"apiKey": "{}"}}', RANDOM),
    ("secret assignment", r'"{{\"token\": \"{}\"}}"', RANDOM),
]
HARMLESS = [
    "commit 3109520a7c4e5d6f8b9a0c1d2e3f4a5b6c7d8e9f", "token = lexer.next_token()", "token = self.current",
    "max_tokens=4096",
    "METRIC ms_per_token=0.123456",
    "pip install sk-learn-extra-tools-for-everyone", "task-1234567890abcdefghijklmnop",
    "the bearer of responsibilities", 'password = os.environ["PASSWORD"]', "http://localhost:8080/a@b",
    "SyntaxError: Unexpected token: identifier",
]  # fmt: skip


@pytest.mark.parametrize("kind, around, secret", CREDENTIALS)
def test_a_credential_is_found_and_masked(kind, around, secret):
    masked = mask(around.format(secret))
    assert find(around.format(secret)) == kind
    assert secret[-12:] not in masked and "[masked]" in masked
    assert mask(masked) == masked and find(masked) == ""


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_is_left_alone(text):
    assert (mask(text), find(text)) == (text, "")


@pytest.mark.parametrize("text", ["password = 'hunter2'", "PASSWORD=swordfish", "AKIA" + "IOSFODNN7EXAMPLE"])
def test_a_doubtful_value_is_masked_but_blocks_nothing(text):
    assert "[masked]" in mask(text) and find(text) == ""
