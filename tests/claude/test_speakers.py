"""Who spoke, and what is masked. Titles, rewind targets and briefs all rest on it."""

import pytest

from advisor.secrets import mask
from tests.support import advice_of

TYPED = "Add retries to the export."
SECRET = "Xy7" * 8


def blocks(*texts):
    return [{"type": "text", "text": text} for text in texts]


@pytest.mark.parametrize(
    ("content", "fields"),
    [
        (f"<system-reminder>\nHIDDEN\n</system-reminder>\n\n{TYPED}", {}),
        (f"{TYPED} <system-reminder>HIDDEN</system-reminder>", {"promptSource": "typed"}),
        (
            f'<app_context id="1">HIDDEN</app_context>\n<system_instruction>HIDDEN</system_instruction>\n{TYPED}',
            {},
        ),
        (blocks("<ide_opened_file>HIDDEN</ide_opened_file>", TYPED), {}),
        (blocks(f"<system-reminder>HIDDEN</system-reminder>\n{TYPED}"), {}),
        (f"<task-notification>HIDDEN</task-notification>\n{TYPED}", {"origin": {"kind": "human"}}),
        (TYPED, {"origin": {"kind": "plugin", "name": "session-advisor"}}),
    ],
)
def test_wrappers_go_and_the_typed_text_beside_them_stays(writer, content, fields):
    writer.row("user", message={"content": content}, **fields)
    writer.reply()
    advice = advice_of(writer)
    assert (advice.session.title, [each.prompt for each in advice.targets]) == (TYPED, [TYPED])
    assert "HIDDEN" not in advice.brief.text


@pytest.mark.parametrize(
    "text",
    [
        "<my-widget>Hello</my-widget> does not render",
        "Why is this shown?\n```\n<system-reminder>Quoted</system-reminder>\n```",
        "What does `<system-reminder>` mean before `</system-reminder>`?",
        "<project_context>Typed by hand</project_context> Use that.",
    ],
)
def test_the_users_own_tags_stay(writer, text):
    writer.row("user", message={"content": text}, promptSource="typed")
    writer.reply()
    assert text in advice_of(writer).brief.text


@pytest.mark.parametrize(
    "row",
    [
        {"message": {"content": "<task-notification>HIDDEN</task-notification>\nRead the HIDDEN output."}},
        {"message": {"content": blocks('<teammate-message teammate_id="pm">HIDDEN</teammate-message>')}},
        {"message": {"content": '<scheduled-task name="x">HIDDEN</scheduled-task>'}, "origin": {"kind": "human"}},
        {"message": {"content": "HIDDEN"}, "origin": {"kind": "peer"}},
        {"message": {"content": "HIDDEN"}, "isMeta": True, "promptSource": "system"},
        {"message": {"content": "<bash-stdout>HIDDEN</bash-stdout><bash-stderr>HIDDEN</bash-stderr>"}},
        {"attachment": {"type": "queued_command", "prompt": "HIDDEN", "origin": {"kind": "coordinator"}}},
        {"attachment": {"type": "queued_command", "prompt": blocks("HIDDEN"), "commandMode": "task-notification"}},
    ],
)
def test_agents_teammates_and_the_client_are_never_the_user(writer, row):
    writer.turn(TYPED)
    writer.row("user" if "message" in row else "attachment", **row)
    writer.reply()
    advice = advice_of(writer)
    assert "HIDDEN" not in advice.brief.text and len(advice.targets) == 1


@pytest.mark.parametrize(
    ("version", "leaves_by", "times"),
    [("2.1.63", "remove", 1), ("2.1.63", "popAll", 0), ("2.1.63", "dequeue", 0), ("2.1.358", "remove", 0)],
)
def test_an_old_client_has_a_mid_turn_message_only_in_its_queue(new_session, version, leaves_by, times):
    writer = new_session(version=version)
    writer.prompt(TYPED)
    for content in ("Do not commit.", "<task-notification>HIDDEN</task-notification>"):
        writer.append({"type": "queue-operation", "operation": "enqueue", "content": content})
    writer.read("cart.py")
    for operation in (leaves_by, "remove", "remove"):
        writer.append({"type": "queue-operation", "operation": operation})
    writer.reply()
    brief = advice_of(writer).brief.text
    assert brief.count("Do not commit.") == times and "HIDDEN" not in brief


@pytest.mark.parametrize(
    "text",
    [
        *("key sk-ant-api03-{}", "ghp_{}", "Authorization: Bearer {}", '"api_key": "{}"', "client_secret: {}"),
        *(
            "export DB_PASSWORD={}",
            "DB_PASS={}",
            "SECRET_KEY_BASE={}",
            "PGPASSWORD='{}$x'",
            "STRIPE_KEY={}",
            "MYSQL_PWD={}",
        ),
        *(
            "mysql -u root -p{}",
            "curl -su admin:{} x",
            "docker login -u me -p {}",
            "sshpass -p {} ssh",
            "redis-cli -a {}",
        ),
        *("tool --password {}", "tool --api-key={}", "mongosh -u me -p {}", "sqlcmd -U sa -P {}"),
        *("postgres://shop:{}@db/shop", "Server=db;Password={};", "AccountKey={}==;", "https://{}@github.com/x"),
        *(
            "https://hooks.slack.com/services/T01/B02/{}",
            "https://discord.com/api/webhooks/12/{}",
            "https://x/y?sig={}",
        ),
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked_in_every_output(writer, command, text):
    said = text.format(SECRET)
    writer.title(said)
    writer.prompt(said)
    writer.result(writer.call("TodoWrite", {"todos": [{"content": said, "status": "pending"}]}))
    writer.run(f"{said}; pytest", f"error: {said}", failed=True)
    writer.reply(said)
    shown = command("handoff").out + command("status", "--json").out + str(advice_of(writer).facts.contents)
    assert "Xy7Xy7" not in shown and "[secret]" in shown


@pytest.mark.parametrize("name", ["X-Auth: ", "secret-key-base: ", "DB_KEY_2=", "the passphrase is ", "api key = "])
def test_a_named_value_is_masked_on_any_line_and_in_any_script(name):
    text = "İlk satır: a key point\n→ " + name + "{}\nthe token is invalid"
    assert mask(text.format(SECRET)) == text.format("[secret]")


def test_a_key_is_masked_before_anything_is_clipped(writer, command):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\n" + f"{SECRET}\n" * 4_000 + "-----END OPENSSH PRIVATE KEY-----"
    writer.turn("log line\n" * 8_000 + key + "\nWhy is it rejected?")
    assert "Xy7" not in command("handoff").out


@pytest.mark.parametrize(
    "text",
    [
        *(
            "src/auth/token.py",
            "the token is invalid",
            "API_KEY=$API_KEY",
            "task-runner-for-the-shop",
            "MAX_TOKENS=4096",
        ),
        *("mkdir -p build", "docker run -p 8080:80 app", "mysql -u root -p shop", "git push -u origin main"),
        *("--- PASS: TestTotals (0.01s)", "sort(key=len)", "docker login --password-stdin", "ssh://git@example.com/x"),
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text
