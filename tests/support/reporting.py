"""A served yard with two green cells, and a stand-in for the machine with a GPU that reports on them."""

import hashlib
import json

from support.stock import sql
from support.wheels import make_wheel

FLAVOUR = "2.6.0+cu124"
DEMO, PLAIN = (f"{name}/1.0/{FLAVOUR}/cp312/x86_64" for name in ("demo", "plain"))  # DEMO has a `gpu_test`
GPU_TEST = "python -m demo"
H100, A10 = "NVIDIA H100", "NVIDIA A10"
CHECKS = "/api/v1/gpu-checks?flavour=2.6.0%2Bcu124&python=cp312&arch=x86_64"


def matrix(gpu_test=GPU_TEST):
    return f"""
axes: {{torch: [2.6.0], cuda: [12.4], python: [3.12], arch: [x86_64]}}
on_demand: true
packages:
  - {{name: demo, versions: [1.0], gpu_test: {gpu_test}}}
  - {{name: plain, versions: [1.0, 2.0]}}
"""


def report(*runs):
    return json.dumps({"wheelyard_gpu_report": 1, "runs": runs}).encode()


class ReportedYard:
    def __init__(self, wheelyard):
        self.wheelyard, self.file = wheelyard, wheelyard.folder / "yard/yard.db"
        wheelyard.write_matrix(matrix())
        self.adopt(*(make_wheel(wheelyard.folder, name) for name in ("demo", "plain")))
        # Only a sandbox could verify them.
        tests = hashlib.sha256(f"\0{GPU_TEST}".encode()).hexdigest()
        sql(self.file, "UPDATE fits SET evidence = 'imported', test_key = iif(cell = ?, ?, '')", DEMO, tests)
        self.secret = self.token("verify")
        self.server = wheelyard.serve("--no-build")
        self.url = self.server.url

    def adopt(self, *wheels, flavour=FLAVOUR):
        self.wheelyard.run("import", "--no-verify", "--torch", flavour, *wheels)

    def token(self, scope):
        return self.wheelyard.run("token", "create", scope, "--scope", scope).stdout.strip()

    def cell(self, cell=DEMO):
        return self.server.json(f"/api/v1/cells/{cell}")

    def run(self, cell=DEMO, gpu=H100, load="passed", test="passed", detail="it wrote 42", **fields):
        """A run of the wheel that the cell serves, with today's test."""
        (asked,) = (one for one in self.server.json(CHECKS)["checks"] if one["cell"] == cell)
        checks = [{"name": "gpu_load", "result": load, "detail": "3 kernels"}]
        if asked["gpu_check"]["gpu_test"]:
            checks.append({"name": "gpu_test", "result": test, "detail": detail})
        return {
            "cell": cell,
            "sha256": asked["wheel"]["sha256"],
            "gpu": gpu,
            "capability": "8.6" if gpu == A10 else "9.0",
            "driver": "550.54",
            "test_key": asked["gpu_check"]["test_key"],
            "checks": checks,
        } | fields

    def post(self, body, status=200, secret=None, path="gpu-reports", content_type="application/json"):
        secret = self.secret if secret is None else secret
        headers = {"Content-Type": content_type} | ({"Authorization": f"Bearer {secret}"} if secret else {})
        with self.server.get(f"/api/v1/{path}", headers, data=body) as response:
            is_json = response.headers.get_content_type() == "application/json"
            answer = json.load(response) if is_json else response.read().decode()
        assert response.status == status, answer
        return answer

    def tell(self, *arguments, **options):
        (receipt,) = self.post(report(self.run(*arguments, **options)))["runs"]
        assert receipt["result"] == "recorded", receipt
