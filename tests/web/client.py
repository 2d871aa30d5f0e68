"""Requests as the pages send them."""

import requests


class Client:
    """`address` is the one that the workbench prints."""

    def __init__(self, address, **headers):
        self.root = address.partition("?")[0]
        self.session = requests.Session()
        self.session.trust_env = False  # No proxy.
        self.session.headers.update(headers)
        self.session.get(address)

    def get(self, path, **values):
        return self.session.get(f"{self.root}api/{path}", params=values).json()

    def post(self, path, **body):
        return self.session.post(f"{self.root}api/{path}", json=body).json()

    def status(self, method, path, **request):
        return self.session.request(method, self.root + path, **request).status_code

    def decide(self, action, left, right, seen=0, **more):
        """Each record is ID or SOURCE:ID."""
        left, right = (f"default:{one}".split(":")[-2:] for one in (left, right))
        pairs = [{"left": left, "right": right}]
        return self.post("decide", run=1, seen=seen, action=action, pairs=pairs, **more)
