"""Makes certificates, and the settings that use them."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

TLS_PORT = 5671


@dataclass
class Certificates:
    """Each name has a .pem and a .key file. An authority's name ends in "ca"."""

    folder: Path

    def issue(
        self, name: str, subject: str, authority: str | None = None, address: str = ""
    ) -> None:
        command = "openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        command += f" -out {name}.pem -keyout {name}.key"
        if authority:
            command += f" -CA {authority}.pem -CAkey {authority}.key"
            command += f" -addext basicConstraints=critical,CA:{str(name.endswith('ca')).upper()}"
        if address:
            command += f" -addext subjectAltName=IP:{address}"
        words = [*command.split(), "-subj", subject]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)

    def config(self, server: str = "server") -> str:
        return f"""
            listeners.ssl.default = {TLS_PORT}
            ssl_options.cacertfile = {self.folder}/ca.pem
            ssl_options.certfile = {self.folder}/{server}.pem
            ssl_options.keyfile = {self.folder}/{server}.key
            ssl_options.verify = verify_peer
            ssl_options.fail_if_no_peer_cert = false
            auth_mechanisms.1 = PLAIN
            auth_mechanisms.2 = EXTERNAL
        """.replace(
            "  ", ""
        )

    def context(self, client: str | None = None) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.folder / "ca.pem")
        context.check_hostname = False
        if client:
            context.load_cert_chain(self.folder / f"{client}.pem", self.folder / f"{client}.key")
        return context
