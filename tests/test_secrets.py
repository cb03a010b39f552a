"""Masking takes a value, and nothing else."""

import pytest

from advisor.secrets import MASK, mask

BEGIN = "-----BEGIN EC PRIVATE KEY-----"
END = "-----END EC PRIVATE KEY-----"
KEY_LINE = "Qk9HVVM" * 9


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("  MARIADB_ROOT_PASSWORD: {}\n  PORT: 3306", "marmalade"),
        ("password: {}\nuser: app", "marmalade"),
        ("Password:\t {} for staging", "m4rma!ade"),
        ("client_secret   =   '{}'", "marmalade"),
        ("ALTER ROLE shop PASSWORD '{}';", "two words"),
        ("CREATE USER shop IDENTIFIED BY {};", "'marmalade'"),
        ('-d "{{\\"password\\":\\"{}\\"}}"', "marmalade"),
        ('-H "Authorization: Bearer {}" localhost', "q7:Zr+&x#k!pL0w"),
        ("Server=db;Password={};Pooling=true", "mar;ma,lade"),
        ("Run it with --password {} and report.", "marmalade"),
        ("The password is {}.", "marmalade7"),
        ("MAPS_KEY={} npm start", "a81Fk20dLq93"),
        ("API_TOKEN={} make", "x1" * 500),
        ("cookie {} expired", "eyJhbGciOiJub25l.eyJzdWIiOiJ4In0.c2ln"),
        ("Why?\n{}\nIt worked before.", f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE}\nQk9H==\n{END}"),
        ('{{"pem": "{}\\n", "id": 4}}', f"{BEGIN}\\n{KEY_LINE}\\nQk9H\\n{END}"),
        ("{}\nThe rest was cut off.", f"{BEGIN}\n{KEY_LINE}\n{KEY_LINE}"),
        (f"web | {BEGIN}\nweb | {{}}\nweb | {END}", KEY_LINE),
    ],
)
def test_only_the_value_is_masked(text, value):
    assert mask(text.format(value)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        f"A file that opens with {BEGIN} is refused.\nKeep that check.",
        f"Look between {BEGIN} and {END} for the body.",
        *("PARTITION_KEY=customer_id", "REQUIRE_AUTH=true", "TOKEN_STORE=file", "DB_PASSWORD_FILE=/run/secrets/db"),
        *("Give it a --secret option.", "the --password flag", "--token TOKEN", "a single-pass `scan2d` loop"),
        *("connect(password=settings.password)", "connect(password=given)", "password: str", "token = read_token()"),
        *("Authorization: Bearer $TOKEN", "password: ${{ secrets.DB }}", "unexpected token '}'", "max_tokens: 128000"),
    ],
)
def test_prose_settings_and_code_are_left_alone(text):
    assert mask(text) == text


def test_a_long_near_miss_is_left_alone():
    text = "eyJ-" * 65_536
    assert mask(text) == text
