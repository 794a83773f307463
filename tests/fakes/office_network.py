"""An office network: a proxy on loopback, which inspects TLS under a certificate of its own.

It forwards nothing. Whatever host is asked for, the proxy answers in its name.
"""

import datetime
import socketserver
import ssl
import threading
from http.server import BaseHTTPRequestHandler

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "service.test"


class OfficeProxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP CONNECT and SOCKS 5. Each request that gets through is answered with 418."""

    daemon_threads = True

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.wants_login = False
        self.tunnels, self.requests = [], []
        self.certificate, key_file = folder / "office.pem", folder / "office.key"
        _make_certificate(self.certificate, key_file)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key_file)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""


class _Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        client, proxy = self.request, self.server
        opening = client.recv(4096)
        if opening[0] == 5:
            client.sendall(b"\5\0")
            proxy.tunnels.append(client.recv(4096)[5:-2].decode(errors="replace"))
            client.sendall(b"\5\0\0\1" + bytes(6))
        elif proxy.wants_login:
            client.sendall(b"HTTP/1.1 407 Login Required\r\nContent-Length: 0\r\n\r\n")
            return
        else:
            proxy.tunnels.append(opening.split()[1].decode().removesuffix(":443"))
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with proxy.tls.wrap_socket(client, server_side=True) as inspected:
            _Service(inspected, self.client_address, proxy)


class _Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(self.path)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_error(418)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def _make_certificate(certificate_file, key_file):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Office")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
