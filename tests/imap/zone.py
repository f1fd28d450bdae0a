"""A stand-in for the system's resolver, on loopback."""

import socketserver
import threading

import dns.message
import dns.rcode
import dns.resolver
import dns.rrset

from tests.imap.dovecot import HOST


class Zone(socketserver.UDPServer):
    def __init__(self):
        super().__init__((HOST, 0), None)
        self.records, self.asked = {}, []  # The records are lists of texts, by "name. TYPE".
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def resolver(self):
        resolver = dns.resolver.Resolver(configure=False)
        resolver.port = self.server_address[1]
        resolver.nameservers = [HOST]
        return resolver

    def finish_request(self, request, address):
        query = dns.message.from_wire(request[0])
        response, name, kind = (
            dns.message.make_response(query),
            query.question[0].name,
            query.question[0].rdtype,
        )
        self.asked.append(str(name))
        if texts := self.records.get(f"{name} {kind.name}"):
            response.answer.append(dns.rrset.from_text(name, 60, "IN", kind, *texts))
        else:
            response.set_rcode(dns.rcode.NXDOMAIN)
        request[1].sendto(response.to_wire(), address)
