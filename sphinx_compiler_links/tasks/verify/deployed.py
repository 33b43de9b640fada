"""What a deployed site says about itself, in its site record or else its `objects.inv`."""

from __future__ import annotations

from dataclasses import replace

from sphinx_compiler_links.site.inventory import INVENTORY_NAME
from sphinx_compiler_links.site.jump import MAX_HOPS
from sphinx_compiler_links.site.load import looks_like_site, parse_site
from sphinx_compiler_links.site.model import Site
from sphinx_compiler_links.site.record import RECORD_NAME
from sphinx_compiler_links.tasks.verify.address import Address, absolute
from sphinx_compiler_links.tasks.verify.requester import NoAnswerError, Requester


class Deployed:
    """`address` follows a redirect of the whole site, as from `latest/` to `2.0/`.

    `read` raises `InputError` if a file is damaged.
    """

    def __init__(self, requester: Requester, address: Address) -> None:
        self.address = address
        # What the record's URL answered, if it was no record.
        self.without_record = ""
        # Which request got no answer, and why.
        self.unanswered = ""
        self._requester = requester

    def read(self) -> Site | None:
        try:
            return self._record_or_inventory()
        except NoAnswerError as error:
            self.unanswered = error.cause
            return None

    def _record_or_inventory(self) -> Site | None:
        record = self._read(RECORD_NAME)
        if isinstance(record, Site):
            return record
        self.without_record = f"{self.address.root}{RECORD_NAME} {record}"
        inventory = self._read(INVENTORY_NAME)
        return inventory if isinstance(inventory, Site) and inventory.pages else None

    def _read(self, name: str) -> Site | str:
        url = self.address.root + name
        for _ in range(MAX_HOPS + 1):
            try:
                reply = self._requester.get(url, self.address.auth_for(url), html_only=False)
            except NoAnswerError as error:
                raise NoAnswerError(error.code, f"{url} {error.cause}") from None
            if reply.body is not None:
                return self._parse(reply.body, url, name)
            if reply.location is None:
                return f"answers {reply.status}"
            onward = absolute(url, reply.location)
            if onward is None or not self.address.is_on_host(onward):
                return f"redirects to {onward or reply.location}, which is not on this host"
            url = onward
        return "redirects without end"

    def _parse(self, body: bytes, url: str, name: str) -> Site | str:
        if not looks_like_site(body):
            return "answers with HTML" if b"<" in body[:256] else "answers with something else"
        if url.endswith(f"/{name}"):
            self.address = replace(self.address, root=url.removesuffix(name))
        return parse_site(body, url)
