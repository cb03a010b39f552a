"""The real Claude Code as the desktop app, VS Code or a script runs it: JSON lines both ways, and no terminal."""

import json
import subprocess
import threading
import time
import uuid

from tests.real_client.terminal import BARE, Client

STREAMING = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
ENTRYPOINTS = {"desktop": "claude-desktop", "vscode": "claude-vscode", "script": "sdk-py"}


class HostedClient(Client):
    """Its `screen` is all that the host has been told."""

    def __init__(self, machine, kind):
        super().__init__(machine, kind)
        self.kind = kind
        self.frames = []
        self._answered = set()
        self._process = None

    def start(self, *arguments):
        arguments = [*STREAMING, "--permission-prompt-tool", "stdio", "--allowedTools=Bash", *arguments]
        command = self._machine.client_command(arguments, {"CLAUDE_CODE_ENTRYPOINT": ENTRYPOINTS[self.kind]})
        self._process = subprocess.Popen(
            command,
            env=BARE,
            cwd=self._machine.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        threading.Thread(target=self._collect, args=(self._process.stdout,), daemon=True).start()
        self._control({"subtype": "initialize"})
        if self.kind != "script":
            viewport = {"columns": 120, "rows": 40}
            self._control({"subtype": "ui_attach", "surface": self.kind, "client_id": "tests", "viewport": viewport})

    def exit(self):
        if self._process:
            self._process.stdin.close()
            self._process.terminate()
            self._process.wait()
            self._process = None

    @property
    def pid(self):
        return self._process.pid

    @property
    def screen(self):
        return "\n".join(json.dumps(frame, ensure_ascii=False) for frame in self.frames)

    @property
    def open_questions(self):
        asked = [frame for frame in self.frames if frame.get("request", {}).get("subtype") == "can_use_tool"]
        return [frame for frame in asked if frame["request_id"] not in self._answered]

    def say(self, text):
        origin = {} if self.kind == "script" else {"origin": {"kind": "human"}}
        self._send({"type": "user", "uuid": str(uuid.uuid4()), "message": {"role": "user", "content": text}, **origin})

    def talk(self, *prompts):
        for prompt in prompts:
            ended = self._turns_ended
            self.say(prompt)
            self.until(lambda ended=ended: self._turns_ended > ended)
        time.sleep(1)

    def answer(self, start_of_label):
        """Waits for a question, and answers it, or with None dismisses it. Gives the labels of its options."""
        self.until(lambda: self.open_questions)
        frame = self.open_questions[0]
        self._answered.add(frame["request_id"])
        given = frame["request"]["input"]
        (question,) = given["questions"]
        labels = [option["label"] for option in question["options"]]
        decision = {"behavior": "deny", "message": "Dismissed."}
        if start_of_label:
            chosen = next(label for label in labels if label.startswith(start_of_label))
            decision = {"behavior": "allow", "updatedInput": given | {"answers": {question["question"]: chosen}}}
        response = {"subtype": "success", "request_id": frame["request_id"], "response": decision}
        self._send({"type": "control_response", "response": response})
        return labels

    def band(self):
        props = {"hasSurvey": False, "isCollapsed": False, "isWorking": False, "maxRows": 5, "bodyColumns": 120}
        site = {"component": "AbovePrompt", "instance_id": "band", "surface": self.kind, "client_id": "tests"}
        request_id = self._control({"subtype": "ui_render", "props": props, **site})
        self.see(request_id)
        return next(line for line in self.screen.splitlines() if request_id in line)

    def go_cold(self, model="sonnet"):
        self._control({"subtype": "set_model", "model": model})
        time.sleep(4)  # for the plugin's report

    @property
    def _turns_ended(self):
        return sum(frame["type"] == "result" for frame in self.frames)

    def _control(self, request):
        request_id = uuid.uuid4().hex
        self._send({"type": "control_request", "request_id": request_id, "request": request})
        return request_id

    def _send(self, frame):
        print(json.dumps(frame), file=self._process.stdin, flush=True)

    def _collect(self, lines):
        with lines:
            for line in lines:
                self.frames.append(json.loads(line))
