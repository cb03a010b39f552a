"""A plan's two limits, for the mock's response headers.

The plan is a JSON file such as {"5h": {"percent": 90, "resets_at": 1800000000, "percent_a_request": 4}}, which may
also have "7d" and "extra_usage". Requests count from when the file was written, and a reset empties its window.
"""

import json

NAMES = {"5h": "five_hour", "7d": "seven_day"}
LENGTHS = {"5h": 5 * 3_600, "7d": 7 * 86_400}


class Subscription:
    def __init__(self, path):
        self._path = path
        self._served = []  # the time of each request

    def count(self, now):
        self._served.append(now)

    def headers(self, now):
        """Empty while there is no plan."""
        if not self._path.exists():
            return {}
        plan = json.loads(self._path.read_text())
        windows = {name: self._window(name, plan[name], now) for name in NAMES if name in plan}
        binding = max(reversed(windows), key=lambda name: min(100, windows[name][0]))
        values = {
            "representative-claim": NAMES[binding],
            "status": status_at(windows[binding][0]),
            "reset": windows[binding][1],
            "overage-status": "allowed" if plan.get("extra_usage") else "rejected",
        }
        for name, (percent, resets_at) in windows.items():
            values[f"{name}-status"] = status_at(percent)
            values[f"{name}-utilization"] = int(percent) / 100
            values[f"{name}-reset"] = resets_at
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}

    def _window(self, name, window, now):
        percent, counts_from, resets_at = window["percent"], self._path.stat().st_mtime, int(window["resets_at"])
        if now >= resets_at:
            percent, counts_from, resets_at = 0, resets_at, resets_at + LENGTHS[name]
        requests = sum(at >= counts_from for at in self._served)
        return percent + requests * window.get("percent_a_request", 0), resets_at


def status_at(percent):
    return "rejected" if percent >= 100 else "allowed"


def is_used_up(headers):
    statuses = [headers.get(f"anthropic-ratelimit-unified-{name}") for name in ("status", "overage-status")]
    return statuses == ["rejected", "rejected"]
