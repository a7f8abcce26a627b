"""The manual as a server carries it."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin

from support.builds import REPOSITORY


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.links, self.anchors = [], {""}
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.links += [found[name] for name in ("href", "src") if name in found]
        self.anchors.add(found.get("id", ""))


def test_every_page_is_reached_without_a_token_and_every_link_leads_somewhere(wheelyard):
    server = wheelyard.serve("--no-build", "--private")
    pages, wanted = {}, [("/manual/", "", "")]
    for path, anchor, origin in wanted:
        if path not in pages:
            response = server.get(path)
            assert response.status == 200, (origin, path)
            is_page = path.startswith("/manual/") and "html" in response.headers["Content-Type"]
            pages[path] = Page(response.read().decode() if is_page else "")
            wanted += [
                (*urldefrag(urljoin(path, link)), path) for link in pages[path].links if "://" not in link
            ]
        assert anchor in pages[path].anchors, (origin, path, anchor)
    docs = REPOSITORY / "docs"
    assert {f"/manual/{file.relative_to(docs)}" for file in docs.rglob("*.md")} <= set(pages)
    assert (
        server.get("/manual/../README.md").status == server.get("/manual/..%2Fdata%2Fcuda.tsv").status == 404
    )
